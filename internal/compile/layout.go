package compile

import (
	"cmp"
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/spirv"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/target"
)

// layout decides where each input of a legal kernel goes.
type layout struct {
	*unit
	entry spirv.Entry
	abi   abi.Kernel
	// buffers has the memory of each buffer argument.
	buffers map[int]*core.Memory
	// next is the next free binding of set 0, or the next parameter position.
	next int
}

// assignABI returns the places of a kernel's inputs, for the emitter and for the host.
func assignABI(u *unit) (spirv.Entry, abi.Kernel, error) {
	k := u.kernel
	l := &layout{
		unit:    u,
		entry:   spirv.Entry{Kernel: k, Slots: map[*core.Memory]abi.Slot{}, Places: make([]spirv.Place, len(k.Params)), PairHalves: u.pairHalves},
		abi:     abi.Kernel{Entry: k.Name, Block: k.Block, IndexBits: u.indexBits, Args: []abi.Arg{}, SubgroupSize: k.SubgroupSize},
		buffers: map[int]*core.Memory{},
	}
	l.entry.MatrixLayouts, l.abi.MatrixLayouts = u.matrixLayouts, u.matrixLayouts
	if u.opts.Args == nil { // the binary is for another host
		l.entry.WrittenGrid, l.abi.WrittenGrid = u.opts.Grid, u.opts.Grid
		if k.PerGroup != 0 {
			l.entry.WrittenBlock = u.block
		}
	}
	for _, m := range k.Memories {
		if m.Space == core.Buffer && m.Arg >= 0 {
			l.buffers[m.Arg] = m
		}
	}
	if u.target.Flavor == target.OpenCL {
		l.placeOpenCL()
	} else if err := l.placeVulkan(); err != nil {
		return l.entry, l.abi, err
	}
	if err := checkFormatLimits(u, l.next); err != nil {
		return l.entry, l.abi, err
	}
	largest := l.describe()
	if d := checkLimits(u.source, &l.abi, u.target, largest); d != nil {
		return l.entry, l.abi, d
	}
	return l.entry, l.abi, nil
}

func (l *layout) nextSlot() abi.Slot {
	l.next++
	return abi.Slot{Binding: l.next - 1}
}

// placeOwnBuffers gives slots to the buffers that are no arguments.
func (l *layout) placeOwnBuffers() {
	for _, m := range l.kernel.Memories {
		if m.Space == core.Log || m.Space == core.Buffer && m.Arg < 0 {
			l.entry.Slots[m] = l.nextSlot()
		}
	}
}

// placeOpenCL orders the function's parameters as C would have them: the
// arguments, then what is implicit in them, and dynamic shared memory last.
func (l *layout) placeOpenCL() {
	fields := l.fields()
	place := func(f field) { l.addField(f, l.nextSlot().Binding, nil) }
	slices.SortStableFunc(fields, func(a, b field) int { return cmp.Compare(a.rank(), b.rank()) })
	for arg := range l.source.Params() {
		if m := l.buffers[arg]; m != nil {
			l.entry.Slots[m] = l.nextSlot()
		}
		for ; len(fields) > 0 && fields[0].rank() == arg; fields = fields[1:] {
			place(fields[0])
		}
	}
	for _, f := range fields {
		place(f)
	}
	l.placeOwnBuffers()
	for _, m := range l.kernel.Memories {
		if m.Dynamic {
			l.entry.Slots[m] = l.nextSlot()
			l.abi.DynamicShared = &abi.DynamicShared{Param: l.entry.Slots[m].Binding, Bytes: int(m.Bytes)}
		}
	}
}

func (l *layout) placeVulkan() error {
	slots, err := l.argumentSlots()
	if err != nil {
		return err
	}
	for arg, m := range l.buffers {
		l.entry.Slots[m] = *slots[arg]
	}
	l.placeOwnBuffers()

	// The base workgroup changes between the parts of a dispatch, so it must not spill.
	fields := l.fields()
	if i := slices.IndexFunc(fields, func(f field) bool { return f.Kind == abi.BaseWorkgroup }); i >= 0 {
		fields = slices.Concat(fields[i:], fields[:i])
	}
	used := map[*abi.Slot]int{}
	for _, f := range fields {
		var buffer *abi.Slot
		switch {
		case f.Kind == abi.Scalar && slots[f.Arg] != nil:
			buffer, f.Slot = slots[f.Arg], slots[f.Arg]
		case alignUp(used[nil], f.Bytes)+f.Bytes > cmp.Or(l.target.Limits.PushBytes, target.GuaranteedPushBytes):
			if l.abi.Spill == nil {
				l.abi.Spill = &abi.Spill{Slot: l.nextSlot()}
			}
			buffer, f.Spilled = &l.abi.Spill.Slot, true
		}
		offset := alignUp(used[buffer], f.Bytes)
		used[buffer] = offset + f.Bytes
		l.addField(f, offset, buffer)
	}
	if l.abi.PushBytes = used[nil]; l.abi.Spill != nil {
		l.abi.Spill.Bytes = used[&l.abi.Spill.Slot]
	}
	return nil
}

func alignUp(n, alignment int) int { return (n + alignment - 1) / alignment * alignment }

