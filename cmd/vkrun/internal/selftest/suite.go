package selftest

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/fuzz"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/fuzz/generate"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/testdata"
)

// A Test is a kernel to run on the device and on the reference.
type Test struct {
	Group  string
	Source load.Source
	// Spec has the flags that the source does not.
	Spec spec.Spec
}

// The groups, in the order of the report.
const (
	opsGroup         = "ops and types"
	subgroupsGroup   = "subgroups"
	atomicsGroup     = "atomics"
	regressionsGroup = "regressions"
	fuzzedGroup      = "fuzzed"
)

var groups = []string{opsGroup, subgroupsGroup, atomicsGroup, regressionsGroup, fuzzedGroup}

// Suite returns the built-in tests: the written ones, then kernels that are generated with the given options.
func Suite(kernels generate.Options) ([]Test, error) {
	// A file with any of these is about something else than a run that passes.
	annotated := regexp.MustCompile(`expected-error|XFAIL:|RUN:`)
	var tests []Test
	err := fs.WalkDir(testdata.Kernels, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".mlir") {
			return err
		}
		text, err := testdata.Kernels.ReadFile(name)
		if err == nil && !annotated.Match(text) {
			tests = append(tests, Test{Group: groupOf(name, string(text)), Source: load.Source{Name: name, Text: string(text)}})
		}
		return err
	})
	return append(tests, generated(kernels)...), err
}

func groupOf(name, text string) string {
	has := func(ops ...string) bool {
		return slices.ContainsFunc(ops, func(op string) bool { return strings.Contains(text, op) })
	}
	switch {
	case strings.HasPrefix(name, "regressions/"):
		return regressionsGroup
	case has("gpu.subgroup_", "gpu.shuffle", "gpu.all_reduce", "gpu.ballot", "gpu.warp_"):
		return subgroupsGroup
	case has("atomic_rmw"):
		return atomicsGroup
	}
	return opsGroup
}

// generated returns small kernels of one feature each, whose names say what fails, and then those of vkrun fuzz.
func generated(kernels generate.Options) (tests []Test) {
	const eachFeature, smallSize, mixed = 3, 8, 40
	add := func(group, label string, seed uint64, options fuzz.Options) {
		src, flags := options.Kernel(seed)
		src.Name = fmt.Sprintf("fuzzed/%s-%d.mlir", label, seed)
		tests = append(tests, Test{group, src, flags})
	}
	var seed uint64
	for range eachFeature {
		for _, feature := range generate.Features() {
			group, single := opsGroup, kernels
			if slices.Contains(groups, feature) {
				group = feature
			}
			single.Features, single.Size = []string{feature}, smallSize
			add(group, feature, seed, fuzz.Options{Kernels: single})
			seed++
		}
	}
	for seed := range uint64(mixed) {
		add(fuzzedGroup, "seed", seed, fuzz.Options{Kernels: kernels, Vary: true})
	}
	return tests
}
