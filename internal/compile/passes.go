package compile

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/legalize/collective"
	"github.com/vkrun/vkrun/internal/compile/legalize/loop"
	"github.com/vkrun/vkrun/internal/compile/legalize/memory"
	"github.com/vkrun/vkrun/internal/compile/legalize/numeric"
	"github.com/vkrun/vkrun/internal/compile/opt"
	"github.com/vkrun/vkrun/internal/compile/spirv"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/target"
)

// pass is one row of the pipeline.
type pass struct {
	name string
	run  func(*unit) error
	// An optional pass runs from level on, unless Options.Disable names it. The
	// zero level is O1.
	optional bool
	level    Level
	// needs has the workarounds that must be on for the pass to run.
	needs workaround.Set
	// only, unless zero, is the one kind of build that has the pass.
	only buildKind
}

type buildKind int

const (
	ordinaryBuild buildKind = iota + 1
	plainBuild
)

var passes = []pass{
	{name: "lower", run: lowerKernel},
	{name: "choose-f64", run: chooseFloat64},
	{name: "compact", run: simple((*core.Kernel).Compact)},
	{name: "small-floats", run: func(u *unit) error { return numeric.EmulateSmallFloats(u.kernel) }},
	{name: "tables", run: bindTables},
	// Before the optimizer, which drops an unused load although it is out of bounds.
	{name: "check-bounds", run: checkBounds, only: plainBuild},
	simplify, deadCode,
	// Before unrolling, which would hide the loops.
	{name: "schedule", run: scheduleNest, optional: true, level: O2, only: ordinaryBuild},
	// Unrolling makes indices constant, so that private arrays can be promoted to registers.
	{name: "unroll", run: unrollLoops, optional: true},
	{name: "promote", run: simple(opt.Promote), optional: true},
	simplify, hoist, deadCode,
	// Reshaping (thread coarsening) gives one invocation adjacent accesses, which widening then vectorizes.
	{name: "reshape", run: reshape, optional: true, level: O2, only: ordinaryBuild},
	{name: "unroll-bytes", run: unrollByteLoops, optional: true, only: ordinaryBuild},
	{name: "widen", run: simple(opt.Widen), optional: true, only: ordinaryBuild},
	deadCode,
	// After the optimizer, which may leave no f64.
	{name: "report-f64", run: reportFloat64},
	{name: "collectives", run: legalizeCollectives},
	{name: "forward-matrices", run: forwardMatrices, optional: true, only: ordinaryBuild},
	// By now a matrix is stored by scalars, or by a subgroup of the hardware's.
	{name: "mark-stores", run: markStores, only: plainBuild},
	// Memory legalization proves alignment, which is easier on simplified indices.
	simplify, deadCode,
	// These follow the optimizer, which uses the ranges of the original ids, and precede the
	// emulation passes, so that those see only parameter types that the target has.
	{name: "split-grid", run: splitGrid},
	{name: "parameters", run: targeted(legalizeParameters)},
	// Before the float passes, since compare-and-swap loops contain float arithmetic.
	{name: "atomics", run: targeted(memory.ExpandAtomics)},
	{name: "fuse", run: targeted(spirv.Fuse), optional: true},
	{name: "define-unselected", run: simple(numeric.DefineUnselected)},
	{name: "emulate-fma", run: emulateFMA},
	{name: "expand-math", run: func(u *unit) error { return numeric.ExpandMath(u.kernel, u.target, u.workarounds) }},
	{name: "soft-f64", run: simple(numeric.EmulateFloat64)},
	{name: "expand-f64", run: expanding(workaround.ExpandFloat64, numeric.ExpandFloat64)},
	{name: "guard-functions", run: targeted(numeric.GuardFunctions)},
	{name: "emulate-floats", run: targeted(numeric.EmulateFloats)},
	// Before the integer passes, since it unpacks elements with integers of any width.
	{name: "memory", run: targeted(memory.Legalize)},
	{name: "narrow-indices", run: targeted(memory.NarrowIndices)},
	{name: "repack", run: simple(opt.Repack), optional: true, only: ordinaryBuild},
	// Once memory is legal, the bytes that were loaded together are parts of one word.
	{name: "dot-products", run: formDots, optional: true, only: ordinaryBuild},
	{name: "convert-fields", run: simple(opt.ConvertFields), optional: true, only: ordinaryBuild},
	{name: "expand-integers", run: targeted(numeric.ExpandIntegers)},
	{name: "widen-integers", run: targeted(numeric.WidenIntegers)},
	{name: "expand-i64-division", run: expanding(workaround.SplitInt64, numeric.ExpandInt64Division)},
	// Any earlier pass may have made 64-bit arithmetic.
	{name: "split-i64", run: targeted(numeric.SplitInt64)},
	simplify, hoist, deadCode,
	{name: "sink-addends", run: simple(opt.SinkAddends), optional: true, only: ordinaryBuild},
	// These workarounds come last: any pass may create what they rewrite, and simplify would undo them.
	{name: "loop-bools-as-words", run: simple(loop.CarryBoolsAsWords), needs: workaround.Of(workaround.LoopBoolsAsWords)},
	// The pass above turns a carried bool into a comparison, which is a computed result that this one must protect.
	{name: "carry-loop-results", run: simple(loop.CarryResults), needs: workaround.Of(workaround.CarryLoopResults)},
	{name: "rotate-loading-loops", run: simple(loop.RotateLoading), needs: workaround.Of(workaround.RotateLoadingLoops)},
	{name: "hide-patterns", run: hidePatterns},
	// Core IR has no vectors, so the emitter does this one.
	{name: "pair-halves", run: func(u *unit) error { u.pairHalves = true; return nil }, optional: true, only: ordinaryBuild},
}

