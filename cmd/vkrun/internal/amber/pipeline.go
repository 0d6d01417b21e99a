package amber

import (
	"context"
	"fmt"
	"slices"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/foreign"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/tools"
)

// A built pipeline is one that the device has compiled.
type built struct {
	device.Pipeline
	// descriptors are those that the entry point uses, in the order of a dispatch's bindings.
	descriptors []descriptor
}

type descriptor struct {
	region
	pos     diag.Pos
	uniform bool
}

// binary returns the pipeline's shader, optimized and specialized.
func (r *runner) binary(ctx context.Context, p *pipeline) (*foreign.Binary, error) {
	s := p.shader
	data, known := r.binaries[s]
	var err error
	if !known {
		if data, err = s.compile(ctx, r.script.environments()); err != nil {
			return nil, err
		}
		r.binaries[s] = data
	}
	if len(p.passes) > 0 {
		data, err = tools.OptimizeSPIRV(ctx, s.name.text, data, p.passes)
	}
	if err == nil && len(p.constants) > 0 {
		data, err = spv.Specialize(data, p.constants)
	}
	var binary *foreign.Binary
	if err == nil {
		binary, err = foreign.Read(s.name.text, data)
	}
	if err != nil {
		return nil, placed(err, p.name.pos)
	}
	return binary, nil
}

func (r *runner) build(ctx context.Context, p *pipeline, binary *foreign.Binary) (*built, error) {
	i := slices.IndexFunc(binary.EntryPoints, func(e spv.EntryPoint) bool { return e.Name == p.entry.text })
	if i < 0 {
		return nil, diag.Errorf(p.entry.pos, diag.Input, "%s has no compute entry point %s", binary.Name, p.entry).
			Hint("the first that it has is %q", binary.EntryPoints[0].Name)
	}
	entry := &binary.EntryPoints[i]
	if err := binary.CheckSupport(entry, entry.Block, r.target); err != nil {
		return nil, unsupported(p.shader.name.pos, "%s", diag.From(err, diag.Device).Message)
	}
	if len(entry.MatrixLayouts) > 0 && !r.info.Simulated {
		return nil, unsupported(p.shader.name.pos, "%s relies on one device's matrix layouts, which a script cannot ask for", binary.Name)
	}
	size, err := r.subgroupSize(p.subgroups, binary.UsesSubgroups())
	if err != nil {
		return nil, err
	}
	code := &device.Code{
		Words: binary.Words, Name: binary.Name, Uniform: map[abi.Slot]bool{}, VaryingSubgroups: p.subgroups.varying && size == 0,
		Kernel: &abi.Kernel{Entry: entry.Name, Block: entry.Block, SubgroupSize: size, FullSubgroups: p.subgroups.full},
		Source: func(name string) *diag.File {
			if file := p.shader.file; file != nil && file.Name == name {
				return file
			}
			return nil
		},
	}
	if entry.Push != nil {
		if p.push == nil || len(p.push.data) == 0 {
			return nil, diag.Errorf(p.name.pos, diag.Input, "%s uses push constants, and the script gives it none", binary.Name)
		}
		code.Kernel.PushBytes = int(roundUp(entry.Push.Bytes, 4))
	}
	b := &built{}
	if b.descriptors, err = p.describe(entry, code); err != nil {
		return nil, err
	}
	if b.Pipeline, err = r.device.NewPipeline(ctx, code); err != nil {
		return nil, r.deviceError(err, p.name.pos)
	}
	return b, nil
}

// describe enters the bindings that an entry point uses into its code. A driver may crash on one that is missing or of the wrong kind.
func (p *pipeline) describe(entry *spv.EntryPoint, code *device.Code) (descriptors []descriptor, err error) {
	kinds := map[bool]string{false: "storage", true: "uniform"}
	for _, used := range entry.Bindings {
		slot := abi.Slot{Set: used.Set, Binding: used.Binding}
		place := fmt.Sprintf("set %d, binding %d", slot.Set, slot.Binding)
		b, bound := p.bindings[slot]
		switch _, entered := code.Uniform[slot]; {
		case !bound:
			return nil, diag.Errorf(p.name.pos, diag.Input, "%s uses %s, and no buffer is bound there", code.Name, place)
		case b.uniform != used.Uniform:
			return nil, diag.Errorf(b.pos, diag.Input, "this binds a %s buffer, and %s has a %s buffer at %s", kinds[b.uniform], code.Name, kinds[used.Uniform], place)
		case len(b.regions) < used.Count:
			return nil, diag.Errorf(b.pos, diag.Input, "%s has an array of %d buffers at %s, and this binds %d", code.Name, used.Count, place, len(b.regions))
		case entered:
			continue
		}
		code.Uniform[slot] = b.uniform
		for _, region := range b.regions {
			code.Kernel.Args = append(code.Kernel.Args, abi.Arg{Name: region.buffer.name, Buffer: &abi.Buffer{Slot: slot, ElementBits: 8, Access: abi.ReadWrite}})
			descriptors = append(descriptors, descriptor{region, b.pos, b.uniform})
		}
	}
	return descriptors, nil
}

// bind returns the part of a device's buffer that a descriptor stands for.
func (r *runner) bind(d descriptor) (device.Binding, error) {
	bytes, name := int64(len(d.buffer.data)), d.buffer.name
	if d.offset+max(d.size, 1) > bytes {
		return device.Binding{}, diag.Errorf(d.pos, diag.Input, "this binds up to byte %d of %s, which has %d", d.offset+max(d.size, 1), name, bytes)
	}
	most, align := r.info.BindingBytes, r.info.BindingAlign
	if d.uniform {
		most, align = r.info.UniformBytes, r.info.UniformAlign
	}
	b := device.Binding{Offset: d.offset, Size: d.size, Name: name}
	if b.Size == 0 {
		b.Size = bytes - d.offset
	}
	switch {
	case align > 0 && b.Offset%align != 0:
		return b, unsupported(d.pos, "it binds %s at offset %d, and %s takes multiples of %d", name, b.Offset, r.info.Name, align)
	case most > 0 && b.Size > most:
		return b, unsupported(d.pos, "it binds %d bytes of %s, and %s takes up to %d", b.Size, name, r.info.Name, most)
	}
	var err error
	if b.Buffer, err = r.onDevice(d.buffer); err != nil {
		return b, r.deviceError(err, d.pos)
	}
	return b, nil
}
