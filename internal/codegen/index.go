package codegen

import (
	"context"
	"fmt"
	"slices"

	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/ranges"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/exec/bind"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/value"
)

// Unless a width is asked for, an index has 64 bits. A binary of vkrun's own has 32 where
// that is proved to give the same, and the reference, at 64, checks the proof too.

// ownIndexBits returns the width of an index in vkrun's binary for a launch, and
// where 32 bits may be too few if that is the reason for 64.
func (p *Provider) ownIndexBits(ctx context.Context, l *exec.Launch, k *kernel) (bits int, at diag.Pos, err error) {
	if k.indexBits != 0 {
		return k.indexBits, at, nil
	}
	if compile.DefaultIndexBits(p.Device.Target) == 64 {
		return 64, at, nil
	}
	at, proved, err := p.Prove32Bits(ctx, l)
	if proved {
		return 32, at, err
	}
	return 64, at, err
}

// Prove32Bits reports whether a launch gives the same with a 32-bit index as with a
// 64-bit one. If it cannot tell, at is the reason.
func (p *Provider) Prove32Bits(ctx context.Context, l *exec.Launch) (at diag.Pos, proved bool, err error) {
	if err := l.CheckIndexWidth(32); err != nil {
		return diag.From(err, diag.Input).Pos, false, nil
	}
	for _, o := range l.Operands {
		punned := func(other exec.Operand) bool { return other.View.Buffer == o.View.Buffer && !other.HoldsIndices() }
		if _, resident := l.Resident[o.View.Buffer]; o.HoldsIndices() && (resident || slices.ContainsFunc(l.Operands, punned)) {
			return o.Pos, false, nil // its bytes have to stay as they are
		}
	}
	k, err := p.kernel(l.Entry.Op())
	if err != nil {
		return at, false, err
	}
	described := k.shapeOf(l).key() + describeNumbers(l)
	if described == k.proved {
		return at, true, nil
	}
	prover, err := p.prover(ctx, l, k)
	if err != nil {
		return at, false, err
	}
	if at, proved = prover.Prove(knownOf(l, false)); proved {
		k.proved = described
		return at, true, nil
	}
	at, proved = prover.Prove(knownOf(l, true))
	return at, proved, nil
}

// shapeOf returns what a prover assumes of its launches.
func (k *kernel) shapeOf(l *exec.Launch) variant {
	return variant{Block: l.Block, Shared: l.DynamicShared, Args: k.factsOf(l, false)}
}

func (p *Provider) prover(ctx context.Context, l *exec.Launch, k *kernel) (*compile.IndexProver, error) {
	shape := k.shapeOf(l)
	key := shape.key()
	if k.provers[key] == nil {
		options, err := p.optionsFor(shape)
		if err != nil {
			return nil, err
		}
		if k.provers[key], err = compile.NewIndexProver(ctx, l.Entry.Op(), options); err != nil {
			return nil, err
		}
	}
	return k.provers[key], nil
}

// knownOf tells a prover of a launch, and if asked of what its buffers hold.
func knownOf(l *exec.Launch, contents bool) ranges.Launch {
	known := ranges.Launch{Grid: spec.DimsOf(l.Grid), Param: func(param *core.Param) ranges.Interval { return ranges.Exactly(paramValue(l, param)) }}
	if contents {
		known.Contents = func(m *core.Memory) (ranges.Interval, bool) { return contentsOf(l, m) }
	}
	return known
}

// describeNumbers returns a text that differs wherever paramValue does.
func describeNumbers(launch *exec.Launch) string {
	text := fmt.Append(nil, launch.Grid)
	for _, arg := range launch.Args {
		if v := arg.View; v != nil {
			text = fmt.Append(text, v.Sizes, v.Strides, v.Offset, v.ByteShift, ";")
		} else if scalar, _ := arg.Type.Leaf(); !scalar.IsFloat() {
			text = fmt.Append(text, arg.Bits)
		}
	}
	return string(text)
}

func paramValue(launch *exec.Launch, p *core.Param) int64 {
	arg := launch.Args[p.Arg]
	switch p.Source {
	case core.Size:
		return arg.View.Sizes[p.Dim]
	case core.Stride:
		return arg.View.Strides[p.Dim]
	case core.Offset:
		return arg.View.Offset
	case core.Base:
		return bind.Base(arg)
	}
	return p.Type.Signed(arg.Bits[p.Dim])
}

// contentsOf bounds the integers in the buffer behind a memory. Those narrower
// than a word are left to their type, which bounds them well enough.
func contentsOf(l *exec.Launch, m *core.Memory) (found ranges.Interval, known bool) {
	i := slices.IndexFunc(l.Operands, func(o exec.Operand) bool { return o.Arg == m.Arg && (o.Global == nil || o.Global.SymName() == m.Name) })
	if i < 0 {
		return found, false
	}
	view := l.Operands[i].View
	scalar, _ := view.Elem.Leaf()
	size := int64(m.Elem.Bits / 8)
	if _, resident := l.Resident[view.Buffer]; resident || size < 4 || scalar.Width() != int(m.Elem.Bits) || view.ByteShift%size != 0 {
		return found, false
	}
	for data := view.Buffer.Data; int64(len(data)) >= size; data = data[size:] {
		found = found.Hull(ranges.Exactly(value.SignExtend(value.Load(data, int(size)), int(m.Elem.Bits))))
	}
	// Outside the view, indices have not been seen to fit.
	return found, scalar != value.Index || found.Within(ranges.Signed32)
}