// argumentSlots returns the descriptor of each argument that has one, and moves
// next past them.
func (l *layout) argumentSlots() ([]*abi.Slot, error) {
	args := l.source.Params()
	slots, owners := make([]*abi.Slot, len(args)), map[abi.Slot]int{}
	l.next = len(args)
	for i, arg := range args {
		pos := cmp.Or(arg.Pos, l.source.Pos)
		if attr := l.source.ArgAttrs(i).Get("spirv.interface_var_abi"); attr != nil {
			slot, ok := DeclaredSlot(attr)
			if !ok {
				return nil, diag.Errorf(pos, diag.Input, "malformed %s", attr).
					Hint("write #spirv.interface_var_abi<(set, binding)> with numbers from 0 to %d", maxBinding)
			}
			slots[i] = &slot
		} else if l.buffers[i] != nil {
			slots[i] = &abi.Slot{Binding: i}
		} else {
			continue
		}
		slot := *slots[i]
		if other, taken := owners[slot]; taken {
			return nil, diag.Errorf(pos, diag.Input, "arguments %d and %d of @%s are both at set %d, binding %d",
				other, i, l.source.SymName(), slot.Set, slot.Binding).Hint("give each its own spirv.interface_var_abi")
		}
		if owners[slot] = i; slot.Set == 0 {
			l.next = max(l.next, slot.Binding+1)
		}
	}
	return slots, nil
}

// maxBinding bounds the set and the binding in a spirv.interface_var_abi.
const maxBinding = 65535

// DeclaredSlot reads a #spirv.interface_var_abi attribute.
func DeclaredSlot(attr mlir.Attr) (slot abi.Slot, ok bool) {
	declared, ok := attr.(*mlir.DialectAttr)
	if !ok || len(declared.Params) == 0 {
		return slot, false
	}
	pair, ok := mlir.Ints(declared.Params[0].Value)
	if !ok || len(pair) != 2 || slices.Min(pair) < 0 || slices.Max(pair) > maxBinding {
		return slot, false
	}
	return abi.Slot{Set: int(pair[0]), Binding: int(pair[1])}, true
}

// field is an abi.Field that has no place yet, with the one or two Params behind it.
type field struct {
	abi.Field
	params []int
}

// rank orders scalars by their argument, ahead of all else.
func (f field) rank() int {
	if f.Kind == abi.Scalar {
		return f.Arg
	}
	return math.MaxInt
}

var fieldKinds = map[core.ParamSource]abi.FieldKind{
	core.Scalar: abi.Scalar, core.Size: abi.Size, core.Stride: abi.Stride, core.Offset: abi.Offset,
	core.Base: abi.Base, core.GridBase: abi.BaseWorkgroup, core.GridCount: abi.Grid,
}

func (l *layout) fields() []field {
	var fields []field
	for i, p := range l.kernel.Params {
		if !p.High {
			fields = append(fields, field{Field: abi.Field{Kind: fieldKinds[p.Source], Arg: p.Arg, Index: p.Dim}})
		}
		f := &fields[len(fields)-1]
		f.params = append(f.params, i)
		f.Bytes += int(p.Type.Bits) / 8
	}
	return fields
}

func (l *layout) addField(f field, offset int, buffer *abi.Slot) {
	f.Offset = offset
	l.abi.Fields = append(l.abi.Fields, f.Field)
	for word, param := range f.params {
		l.entry.Places[param] = spirv.Place{Offset: offset + 4*word, Buffer: buffer}
	}
}

// describe fills in the rest of the ABI. It returns where the largest workgroup memory is declared.
func (l *layout) describe() (largest diag.Pos) {
	k := l.kernel
	reads, writes := map[*core.Memory]bool{}, map[*core.Memory]bool{}
	k.Body.Walk(func(op *core.Op) {
		if op.Mem != nil {
			reads[op.Mem] = reads[op.Mem] || op.Code.Reads()
			writes[op.Mem] = writes[op.Mem] || op.Code.Writes()
		}
	})
	buffer := func(m *core.Memory) abi.Buffer {
		return abi.Buffer{Slot: l.entry.Slots[m], ElementBits: l.elementBits[m], Access: abi.AccessOf(reads[m], writes[m])}
	}
	for i, v := range l.source.Params() {
		arg := abi.Arg{Name: v.Name, Type: v.Type.String()}
		if m := l.buffers[i]; m != nil {
			arg.Buffer = new(buffer(m))
		}
		l.abi.Args = append(l.abi.Args, arg)
	}
	var largestBytes int64
	for _, m := range k.Memories {
		switch {
		case m.Space == core.Log:
			l.abi.Log = &abi.Log{Slot: l.entry.Slots[m], Formats: l.formats}
		case m.Space == core.Buffer && m.Arg < 0:
			l.abi.Globals = append(l.abi.Globals, abi.Global{
				Name: m.Name, Buffer: buffer(m), Bytes: int(m.Bytes), Constant: l.tables[m], Init: m.Init,
			})
		case m.Space == core.Workgroup && (reads[m] || writes[m]):
			l.abi.SharedBytes += int(min(m.Bytes, math.MaxInt32))
			if m.Bytes > largestBytes {
				largest, largestBytes = m.Pos, m.Bytes
			}
		}
	}
	l.abi.FullSubgroups = k.FullSubgroups || k.SubgroupSize != 0 && k.Block[0]%k.SubgroupSize == 0
	l.abi.Reshape = l.reshapeOf()
	return cmp.Or(largest, l.source.Pos)
}