// The rows that occur more than once: constant folding with CSE, LICM, and DCE.
var (
	simplify = pass{name: "simplify", run: simple(opt.Simplify), optional: true}
	hoist    = pass{name: "hoist", run: simple(opt.Hoist), optional: true, only: ordinaryBuild}
	deadCode = pass{name: "dead-code", run: simple(opt.DeadCode), optional: true}
)

// legalizeCollectives also reports when a kernel misses the tensor cores that the target has.
func legalizeCollectives(u *unit) error {
	k := u.kernel
	asked, matrices := k.SubgroupSize, collective.UsesMatrices(k)
	byShuffles := u.workarounds.Has(workaround.ShuffleReductions) && collective.ReducesIntegersDivergently(k)
	if byShuffles {
		u.applied |= workaround.Of(workaround.ShuffleReductions)
	}
	err := collective.Legalize(k, u.collectiveTarget(), byShuffles)
	if err == nil && matrices && !collective.UsesMatrices(k) && u.target.Has(target.CooperativeMatrixKHR) && (asked == 0 || asked == k.SubgroupSize) {
		u.notes = append(u.notes, diag.Errorf(k.Pos, diag.Remark, "the matrix ops of @%s are emulated, although %s has cooperative matrices", k.Name, u.target.Name).
			Hint("those need its shapes and element types, whole subgroups, and addresses and leadDimensions that are provably multiples of 16 bytes"))
	}
	return err
}

// growth returns how much longer the driver lets unrolling make a kernel.
func (u *unit) growth() opt.Growth {
	growth := opt.UsualGrowth
	if u.workarounds.Has(workaround.UnrollLittle) {
		growth.Ops = 600
	}
	if u.workarounds.Has(workaround.UnrollFewAccesses) {
		growth.Accesses = 768
	}
	return growth
}

func unrollLoops(u *unit) error {
	opt.Unroll(u.kernel, u.growth())
	return nil
}

func unrollByteLoops(u *unit) error {
	opt.UnrollByteLoops(u.kernel, u.growth().Accesses)
	return nil
}

