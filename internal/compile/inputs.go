package compile

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/lower"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/target"
)

// lowerKernel makes the unit's core IR, and tells it what is known of the launch.
func lowerKernel(u *unit) error {
	var note *diag.Diagnostic
	var err error
	if u.block, note, err = Block(u.source, u.opts.Block, diag.Flag("--block")); err != nil {
		return err
	}
	if note != nil {
		u.notes = append(u.notes, note)
	}
	subgroupSize, err := SubgroupSize(u.source, u.opts.SubgroupSize)
	if err != nil {
		return err
	}
	hasBase, addresses := make([]bool, len(u.source.Params())), make([]int64, len(u.source.Params()))
	for i := range hasBase {
		hasBase[i], addresses[i] = u.opts.facts(i).HasBase, u.opts.facts(i).Address
	}
	sharedBytes, isGuess := u.dynamicSharedBytes()
	lowered, err := lower.Kernel(u.source, lower.Options{
		Block: u.block, IndexBits: u.indexBits, SubgroupSize: subgroupSize,
		DynamicSharedBytes: sharedBytes, HasBase: hasBase, Addresses: addresses, SizeBounds: u.opts.SizeBounds, Plain: u.opts.Plain != nil,
	})
	if err != nil {
		return err
	}
	u.kernel, u.formats, u.openSizes = lowered.Kernel, lowered.Formats, lowered.OpenSizes
	u.kernel.Grid = u.opts.Grid
	if isGuess {
		u.warnOfSharedGuess(sharedBytes)
	}
	u.elementBits = map[*core.Memory]int{}
	for _, m := range u.kernel.Memories {
		if m.Space == core.Buffer {
			u.elementBits[m] = int(m.Elem.Bits)
			m.Aliased = u.opts.facts(m.Arg).AliasGroup != 0
		}
	}
	for _, p := range u.kernel.Params {
		if p.Type.IsInt() {
			p.Multiple = max(p.Multiple, uint64(u.opts.facts(p.Arg).divisor(p)))
		}
	}
	return nil
}

// dynamicSharedBytes returns the given size, or else the largest constant one at the kernel's launch sites.
// It is a guess if there is no site, if one computes its size, or if none has a size at all.
func (u *unit) dynamicSharedBytes() (_ int, isGuess bool) {
	if u.opts.DynamicSharedBytes != 0 || u.opts.SharedBytesGiven {
		return u.opts.DynamicSharedBytes, false
	}
	var bytes int64
	var sized, computed bool
	for _, launch := range launchSites(u.source) {
		if size := launch.Launch().SharedBytes; size != nil {
			n, isConstant := size.ConstantInt()
			bytes, sized, computed = max(bytes, n), true, computed || !isConstant
		}
	}
	return int(bytes), !sized || computed
}

// warnOfSharedGuess warns if the kernel accesses dynamic shared memory, whose size has been guessed.
func (u *unit) warnOfSharedGuess(bytes int) {
	for _, m := range u.kernel.Memories {
		if m.Dynamic && u.kernel.Body.Contains(func(op *core.Op) bool { return op.Mem == m }) {
			u.notes = append(u.notes, diag.Errorf(m.Pos, diag.Warning,
				"the size of this dynamic shared memory is not known, so the binary has room for %d bytes, and an access past them may corrupt other memory", bytes).
				Hint("give its size in bytes with %s", diag.Flag("--shared-memory")))
		}
	}
}

func (opts *Options) facts(arg int) ArgFacts {
	if arg < 0 || arg >= len(opts.Args) {
		return ArgFacts{}
	}
	return opts.Args[arg]
}

// divisor returns the power of two that divides a parameter, or 0.
func (f ArgFacts) divisor(p *core.Param) int {
	switch {
	case p.Source == core.Scalar && p.Dim == 0:
		return f.ValueDivisor
	case p.Source == core.Base:
		return f.BaseDivisor
	case p.Source == core.Offset:
		return f.OffsetDivisor
	case p.Source == core.Size && p.Dim < len(f.SizeDivisors):
		return f.SizeDivisors[p.Dim]
	case p.Source == core.Stride && p.Dim < len(f.StrideDivisors):
		return f.StrideDivisors[p.Dim]
	}
	return 0
}

