// Package kernelize carries out --lower: it has mlir-opt run a pipeline, in which the
// pass "auto" takes tosa, linalg and parallel loops to GPU kernels.
package kernelize

import (
	"cmp"
	"context"
	_ "embed"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/tools"
)

// The passes of auto, before and after its loop nests become launches.
var (
	toLoops = []string{
		"convert-elementwise-to-linalg",
		"one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map allow-return-allocs-from-loops}",
		"convert-linalg-to-parallel-loops", "scf-forall-to-parallel", "func.func(affine-parallelize)", "lower-affine", "canonicalize", "cse",
	}
	toKernels = []string{"canonicalize", "gpu-launch-sink-index-computations", "gpu-kernel-outlining", "canonicalize", "cse"}
)

// decomposition is the transform script for the ops of linalg that no pass takes to loops.
//
//go:embed decompose.mlir
var decomposition string

// Lowering is a file on its way through a pipeline.
type Lowering struct {
	// Text is the latest IR. Each op has a loc(...), which is in "<stdin>" unless the file gave it one.
	Text []byte
	// Notes say what auto has left on the host.
	Notes []*diag.Diagnostic
	// Replayable has the first passes that were run, up to a step that is no pass of mlir-opt.
	Replayable []string

	source *diag.File
	entry  string
	opt    tools.Passes
	// edited says that such a step has been taken.
	edited bool
}

// Run runs the pipeline of --lower on a file. After an error, the Text is what the step that failed was given.
func Run(ctx context.Context, source *diag.File, flags *spec.Spec) (l Lowering, err error) {
	passes, err := spec.SplitPasses(flags.Lower)
	if err != nil {
		return l, err
	}
	if l.opt, err = tools.FindPasses(diag.Flag("--lower"), flags.MLIRBin); err != nil {
		return l, err
	}
	l.source, l.entry, l.Text, l.opt = source, cmp.Or(flags.Entry, "main"), []byte(source.Text), l.opt.WithLocations(source)
	var pending []string
	for _, pass := range passes {
		switch {
		case pass.Name != spec.AutoLowering:
			pending = append(pending, pass.String())
			continue
		case pass.String() != spec.AutoLowering:
			const example = "func.func(my-pass),auto"
			return l, diag.Errorf(diag.Pos{}, diag.Input, "%s: auto takes no options, and runs on the whole module", diag.Flag("--lower")).
				Hint("write it as in %s", diag.Setting{Flag: "--lower", Value: example, Word: "'" + example + "'"})
		}
		if err = l.run(ctx, pending...); err == nil {
			pending, err = nil, l.auto(ctx)
		}
		if err != nil {
			return l, err
		}
	}
	err = l.run(ctx, pending...)
	return l, err
}

// run runs passes together and, if that fails, one by one: each is then nested as it needs, and an error names its pass.
func (l *Lowering) run(ctx context.Context, passes ...string) error {
	if len(passes) == 0 {
		return nil
	}
	if !l.edited {
		l.Replayable = append(l.Replayable, passes...)
	}
	if text, err := l.opt.RunAll(ctx, l.Text, passes); err == nil {
		l.Text = text
		return nil
	}
	if _, err := l.opt.Reprint(ctx, l.source); err != nil {
		return err
	}
	for _, pass := range passes {
		text, err := l.opt.RunPass(ctx, l.Text, pass)
		if err != nil {
			d := diag.From(err, diag.Input)
			return d.Reword("%s: %s: %s", diag.Flag("--lower"), nameOf(pass), d.Text())
		}
		l.Text = text
	}
	return nil
}

// nameOf returns a pass without its options and its anchors.
func nameOf(pass string) string {
	name, _, _ := strings.Cut(pass, "{")
	return strings.TrimRight(name[strings.LastIndexByte(name, '(')+1:], ")")
}

func (l *Lowering) auto(ctx context.Context) error {
	if tools.HasTosa(string(l.Text)) {
		if err := l.run(ctx, tools.TosaPipeline); err != nil {
			return err
		}
	}
	if slices.ContainsFunc([]string{"linalg.softmax", "linalg.pack", "linalg.unpack"}, func(op string) bool { return strings.Contains(string(l.Text), op) }) {
		if err := l.run(ctx, "canonicalize"); err != nil { // which makes constant tile sizes static
			return err
		}
		text, err := l.opt.RunScript(ctx, l.Text, decomposition, "vkrun_decompose")
		if err != nil {
			return err
		}
		l.Text, l.edited = text, true
	}
	if err := l.run(ctx, toLoops...); err != nil {
		return err
	}
	module, err := mlir.ParseContext(ctx, l.source.Name+" (as loops)", string(l.Text))
	if err != nil {
		return err
	}
	plan := choose(module, l.entry)
	if l.noteHostLoops(plan.left); len(plan.nests) == 0 {
		return nil
	}
	l.Text, l.edited = launch(module.File.Text, plan.nests), true
	return l.run(ctx, toKernels...)
}

func (l *Lowering) noteHostLoops(left []hostLoop) {
	const most = 3
	for _, loop := range left[:min(len(left), most)] {
		pos := loop.op.Pos
		if from := pos.Origins(); len(from) > 0 && from[0].File == "<stdin>" {
			pos = l.source.At(from[0].Line, from[0].Column)
		}
		l.Notes = append(l.Notes, diag.Errorf(pos, diag.Remark, "%s leaves this on the host: %s", diag.Flag("--lower", "auto"), loop.why))
	}
	if len(left) > most {
		l.Notes = append(l.Notes, diag.Errorf(diag.Pos{}, diag.Remark, "%s leaves %d loops on the host in all", diag.Flag("--lower", "auto"), len(left)))
	}
}
