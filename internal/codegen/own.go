package codegen

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/exec/bind"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlirvalue"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/value"
)

const (
	// maxSpecialized is how many binaries of one kernel, or at -O2 of one grid, are made for the
	// launch at hand. Later launches share binaries, so that a host loop does not compile in every iteration.
	maxSpecialized = 4
	// maxDivisor bounds what the compiler is told of a value's low bits.
	maxDivisor = 1 << 12
)

// ownBinary returns a binary of vkrun's compiler that is good for a launch.
func (p *Provider) ownBinary(ctx context.Context, l *exec.Launch, k *kernel) (b Binary, err error) {
	indexBits, wideUse, err := p.ownIndexBits(ctx, l, k)
	if err != nil {
		return b, err
	}
	grid := spec.DimsOf(l.Grid)
	wanted := variant{Block: l.Block, Shared: l.DynamicShared, IndexBits: indexBits, Grid: grid, Args: k.factsOf(l, true)}
	if wanted.Sizes, err = p.sizeBounds(ctx, l, k); err != nil {
		return b, err
	}
	var chosen *Binary
	if p.Spec.Level.Value == 2 {
		chosen, err = p.specialized(ctx, l, k, wanted.exactly(l))
	} else {
		if len(k.binaries) >= maxSpecialized && k.binaries[wanted.key()] == nil {
			wanted = p.forAnyGrid(l, k, wanted)
		}
		chosen, err = p.binaryOf(ctx, l, k, wanted)
	}
	if refusal, ok := errors.AsType[*diag.Diagnostic](err); ok && wideUse.IsValid() && refusal.Kind == diag.Device && ctx.Err() == nil {
		err = refusal.Note(wideUse, "an index has 64 bits in this launch, because here it may need more than 32").
			Hint("if you know that 32 are enough, add %s", diag.Flag("--index-bits", 32))
	}
	if err != nil {
		return b, err
	}
	for _, d := range chosen.notes {
		// A remark on each of many launches would leave a report no room for warnings.
		if d.Kind != diag.Remark || d.Pos.IsValid() || len(k.binaries) <= freeGrids {
			p.Note(d)
		}
	}
	chosen.notes = nil
	return *chosen, nil
}

// forAnyGrid returns the variant that takes any grid and any sizes.
func (p *Provider) forAnyGrid(l *exec.Launch, k *kernel, v variant) variant {
	v.Grid, v.Args, v.Split = spec.Dims{}, k.factsOf(l, false), !bind.Fits(v.Grid, p.Device)
	return v
}

// binaryOf returns the binary of a variant, which it makes once.
func (p *Provider) binaryOf(ctx context.Context, l *exec.Launch, k *kernel, v variant) (*Binary, error) {
	key := v.key()
	if b := k.binaries[key]; b != nil {
		return b, nil
	}
	b, err := p.compile(ctx, l, v)
	if err != nil {
		return nil, err
	}
	v.Grid, v.Args = spec.DimsOf(l.Grid), k.factsOf(l, true)
	b.Reshapable = p.Advise && p.wouldReshape(ctx, l.Entry.Op(), v.exactly(l))
	k.binaries[key] = &b
	return &b, nil
}

// variant is what a binary assumes of its launches.
type variant struct {
	Block     [3]int
	Shared    int
	IndexBits int
	Grid      spec.Dims // zero for any
	Split     bool
	Args      []compile.ArgFacts
	Sizes     compile.SizeBounds
}

func (v variant) key() string { return fmt.Sprint(v) }

// exactly returns the variant that also knows a launch's sizes and integers.
func (v variant) exactly(l *exec.Launch) variant {
	v.Args = slices.Clone(v.Args)
	for i, arg := range l.Args {
		if view := arg.View; view != nil {
			v.Args[i].Exact = compile.Exact{Known: true, Base: bind.Base(arg), Offset: view.Offset, Sizes: slices.Clone(view.Sizes), Strides: slices.Clone(view.Strides)}
		} else if l.Entry.Params[i].Type.IsIntOrIndex() {
			v.Args[i].Exact = compile.Exact{Known: true, Value: int64(arg.Bits[0])}
		}
	}
	return v
}

