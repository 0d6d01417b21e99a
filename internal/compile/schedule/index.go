package schedule

import (
	"math"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// indices finds which of a kernel's integers are linear forms over its space.
type indices struct {
	space
	kernel *core.Kernel
	param  func(*core.Param) (int64, bool)
	// groups and locals are the dims of the ids, by axis.
	groups, locals [3]dim
	// forms has nil for a value that is not linear.
	forms map[*core.Value]*linear
	// settled says that the dims must stay as they are.
	settled bool
	// usesParams says that some form relies on the value of a parameter.
	usesParams bool
}

func newIndices(k *core.Kernel, param func(*core.Param) (int64, bool)) indices {
	in := indices{kernel: k, param: param, forms: map[*core.Value]*linear{}}
	for axis := range 3 {
		in.locals[axis], in.groups[axis] = in.add(int64(k.Block[axis]), true), in.add(k.Grid[axis], true)
	}
	return in
}

// form returns the current form that equals a value, read as signed.
func (in *indices) form(v *core.Value) (linear, bool) {
	f, seen := in.forms[v]
	if !seen {
		if found, ok := in.derive(v); ok && in.fits(in.current(found), v.Type) {
			f = &found
		}
		in.forms[v] = f
	}
	if f == nil {
		return linear{}, false
	}
	return in.current(*f), true
}

// maxMagnitude keeps sums of forms, and their spans, far from overflow.
const maxMagnitude = 1 << 48

// fits reports whether no value of a form wraps in a type. Only constants may have a type that is not an index's.
func (in *indices) fits(f linear, t core.Type) bool {
	least, most := in.span(f)
	switch {
	case least < -maxMagnitude || most > maxMagnitude:
		return false
	case t == core.I64:
		return true
	case t == core.I32:
		return least >= math.MinInt32 && most <= math.MaxInt32
	}
	return f.uses() == 0 && t.Signed(uint64(f.offset)) == f.offset
}

// constant returns the value of an integer that is the same at all points.
func (in *indices) constant(v *core.Value) (int64, bool) {
	f, ok := in.form(v)
	return f.offset, ok && f.uses() == 0
}

// natural is form for a value that is never negative.
func (in *indices) natural(v *core.Value) (linear, bool) {
	f, ok := in.form(v)
	least, _ := in.span(f)
	return f, ok && least >= 0
}

func (in *indices) derive(v *core.Value) (f linear, ok bool) {
	if !v.Type.IsInt() {
		return f, false
	}
	if bits, ok := v.Const(); ok {
		return linear{offset: v.Type.Signed(bits)}, true
	}
	op := v.Def
	if op == nil {
		return f, false
	}
	switch op.Code {
	case core.GroupID:
		return unit(in.groups[op.Imm]), true
	case core.LocalID:
		return unit(in.locals[op.Imm]), true
	case core.GroupCount:
		return linear{offset: in.kernel.Grid[op.Imm]}, true
	case core.ReadParam:
		f.offset, ok = in.param(in.kernel.Params[op.Imm])
		in.usesParams = in.usesParams || ok
		return f, ok
	case core.SExt, core.Trunc:
		return in.form(op.Args[0])
	case core.ZExt:
		return in.natural(op.Args[0])
	case core.Select:
		if truth, ok := in.constant(op.Args[0]); ok {
			return in.form(op.Args[2+truth]) // true is -1
		}
		return f, false
	}
	if !op.Code.IsPure() || len(op.Args) != 2 {
		return f, false
	}
	return in.binary(op)
}

func (in *indices) binary(op *core.Op) (f linear, ok bool) {
	x, okX := in.form(op.Args[0])
	y, okY := in.form(op.Args[1])
	t := op.Args[0].Type
	switch {
	case !okX || !okY:
		return f, false
	case x.uses()|y.uses() == 0:
		bits, ok := core.EvalBinary(op.Code, t, uint64(x.offset)&t.Mask(), uint64(y.offset)&t.Mask())
		return linear{offset: op.Result().Type.Signed(bits)}, ok
	case op.Code == core.Add:
		return x.plus(1, y), true
	case op.Code == core.Sub:
		return x.plus(-1, y), true
	case op.Code.IsIntCompare():
		bound, ok := in.bound(op)
		least, most := in.span(bound)
		if most < 0 {
			f.offset = -1
		}
		return f, ok && (most < 0 || least >= 0)
	case x.uses() == 0 && op.Code == core.Mul:
		return in.byConstant(op.Code, y, x.offset)
	case y.uses() == 0:
		return in.byConstant(op.Code, x, y.offset)
	}
	return f, false
}

func (in *indices) byConstant(code core.Code, x linear, n int64) (f linear, ok bool) {
	least, most := in.span(x)
	switch {
	case code == core.Mul:
		return f.plus(n, x), abs(n) <= maxMagnitude/max(-least, most)
	case least < 0 || n < 0:
		return f, false
	case (code == core.LShr || code == core.AShr) && n < 31:
		code, n = core.UDiv, 1<<n
	case code == core.And && n&(n+1) == 0:
		code, n = core.URem, n+1
	}
	isQuotient := code == core.UDiv || code == core.SDiv
	if n == 0 || !isQuotient && code != core.URem && code != core.SRem {
		return f, false
	}
	divide := in.divide
	if in.settled {
		divide = in.separate
	}
	quotient, remainder, ok := divide(x, n)
	if isQuotient {
		return quotient, ok
	}
	return remainder, ok
}

// bound returns a form that is negative just where a comparison holds.
func (in *indices) bound(compare *core.Op) (f linear, ok bool) {
	form := in.form
	switch compare.Code {
	case core.ULt, core.ULe:
		form = in.natural
	case core.SLt, core.SLe:
	default:
		return f, false
	}
	x, okX := form(compare.Args[0])
	y, okY := form(compare.Args[1])
	if compare.Code == core.ULe || compare.Code == core.SLe {
		y.offset++
	}
	return in.current(x.plus(-1, y)), okX && okY
}

// guard keeps only the points at which a condition holds, and reports whether it can say which those are.
func (in *indices) guard(cond *core.Value) bool {
	switch op := cond.Def; {
	case op == nil:
		return false
	case op.Code == core.And:
		return in.guard(op.Args[0]) && in.guard(op.Args[1])
	default:
		bound, ok := in.bound(op)
		in.bounds = append(in.bounds, bound)
		return ok
	}
}

// count gives a loop a dim, if it has the same number of iterations everywhere, and at least one.
func (in *indices) count(loop *core.Op) (d dim, counter *core.Value, ok bool) {
	for _, c := range loop.Counters() {
		if c.End == nil || !in.hasRoom() {
			continue
		}
		start, okStart := in.natural(c.Start)
		end, okEnd := in.natural(c.End)
		step, okStep := in.constant(c.Step)
		length := in.current(end.plus(-1, start))
		if !okStart || !okEnd || !okStep || step <= 0 || length.uses() != 0 || length.offset <= 0 || !in.fits(end.plus(1, linear{offset: step - 1}), c.Value.Type) {
			break
		}
		d = in.add(ceilDiv(length.offset, step), false)
		in.forms[c.Value] = new(start.plus(step, unit(d)))
		return d, c.Value, c.Value.Type == core.I32 || c.Value.Type == core.I64
	}
	return 0, nil, false
}
