package shader

import (
	"cmp"
	"slices"

	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/lazy"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value"
)

// Buffers that a shader reaches through an address in its push constants or in a uniform block.

// inPush is the holder of an address that lies in the push constants.
const inPush = -1

// addressPlace is where an address lies. Its holder is a position among the buffers, or inPush.
type addressPlace struct {
	holder int
	offset int64
}

// typedLength is how the value of a buffer with no type starts.
var typedLength = lazy.Regexp(`^\d+x\w+:`)

// isReference reports whether a field is the address of a buffer. HLSL has no pointers, so there it is an integer that a flag gives a buffer.
func (d *describer) isReference(holder *group, f spv.Field) bool {
	isGivenBuffer := func(name string) bool { return typedLength().MatchString(d.Given[name]) }
	return len(f.Dims) == 0 && (f.Pointee != 0 || f.Bits == 64 && !f.Float &&
		slices.Contains(d.Module.Capabilities, "PhysicalStorageBufferAddresses") && slices.ContainsFunc(naming{holder, f.Path}.pathNames(), isGivenBuffer))
}

// addReference adds the buffer that a field of a group points to. A type with no runtime array is the element of one.
func (d *describer) addReference(in *group, pointer spv.Field, holder int) (err error) {
	g := &group{number: -1, title: "a buffer reference", names: naming{in, pointer.Path}.pathNames(), id: len(d.naming), unused: in.unused}
	// A reference can be cast to another, so that it is declared read-only promises nothing.
	b := buffer{address: addressPlace{holder, pointer.Offset}, Buffer: Buffer{Addressed: true, Reads: true, Writes: true}}
	if pointer.Pointee == 0 {
		if b.param, err = d.add(g, spv.Field{}, &entry.Param{Type: value.Pointer("pointer")}, true, true); !g.unused {
			d.buffers = append(d.buffers, &b)
		}
		return err
	}
	if g.fields, err = d.Module.Fields(pointer.Pointee); err != nil {
		return err
	}
	single := !slices.ContainsFunc(g.fields, spv.Field.Open)
	if single {
		var size, align int64 = 0, 1
		for _, f := range g.fields {
			size, align = max(size, f.End(0)), max(align, int64(f.Bits/8))
		}
		g.fields = asArray(g.fields, max(cmp.Or(pointer.PointeeStride, (size+align-1)/align*align), size))
	}
	b.Reads = d.Module.Definition(pointer.Pointee).Op != spv.OpTypeStruct || !d.isDecorated(pointer.Pointee, spv.DecorationNonReadable)
	block, err := d.addBuffer(g, b)
	if err == nil && single && !d.isSteppedOver(pointer.Pointee) {
		block.DefaultLength = 1
	}
	return err
}

// isSteppedOver reports whether the binary indexes a physical pointer to a type.
func (d *describer) isSteppedOver(pointee uint32) bool {
	return slices.ContainsFunc(d.Module.Instructions, func(inst *spv.Instruction) bool {
		if inst.Op != spv.OpPtrAccessChain {
			return false
		}
		base := d.Module.TypeOf(inst.Words[0])
		return base.Op == spv.OpTypePointer && base.Words[0] == spv.StorageClassPhysicalStorageBuffer && base.Words[1] == pointee
	})
}
