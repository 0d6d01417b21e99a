package foreign

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/target"
	"github.com/vkrun/vkrun/internal/tools"
	"github.com/vkrun/vkrun/internal/verdict"
)

// Compiler makes binaries with what --compiler names: upstream's tools, or any program.
type Compiler struct {
	spec   *spec.Spec
	builds []*build
}

// NewCompiler returns the compiler that the flags name.
func NewCompiler(s *spec.Spec) *Compiler { return &Compiler{spec: s} }

// Job is some kernels of one gpu.module, which are to share a binary.
type Job struct {
	Kernels []*mlir.Op
	// Blocks has the workgroup size of each.
	Blocks [][3]int
	Target *target.Target
	// IndexBits is 0 where the compiler may choose.
	IndexBits int
}

// build is what went into one call of the compiler, and what came out.
type build struct {
	module *mlir.Op
	input  string
	output []byte
	log    string
	binary *Binary
}

// Compile returns the binary for a job. The compiler is called once for equal jobs.
func (c *Compiler) Compile(ctx context.Context, job Job) (*Binary, error) {
	module, err := isolate(job)
	if err != nil {
		return nil, diag.From(err, diag.Internal)
	}
	b := &build{module: job.Kernels[0].Parent(), input: mlir.Print(module)}
	if i := slices.IndexFunc(c.builds, func(old *build) bool { return old.binary != nil && old.input == b.input }); i >= 0 {
		return c.builds[i].binary, nil
	}
	compile, err := c.find(job)
	if err != nil {
		return nil, err
	}
	c.builds = append(c.builds, b)
	if err = compile(ctx, b); err == nil {
		return b.binary, nil
	}
	switch b.log = tools.Complaint(err); {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s was still running: %w", c.spec.Compiler, ctx.Err())
	case c.spec.Pipeline != "" && strings.Contains(err.Error(), "registered pass"):
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s: %w", diag.Flag("--pipeline"), err)
	}
	line, _ := tools.ErrorPlace(err)
	at, culprit := job.Kernels[0].Pos, job.Kernels[0]
	if op := opAt(module, b.input, line); op != nil {
		at = op.Pos
		if i := slices.IndexFunc(job.Kernels, func(k *mlir.Op) bool { return holdsPos(k, at) }); i >= 0 {
			culprit = job.Kernels[i]
		}
	}
	return nil, c.Unlowered(at, culprit).Note(diag.Pos{}, "%s", diag.From(err, diag.Input).Text())
}

func holdsPos(kernel *mlir.Op, at diag.Pos) bool {
	for op := range kernel.Walk() {
		if op.Pos == at {
			return true
		}
	}
	return false
}

// Unlowered returns the error for a kernel of which the compiler has made no usable binary.
func (c *Compiler) Unlowered(at diag.Pos, kernel *mlir.Op) *diag.Diagnostic {
	return diag.Errorf(at, diag.Input, "%s %w @%s", c.spec.CompilerName(), verdict.ErrUnlowered, kernel.SymName())
}

// Check refuses a compiler that is not installed.
func (c *Compiler) Check() error {
	_, err := c.find(Job{})
	return err
}

// find returns the function that fills in a build from its input.
func (c *Compiler) find(job Job) (func(context.Context, *build) error, error) {
	if c.spec.Compiler == spec.Upstream {
		installed, err := tools.FindMLIR(c.spec.MLIRBin)
		return upstream{installed, pipelines(c.spec.Pipeline, job.IndexBits)}.compile, err
	}
	path, err := tools.FindCompiler(c.spec.Compiler)
	return func(ctx context.Context, b *build) (err error) {
		if b.output, err = tools.Compile(ctx, path, b.input, spv.MaxBytes); err != nil {
			return err
		}
		return b.read(ctx, c.spec.CompilerName())
	}, err
}

// read takes the output for the binary, if it is valid.
func (b *build) read(ctx context.Context, compiler string) error {
	binary, err := Read(compiler+"'s binary", b.output)
	if err == nil {
		if err = binary.Validate(ctx); err == nil {
			b.binary = binary
		}
	}
	return err
}

// Keep writes what the compiler was given, made and printed to a new temporary folder, and returns a note
// that says where, or nil if it was never called. That is for one gpu.module, or with nil for all.
func (c *Compiler) Keep(module *mlir.Op) *diag.Diagnostic {
	builds := slices.DeleteFunc(slices.Clone(c.builds), func(b *build) bool { return module != nil && b.module != module })
	if i := slices.IndexFunc(builds, func(b *build) bool { return b.binary == nil }); i >= 0 {
		builds = builds[i : i+1]
	}
	if len(builds) == 0 {
		return nil
	}
	var modules, paths []string
	for _, b := range builds {
		modules = append(modules, b.module.SymName())
	}
	dir, err := os.MkdirTemp("", "vkrun-failed-")
	write := func(name string, data []byte) {
		if path := filepath.Join(dir, name); err == nil && len(data) > 0 {
			paths, err = append(paths, path), os.WriteFile(path, data, 0o666)
		}
	}
	for i, name := range FileNames(modules) {
		write(name+".mlir", []byte(builds[i].input))
		write(name+".spv", builds[i].output)
		write(name+".log", []byte(builds[i].log))
	}
	if err != nil {
		return diag.Errorf(diag.Pos{}, diag.Warning, "the compiler's input and output cannot be kept: %w", err)
	}
	const mostNamed = 4
	if len(paths) > mostNamed {
		paths = []string{dir}
	}
	return diag.Errorf(diag.Pos{}, diag.Remark, "the compiler's input and output are kept: %s", strings.Join(paths, " "))
}

// FileNames returns, without an extension, the name that each of some gpu.modules has in a folder.
func FileNames(modules []string) (names []string) {
	taken := map[string]int{}
	for _, module := range modules {
		// A module's name can be any string, and must not lead out of the folder.
		name := strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' {
				return r
			}
			return '_'
		}, cmp.Or(module, "_"))
		key := strings.ToLower(name)
		if taken[key]++; taken[key] > 1 {
			name = fmt.Sprintf("%s.%d", name, taken[key])
		}
		names = append(names, name)
	}
	return names
}