func chooseFloat64(u *unit) error {
	u.kernel.SoftFloat64 = !u.target.Has(target.Float64)
	return nil
}

// reportFloat64 tells of f64 that will be emulated, or refuses it.
func reportFloat64(u *unit) error {
	if !u.kernel.SoftFloat64 {
		return nil
	}
	op := numeric.FindFloat64(u.kernel)
	switch {
	case op == nil:
		return nil
	case u.declaresNoFloat64:
		return diag.Errorf(op.Pos, diag.Device, "%s on f64 needs the capability Float64, which %s lacks", op.Origin, u.target.Name).
			Hint("%s emulates it", diag.Flag("--without", "Float64"))
	}
	u.notes = append(u.notes, diag.Errorf(diag.Pos{}, diag.Remark, "f64 is emulated in @%s, which is compiled without Float64", u.kernel.Name).
		Hint("no digit is lost, but an addition takes about a hundred integer instructions"))
	return nil
}

func formDots(u *unit) error {
	fast := func(code core.Code) bool { return spirv.HasFastDot(u.target, code) }
	if fast(core.SDot) || fast(core.UDot) || fast(core.SUDot) {
		opt.FormDots(u.kernel, fast)
	}
	return nil
}

func emulateFMA(u *unit) error {
	if u.opts.FusedFMA != nil {
		numeric.EmulateFMA(u.kernel, u.target, u.opts.FusedFMA)
	}
	return nil
}

func hidePatterns(u *unit) error {
	u.applied |= numeric.HidePatterns(u.kernel, u.target, u.workarounds)
	return nil
}

// collectiveTarget returns the target without Int64 if collectives are to work on words.
func (u *unit) collectiveTarget() *target.Target {
	if u.workarounds.Has(workaround.SplitInt64) {
		return u.target.Lacking(target.Int64)
	}
	return u.target
}

// expanding adapts a pass that is a workaround, and notes whether it has found anything to expand.
func expanding(toggle workaround.Toggle, run func(*core.Kernel)) func(*unit) error {
	return func(u *unit) error {
		if before := u.kernel.NumValues(); u.workarounds.Has(toggle) {
			if run(u.kernel); u.kernel.NumValues() > before {
				u.applied |= workaround.Of(toggle)
			}
		}
		return nil
	}
}

// targeted adapts a pass that asks the target what it has.
func targeted(run func(*core.Kernel, *target.Target) error) func(*unit) error {
	return func(u *unit) error { return run(u.kernel, u.target) }
}

// simple adapts a pass that needs only the kernel and cannot fail.
func simple(run func(*core.Kernel)) func(*unit) error {
	return func(u *unit) error {
		run(u.kernel)
		return nil
	}
}

// OptionalPasses returns the names that Options.Disable takes.
func OptionalPasses() []string {
	var names []string
	for _, p := range passes {
		if p.optional && !slices.Contains(names, p.name) {
			names = append(names, p.name)
		}
	}
	return names
}

func (u *unit) runPasses() error {
	kind := ordinaryBuild
	if u.opts.Plain != nil {
		kind = plainBuild
	}
	for _, p := range passes {
		disabled := p.optional && (u.opts.Level < p.level || slices.Contains(u.opts.Disable, p.name))
		if disabled || p.needs&^u.workarounds != 0 || p.only != 0 && p.only != kind {
			continue
		}
		if err := u.runPass(p); err != nil {
			return err
		}
	}
	return nil
}

func (u *unit) runPass(p pass) error {
	return u.guard(p.name, func() error {
		if err := p.run(u); err != nil || !u.opts.Verify {
			return err
		}
		if err := u.kernel.Verify(); err != nil {
			return diag.Errorf(u.source.Pos, diag.Internal, "the pass %q broke @%s: %w", p.name, u.source.SymName(), err)
		}
		return nil
	})
}
