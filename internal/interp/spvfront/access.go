package spvfront

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value"
)

func init() {
	define(func(t *translator) { t.bound = t.load(t.args[0], t.resultType(), t.accessAt(1, machine.Load)) }, spv.OpLoad)
	define(func(t *translator) {
		t.store(t.args[0], t.argType(1), t.operandOf(t.args[1]), t.accessAt(2, machine.Store))
	}, spv.OpStore)
	define(func(t *translator) {
		y, a := t.pointeeOf(t.argType(0)), t.accessAt(2, machine.Store)
		t.storeTo(t.pointerOf(t.args[0]), y, t.loadFrom(t.pointerOf(t.args[1]), t.pointeeOf(t.argType(1)), access{coherent: true}), a)
	}, spv.OpCopyMemory)
	define(evalCopySized, spv.OpCopyMemorySized)
}

// access is an instruction's memory operands.
type access struct {
	// aligned is 0 if nothing is promised.
	aligned int64
	// coherent says that it takes part in the order between invocations, whatever its variable says.
	coherent bool
}

// accessAt returns the memory operands that start at a position, if there are any.
func (t *translator) accessAt(i int, kind machine.AccessKind) (a access) {
	if i >= len(t.args) {
		return a
	}
	mask := t.args[i]
	if mask&spv.MemoryAccessAligned != 0 {
		i++
		if a.aligned = int64(t.word(i)); a.aligned&(a.aligned-1) != 0 {
			t.malformed("the alignment %d is no power of two", a.aligned)
		}
	}
	// Under Vulkan's memory model, the access itself or else some barrier or atomic has to take the value through the caches.
	own, byOthers := uint32(spv.MemoryAccessMakePointerAvailable), t.modes.makesAvailable
	if kind == machine.Load {
		own, byOthers = spv.MemoryAccessMakePointerVisible, t.modes.makesVisible
	}
	byItself := mask&own != 0 && spansWorkgroups(t.scopeAt(i+1))
	a.coherent = mask&spv.MemoryAccessVolatile != 0 || mask&spv.MemoryAccessNonPrivatePointer != 0 && (byItself || byOthers)
	return a
}

// load returns what the pointer of an id points to, in a variable or in memory.
func (t *translator) load(id uint32, y *typ, a access) operand {
	p, promoted := t.fn.paths[id]
	if !promoted {
		return operand{regs: t.loadFrom(t.pointerOf(id), y, a)}
	}
	if o := t.held[p.variable]; o.pointer != nil && y.op == spv.OpTypePointer {
		return o
	}
	return operand{regs: slices.Clip(t.variableRegs(p.variable)[p.first:][:p.count])}
}

// store is the reverse of load.
func (t *translator) store(id uint32, y *typ, o operand, a access) {
	p, promoted := t.fn.paths[id]
	switch {
	case !promoted:
		t.storeTo(t.pointerOf(id), y, t.flat(o), a)
		return
	case o.pointer != nil && t.fn.variables[p.variable].op == spv.OpTypePointer:
	case len(t.flat(o)) != p.count:
		t.malformed("the value is not of its variable's type")
	default:
		regs := t.variableRegs(p.variable)
		copy(regs[p.first:], t.flat(o))
		o = operand{regs: regs}
	}
	t.rebind(t.held, p.variable, o)
}

// address returns where so many scalars of a type lie, at an offset from a pointer.
func (t *translator) address(p *pointer, offset int64, scalar *value.Type, count int, a access) machine.Address {
	if p.builtin != nil || p.descriptors != nil {
		t.malformed("%s cannot be accessed so", p.name)
	}
	if p.uniform != nil && !slices.ContainsFunc(t.inst.IDs(), t.isNonUniform) {
		t.PromiseUniform(p.uniform, "reaches different buffers of "+p.name+" within a subgroup, which needs nonuniformEXT or NonUniformResourceIndex around the index")
	}
	zero, size := t.Constant(0), int64(scalar.Size())
	at := machine.Address{Name: cmp.Or(p.name, "memory"), Elem: scalar, Scalars: int64(count), Ref: machine.Ref{Mem: p.mem, Base: p.base, Offset: zero}}
	if p.inStruct {
		at.Part = p.name
	}
	if slices.ContainsFunc(p.dims, func(d dim) bool { return d.stride%size != 0 }) {
		at.Ref.Base = t.byteOf(p)
	} else {
		for _, d := range p.dims {
			r := &at.Ref
			at.Indices, r.Strides = append(at.Indices, d.index), append(r.Strides, t.Constant(d.stride/size))
			r.Sizes, r.Lows, r.Highs = append(r.Sizes, d.count), append(r.Lows, zero), append(r.Highs, d.count)
		}
	}
	at.Ref.Base, at.Incoherent = t.plus(at.Ref.Base, t.Constant(offset)), p.incoherent && !a.coherent
	return at
}

// pieces returns the type in which a leaf is moved: its own, or a narrower one if it need not be aligned.
func (a access) pieces(l leaf) (scalar *value.Type, count int) {
	size := int64(l.scalar.Size())
	aligned := min(cmp.Or(a.aligned, size), size)
	if low := l.offset & -l.offset; low != 0 {
		aligned = min(aligned, low)
	}
	if aligned == size {
		return l.scalar, l.count
	}
	return value.Int(8*int(aligned), value.Signless), l.count * int(size/aligned)
}