// of returns the value of an integer parameter, if that is known.
func (e Exact) of(p *core.Param) (n int64, known bool) {
	switch {
	case p.Source == core.Scalar && p.Dim == 0:
		return p.Type.Signed(uint64(e.Value)), e.Known
	case p.Source == core.Base:
		return e.Base, e.Known
	case p.Source == core.Offset:
		return e.Offset, e.Known
	case p.Source == core.Size && p.Dim < len(e.Sizes):
		return e.Sizes[p.Dim], e.Known
	case p.Source == core.Stride && p.Dim < len(e.Strides):
		return e.Strides[p.Dim], e.Known
	}
	return 0, false
}

// maxInlineConstant is the size in bytes of the largest constant that a binary
// holds. Drivers compile long ones slowly, and may copy them for each invocation.
const maxInlineConstant = 16 << 10

// bindTables turns the constants that a binary cannot hold into buffers that the host provides.
func bindTables(u *unit) error {
	u.tables = map[*core.Memory]bool{}
	for _, m := range u.kernel.Memories {
		crashes := m.Elem.Bits == 64 && u.workarounds.Has(workaround.BindWideTables)
		if m.Space == core.Constant && (m.Bytes > maxInlineConstant || u.target.Lacks.ProgramGlobals || crashes) {
			m.Space, m.Arg = core.Buffer, -1
			u.tables[m], u.elementBits[m] = true, int(m.Elem.Bits)
		}
	}
	return nil
}

// splitGrid makes a kernel take the first workgroup's id, and the size of the
// whole grid if it asks for that, as parameters.
func splitGrid(u *unit) error {
	if !u.opts.SplitGrid || u.target.Flavor != target.Vulkan {
		return nil
	}
	k := u.kernel
	addAxes := func(name string, source core.ParamSource) (first int) {
		for axis := range 3 {
			k.AddParam(&core.Param{Name: name + "_" + "xyz"[axis:axis+1], Type: core.I32, Source: source, Arg: -1, Dim: axis})
		}
		return len(k.Params) - 3
	}
	base, count := addAxes("base_workgroup", core.GridBase), -1
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		switch axis := int(op.Imm); {
		case op.Code == core.GroupID:
			return []*core.Value{b.Binary(core.Add, b.ID(core.GroupID, axis), b.Param(base+axis))}, true
		case op.Code != core.GroupCount:
			return nil, false
		case k.Grid[axis] != 0:
			return []*core.Value{b.Int(core.I32, k.Grid[axis])}, true
		default:
			if count < 0 {
				count = addAxes("grid", core.GridCount)
			}
			return []*core.Value{b.Param(count + axis)}, true
		}
	})
	return nil
}

// passedType returns the type in which a value reaches a kernel; I32 for a
// 64-bit value means two of them. Vulkan gets words only, so that push constants
// need no storage capability. OpenCL gets what C would pass, where it has that.
func passedType(value core.Type, t *target.Target) core.Type {
	switch {
	case value == core.F32:
		return value
	case t.Flavor == target.Vulkan:
	case value == core.F64 && t.Has(target.Float64), value == core.F16 && t.Has(target.Float16):
		return value
	case value.Bits <= 8 && t.Has(target.Int8):
		return core.I8
	case value.Bits <= 16 && t.Has(target.Int16):
		return core.I16
	case value.Bits > 32 && t.Has(target.Int64):
		return core.I64
	}
	return core.I32
}

// legalizeParameters gives every parameter its passedType.
func legalizeParameters(k *core.Kernel, t *target.Target) error {
	written, first := k.Params, make([]int, len(k.Params))
	k.Params = nil
	for i, p := range written {
		low := *p
		low.Type = passedType(p.Type, t)
		first[i] = k.AddParam(&low)
		if p.Type.Bits > low.Type.Bits {
			high := low
			high.High, high.Multiple = true, 0
			k.AddParam(&high)
		}
	}
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if op.Code != core.ReadParam {
			return nil, false
		}
		want, v := op.Result().Type, b.Param(first[op.Imm])
		if want.Bits > v.Type.Bits {
			whole := core.I64
			if want == core.F64 {
				whole = want
			}
			v = b.Emit(core.Join, whole, v, b.Param(first[op.Imm]+1))
		}
		if v.Type != want {
			v = b.Bitcast(b.Resize(v, core.Int(int(want.Bits)), false), want)
		}
		return []*core.Value{v}, true
	})
	return nil
}