func (p *Provider) optionsFor(v variant) (compile.Options, error) {
	options, err := Options(p.Spec, p.Device.Target)
	options.Device, options.Args, options.IndexBits = p.Device.Target, v.Args, v.IndexBits
	options.Block, options.DynamicSharedBytes, options.Grid, options.SizeBounds = v.Block, v.Shared, v.Grid, v.Sizes
	options.SharedBytesGiven = true
	return options, err
}

// wouldReshape reports whether -O2, if it is not in use, would reshape a launch.
func (p *Provider) wouldReshape(ctx context.Context, kernel *mlir.Op, v variant) bool {
	options, err := p.optionsFor(v)
	if err != nil || options.Level == compile.O2 {
		return false
	}
	options.Level = compile.O2
	result, err := compile.Kernel(ctx, kernel, options)
	return err == nil && result.ABI.Kernels[0].Reshape != nil
}

func (p *Provider) compile(ctx context.Context, l *exec.Launch, v variant) (b Binary, err error) {
	options, err := p.optionsFor(v)
	if err != nil {
		return b, err
	}
	if l.ExactFMA {
		if options.FusedFMA, err = p.Probes.fusedFMA(ctx, p.Spec.Selector(), l.Entry.Op()); err != nil {
			return b, err
		}
	}
	if !p.Spec.NamedTarget() {
		options.MatrixLayout = p.Probes.matrixLayouts(ctx, p.Spec.Selector())
	}
	// A launch that -O2 reshapes may fit although the one as written does not.
	options.SplitGrid = v.Split || options.Level != compile.O2 && !bind.Fits(v.Grid, p.Device)
	result, err := compile.Kernel(ctx, l.Entry.Op(), options)
	if err == nil && !options.SplitGrid && !bind.Fits(result.ABI.Kernels[0].Dispatch(v.Grid), p.Device) {
		options.SplitGrid = true
		result, err = compile.Kernel(ctx, l.Entry.Op(), options)
	}
	if err != nil {
		return b, err
	}
	code := &device.Code{Words: result.Words, Kernel: &result.ABI.Kernels[0], OrderedAtomics: p.relaxesAtomics()}
	if file := l.Entry.Pos.File; options.Lines {
		code.Source = func(string) *diag.File { return file }
	}
	b.code, b.notes = exec.NewCode(code), result.Diagnostics
	b.Workarounds = Workarounds{result.Applied, l.Entry.Op(), options, code, map[workaround.Set]*device.Code{}}
	return b, nil
}

// relaxesAtomics reports whether vkrun's compiler leaves the order of atomics to the device's driver.
func (p *Provider) relaxesAtomics() bool {
	return workaround.Choice{}.For(p.Device.Target).Has(workaround.RelaxAtomics)
}

// factsOf tells the compiler which arguments alias and, if asked, what divides their values.
func (k *kernel) factsOf(launch *exec.Launch, divisors bool) []compile.ArgFacts {
	facts := make([]compile.ArgFacts, len(launch.Args))
	for i, arg := range launch.Args {
		f, view := &facts[i], arg.View
		if view == nil {
			if divisors && launch.Entry.Params[i].Type.IsIntOrIndex() {
				f.ValueDivisor = divisor(int64(arg.Bits[0]))
			}
			continue
		}
		first := slices.IndexFunc(launch.Args, func(other value.Value) bool { return other.View != nil && other.View.Buffer == view.Buffer })
		if first != i {
			f.AliasGroup, facts[first].AliasGroup = first+1, first+1
		}
		if f.HasBase = view.ByteShift != 0; k.takesAddress {
			f.Address = mlirvalue.Address(launch.Args, i)
		}
		if !divisors {
			continue
		}
		f.BaseDivisor, f.OffsetDivisor = divisor(bind.Base(arg)), divisor(view.Offset)
		for d := range view.Sizes {
			f.SizeDivisors, f.StrideDivisors = append(f.SizeDivisors, divisor(view.Sizes[d])), append(f.StrideDivisors, divisor(view.Strides[d]))
		}
	}
	return facts
}

// divisor returns the largest power of two, up to maxDivisor, that divides n.
func divisor(n int64) int {
	n |= maxDivisor
	return int(n & -n)
}