// checkAlignment emits the check of an alignment beyond that of the scalars, which the machine checks.
func (t *translator) checkAlignment(p *pointer, y *typ, a access) {
	checked := int64(1)
	if y.scalar != nil {
		checked = int64(y.scalar.Size())
	}
	// glslang gives a member the alignment of its whole block, which need not hold there.
	if a.aligned <= checked || a.aligned > y.size || y.scalar == nil && !t.module.OpenCL {
		return
	}
	t.Promise([]reg{t.byteOf(p)}, func(n []int64) bool { return n[0]%a.aligned == 0 }, func(n []int64) string {
		return fmt.Sprintf("accesses byte %d of %s, which is not aligned to %d", n[0], p.name, a.aligned)
	})
}

func (t *translator) loadFrom(p *pointer, y *typ, a access) (regs []reg) {
	if p.builtin != nil {
		return t.loadBuiltin(p, y)
	}
	t.checkAlignment(p, y, a)
	t.leaves(y, p.place, func(l leaf) {
		scalar, count := a.pieces(l)
		loaded := t.knownContents(p, l.offset, scalar, count)
		if loaded == nil {
			loaded = t.Temps(count)
			t.Transfer(machine.Load, t.address(p, l.offset, scalar, count, a), loaded)
		}
		if scalar != l.scalar {
			loaded = t.Bitcast(loaded, scalar, l.scalar)
		}
		if l.isPointer {
			loaded = t.pointerAt(loaded[0])
		}
		regs = append(regs, loaded...)
	})
	if p.inMatrix && len(regs) == 1 {
		return []reg{t.MatrixExtract(machine.Matrix{Regs: regs}, t.Constant(0))}
	}
	return regs
}

// knownContents returns constants for scalars at a constant place in a memory that never changes, or else nil.
func (t *translator) knownContents(p *pointer, offset int64, scalar *value.Type, count int) []reg {
	data, size := t.constantData[p.mem], int64(scalar.Size())
	at, known := t.Known(p.base)
	for _, d := range p.dims {
		index, isKnown := t.Known(d.index)
		length, _ := t.Known(d.count)
		at, known = at+times(max(index, 0), d.stride), known && isKnown && index >= 0 && index < length
	}
	if at += offset; !known || at < 0 || at > int64(len(data))-int64(count)*size {
		return nil
	}
	return mapN(count, func(i int) reg { return t.fromBits(scalar, value.Load(data[at+int64(i)*size:], int(size))) })
}

func (t *translator) storeTo(p *pointer, y *typ, regs []reg, a access) {
	if len(regs) != t.size(y) {
		t.malformed("the value is not of the type that is pointed to")
	}
	if p.table {
		return
	}
	if p.inMatrix && len(regs) == 1 {
		regs = t.MatrixInsert(machine.Matrix{Elem: y.scalar, Regs: regs}, t.Constant(0), regs[0])
	}
	t.checkAlignment(p, y, a)
	t.leaves(y, p.place, func(l leaf) {
		part := t.stored(l, regs[:l.regs()])
		regs = regs[l.regs():]
		// clang stores a vector of three as one of four, whose last component is undefined.
		if l.count == 4 && t.module.OpenCL && t.undefined[part[3]] {
			l.count, part = 3, part[:3]
		}
		scalar, count := a.pieces(l)
		if scalar != l.scalar {
			part = t.Bitcast(part, l.scalar, scalar)
		}
		t.Transfer(machine.Store, t.address(p, l.offset, scalar, count, a), part)
	})
}

// evalCopySized is memcpy. Where the type of the bytes is known it leaves out the padding, which may
// be uninitialized, and moves floats as floats, which keeps their error bounds.
func evalCopySized(t *translator) {
	to, from, size, a := t.pointerOf(t.args[0]), t.pointerOf(t.args[1]), t.Resize(t.scalar(2), t.bitsOf(t.argType(2)), 64, false, 0), t.accessAt(3, machine.Store)
	n, known := t.Known(size)
	for _, y := range []*typ{to.uncast, from.uncast, t.pointeeOf(t.argType(0)), t.pointeeOf(t.argType(1))} {
		if known && y != nil && y.size == n && y.scalars <= maxPromoted && (y.elem == nil || y.elem.size > 1) {
			t.storeTo(to, y, t.loadFrom(from, y, a), a)
			return
		}
	}
	if known {
		t.checkAlignment(from, &typ{size: n}, a)
		t.checkAlignment(to, &typ{size: n}, a)
	}
	step := min(max(a.aligned, 1), 4)
	for !known && step > 1 || n%step != 0 {
		step /= 2
	}
	y := &typ{op: spv.OpTypeInt}
	y.setScalar(value.Int(8*int(step), value.Signless))
	t.For(machine.Range{From: t.Constant(0), To: size, By: t.Constant(step), Bits: 64, Unsigned: true}, nil, func(at reg) {
		t.storeTo(t.advanced(to, at, 1), y, t.loadFrom(t.advanced(from, at, 1), y, access{}), access{})
	})
}
