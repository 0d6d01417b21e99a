// Command digest prints a line for each test in some folders, run on the reference, and for some
// generated kernels, run on sim, with digests of its results and of its SPIR-V. The stage .ci/hosts
// compares the lines of two hosts. It is one process, since an emulator is slow to start one.
//
// Usage: digest I/N FOLDER...
package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/fuzz"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/shard"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/testrun"
	"github.com/vkrun/vkrun/internal/device/sim"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/value"
)

const generatedKernels = 60

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: digest I/N FOLDER...")
	}
	part, err := shard.Choose(os.Args[1], os.Getenv)
	if err != nil {
		log.Fatal(err)
	}
	suite, err := testrun.Find(os.Args[2:], regexp.MustCompile(`\.mlir$`))
	if err != nil {
		log.Fatal(err)
	}
	session := engine.NewSession()
	for _, path := range testrun.Share(suite.Tests, part) {
		src, err := load.File(path)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(digest(session, src, spec.Spec{Device: spec.Some(spec.ReferenceDevice)}))
	}
	for seed := range generatedKernels {
		if part.Owns(seed) {
			src, flags := new(fuzz.Options).Kernel(uint64(seed))
			fmt.Println(digest(session, src, flags.With(spec.Spec{Device: spec.Some(sim.Selector), Rounds: 1})))
		}
	}
}

func digest(session *engine.Session, src load.Source, flags spec.Spec) string {
	ctx, results, binaries := context.Background(), sha256.New(), sha256.New()
	run := session.Run(ctx, engine.Request{Source: src, Spec: flags, Small: true})
	fmt.Fprint(results, src.Text, strings.Join(flags.Words(), " "), report.Problems(run), pointer.ReplaceAllString(run.Stdout, ""))
	for _, arg := range run.Values() {
		results.Write(value.Gather(value.ViewOf(arg.Value)))
	}
	if program, err := load.Resolve(src, flags, true); err == nil {
		compiled, _ := session.Compile(ctx, program, false) // a refusal leaves the digest empty
		for _, result := range compiled {
			fmt.Fprint(binaries, result.Words)
		}
	}
	return fmt.Sprintf("%s %s results %.8x spirv %.8x", src.Name, run.Status, results.Sum(nil), binaries.Sum(nil))
}

// pointer matches the address in the heading of a printed memref.
var pointer = regexp.MustCompile(`base@ = 0x\w+`)
