package codegen

import (
	"context"
	"math"
	"reflect"
	"slices"

	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/mlir"
)

// At -O2 a reshape needs a launch's grid, and a schedule also its sizes and integers. So that a
// program does not compile at every launch, such a binary has a price, which launches pay in work.

const (
	// freeGrids is how many grids of a kernel get a binary whatever their work.
	freeGrids = 16
	// compilationPrice is the work that pays for a binary: that of a naive 400³ matmul, or 2048² transpose.
	compilationPrice = 1 << 26
	// leastWork is what a launch costs however small it is.
	leastWork = compilationPrice >> 10
	// leastSteps and mostSteps bound the estimate of an invocation's work.
	leastSteps, mostSteps = 16, 4096
	// maxKept bounds the binaries that are kept of a kernel.
	maxKept = 256
)

// budget decides which of a series of launches get a binary of their own.
type budget struct {
	// bought counts the binaries, and wasted the latest that were paid for and gained nothing. Each of those doubles the price.
	bought, wasted int
	// gained says that some binary has.
	gained bool
	saved  float64
}

// affords saves a launch's work, and reports whether another binary is free or paid for.
func (b *budget) affords(work float64, free int) bool {
	b.saved += work
	return b.bought < free || b.saved >= math.Ldexp(compilationPrice, b.wasted)
}

func (b *budget) buy(gains bool) {
	if gains {
		b.wasted, b.gained = 0, true
	} else if b.saved >= compilationPrice {
		b.wasted++
	}
	b.bought, b.saved = b.bought+1, 0
}

// specializations is what -O2 has seen of a kernel's launches.
type specializations struct {
	// The budget is for grids that are new.
	budget
	byGrid map[string]*gridLaunches
}

// gridLaunches are the launches that differ only in the numbers of their arguments.
type gridLaunches struct {
	// The budget is for numbers that are new.
	budget
	// common is what has been true of them all.
	common []compile.ArgFacts
}

// specialized returns the binary for a launch at -O2: one that knows all its numbers if that is
// affordable, or else what the launches with its grid have in common, or else no grid.
func (p *Provider) specialized(ctx context.Context, l *exec.Launch, k *kernel, exact variant) (*Binary, error) {
	if b := k.binaries[exact.key()]; b != nil {
		return b, nil
	}
	if k.seen.byGrid == nil || len(k.binaries) >= maxKept {
		clear(k.binaries)
		k.seen = specializations{byGrid: map[string]*gridLaunches{}}
	}
	general := exact
	general.Args = k.factsOf(l, false)
	same := k.seen.byGrid[general.key()]
	if same != nil {
		return p.forSeenGrid(ctx, l, k, exact, same)
	}
	if !k.seen.affords(k.workOf(l), freeGrids) {
		if k.seen.gained {
			p.Note(diag.Errorf(l.Entry.Pos, diag.Remark, "@%s is launched with more than %d grids, so %s keeps some of its small launches as written",
				l.Entry.Op().SymName(), freeGrids, diag.Flag("-O2")))
		}
		return p.binaryOf(ctx, l, k, p.forAnyGrid(l, k, exact))
	}
	b, err := p.binaryOf(ctx, l, k, exact)
	if err != nil {
		return nil, err
	}
	same = &gridLaunches{common: slices.Clone(exact.Args)}
	same.buy(b.isScheduled())
	k.seen.buy(b.code.Kernel.Reshape != nil)
	k.seen.byGrid[general.key()] = same
	return b, nil
}

func (p *Provider) forSeenGrid(ctx context.Context, l *exec.Launch, k *kernel, exact variant, same *gridLaunches) (*Binary, error) {
	for i := range same.common {
		same.common[i] = commonFacts(same.common[i], exact.Args[i])
	}
	if same.bought >= maxSpecialized {
		common := exact
		common.Args = same.common
		b, err := p.binaryOf(ctx, l, k, common)
		if err != nil || b.isScheduled() {
			return b, err
		}
		if !same.affords(k.workOf(l), 0) {
			if same.gained {
				p.Note(diag.Errorf(l.Entry.Pos, diag.Remark, "@%s is launched with more than %d sets of sizes and integers on one grid, so %s gives some of its small launches no schedule",
					l.Entry.Op().SymName(), maxSpecialized, diag.Flag("-O2")))
			}
			return b, nil
		}
	}
	b, err := p.binaryOf(ctx, l, k, exact)
	if err == nil {
		same.buy(b.isScheduled())
	}
	return b, err
}

func (b *Binary) isScheduled() bool {
	reshape := b.code.Kernel.Reshape
	return reshape != nil && reshape.Schedule != ""
}

// commonFacts returns what is true of an argument in two launches that differ only in their numbers.
func commonFacts(a, b compile.ArgFacts) compile.ArgFacts {
	if !reflect.DeepEqual(a.Exact, b.Exact) {
		a.Exact = compile.Exact{}
	}
	a.ValueDivisor, a.BaseDivisor, a.OffsetDivisor = min(a.ValueDivisor, b.ValueDivisor), min(a.BaseDivisor, b.BaseDivisor), min(a.OffsetDivisor, b.OffsetDivisor)
	a.SizeDivisors, a.StrideDivisors = slices.Clone(a.SizeDivisors), slices.Clone(a.StrideDivisors)
	for d := range a.SizeDivisors {
		a.SizeDivisors[d], a.StrideDivisors[d] = min(a.SizeDivisors[d], b.SizeDivisors[d]), min(a.StrideDivisors[d], b.StrideDivisors[d])
	}
	return a
}

// workOf estimates the steps of all a launch's invocations. A loop is taken to run along the longest dimension of an argument.
func (k *kernel) workOf(l *exec.Launch) float64 {
	steps := int64(leastSteps)
	for _, arg := range l.Args {
		if k.loops && arg.View != nil && len(arg.View.Sizes) > 0 {
			steps = max(steps, slices.Max(arg.View.Sizes))
		}
	}
	work := float64(min(steps, mostSteps))
	for axis := range l.Grid {
		work *= float64(l.Grid[axis]) * float64(l.Block[axis])
	}
	return max(work, leastWork)
}

func mayLoop(op *mlir.Op) bool {
	switch op.Code {
	case mlir.SCFFor, mlir.SCFWhile, mlir.SCFParallel, mlir.SCFForall, mlir.AffineFor, mlir.AffineParallel, mlir.CFCondBr:
		return true
	}
	return false
}
