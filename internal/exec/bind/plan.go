// Package bind carries a launch out on a device: it lays the arguments out as
// a kernel's ABI says, moves them there and back, and reads the kernel's log.
package bind

import (
	"cmp"
	"math"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/mlirfront"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlirvalue"
	"github.com/vkrun/vkrun/internal/shader"
	"github.com/vkrun/vkrun/internal/value"
)

// Launch is a launch as written, and the code that is to carry it out.
type Launch struct {
	mlirfront.Launch
	Code *device.Code
	// Views has the memory of each global that the kernel can change, by name.
	Views map[string]*value.View
	// Resident holds the buffers that are on the device already and stay there.
	// They have no host data.
	Resident map[*value.Buffer]Resident
}

// Resident is memory that lives on the device: the range of a buffer that a launch binds.
type Resident struct {
	Buffer device.Buffer
	// Offset is a multiple of ResidentAlign.
	Offset, Bytes int64
	// Ends has, by the ByteShift of a view, where the binding for it may end, so that robust access stops an overrun there.
	Ends map[int64]int64
}

// ResidentAlign returns what divides the offset of a Resident. The ABI promises 16 bytes. OpenCL leaves
// it undefined to write through sub-buffers that overlap, so there a range starts where its buffer does.
func ResidentAlign(info device.Info) int64 {
	if info.API == device.OpenCL {
		return math.MaxInt64
	}
	return max(info.BindingAlign, 16)
}

// end returns where in the buffer the binding for a view ends, which is at a whole word.
func (r Resident) end(shift int64) int64 { return (r.Offset + cmp.Or(r.Ends[shift], r.Bytes) + 3) &^ 3 }

// Memory is one buffer of a launch. Arguments that alias share one.
type Memory struct {
	Host *value.Buffer
	// Bytes is its size on the device.
	Bytes int64
	// Reads and Writes say what the code may do with it.
	Reads, Writes bool

	codec    codec
	resident *Resident
	internal bool // made here, to pass scalars or addresses, or to take the log
}

// Plan is a launch that has been laid out for one device.
type Plan struct {
	Code     *device.Code
	Memories []*Memory
	// Checks are for a simulated device. With Discard, a run brings nothing back from it.
	Checks  device.Checks
	Discard bool

	launch   Launch
	info     device.Info
	grid     [3]int64
	bindings map[abi.Slot]binding
	fields   []uint64
	log      *Memory
	// call is that of a shader, which has no launch, bindings or fields.
	call *shader.Call
}

type binding struct {
	memory int
	offset int64
	// shift is the ByteShift of its view.
	shift int64
}

// NewPlan checks that a launch fits the code and the device, and lays it out.
func NewPlan(l Launch, info device.Info) (*Plan, error) {
	k := l.Code.Kernel
	p := &Plan{Code: l.Code, launch: l, info: info, bindings: map[abi.Slot]binding{}}
	p.grid = k.Dispatch([3]int64{int64(l.Grid[0]), int64(l.Grid[1]), int64(l.Grid[2])})
	if _, splits := k.BaseWorkgroupOffset(); !splits && !Fits(p.grid, info) {
		return nil, p.gridTooLarge(l.Kernel.Pos)
	}
	for i, arg := range k.Args {
		if err := p.addArgument(i, arg.Buffer); err != nil {
			return nil, err
		}
	}
	for _, global := range k.Globals {
		if global.Constant {
			contents := make([]byte, (global.Bytes+3)&^3)
			copy(contents, global.Init)
			p.addInternal(global.Slot, contents)
			continue
		}
		view := l.Views[global.Name]
		if view == nil {
			return nil, diag.Errorf(l.Kernel.Pos, diag.Internal, "the code uses a global @%s that the kernel does not", global.Name)
		}
		if err := p.addView(l.Kernel.Pos, view, &global.Buffer, 0); err != nil {
			return nil, err
		}
	}
	p.addFields()
	if k.Log != nil {
		p.addLog(k.Log)
	}
	return p, p.checkSizes()
}

func (p *Plan) gridTooLarge(pos diag.Pos) error {
	return diag.Errorf(pos, diag.Device, "the grid %s is larger than the device's limit of %s, and this binary cannot be run in parts",
		value.FormatShape(p.grid[:]), value.FormatShape(p.info.Grid[:]))
}

// Fits reports whether a device takes a grid in one dispatch.
func Fits(grid [3]int64, info device.Info) bool {
	return grid[0] <= info.Grid[0] && grid[1] <= info.Grid[1] && grid[2] <= info.Grid[2]
}

func (p *Plan) addArgument(i int, buffer *abi.Buffer) error {
	if buffer == nil {
		return nil
	}
	arg, param := p.launch.Args[i], p.launch.Kernel.Params()[i]
	if param.Type.Kind == mlir.KindPointer {
		if size := int64(max(buffer.ElementBits/8, 1)); arg.View.ByteShift%size != 0 {
			return diag.Errorf(param.Pos, diag.Input, "this pointer is not aligned for the scalars of %d bytes that the kernel accesses through it", size)
		}
		// The host's bytes are passed as they are, whatever the kernel reads them as.
		raw := *arg.View
		raw.Elem = value.I8
		return p.addView(param.Pos, &raw, &abi.Buffer{Slot: buffer.Slot, ElementBits: 8, Access: buffer.Access}, p.bindingOffset(i))
	}
	return p.addView(param.Pos, arg.View, buffer, p.bindingOffset(i))
}

// bindingOffset is where argument i's binding starts in its buffer. It is zero
// unless the data starts later and the code has no field to say so.
func (p *Plan) bindingOffset(i int) int64 {
	for _, field := range p.Code.Kernel.Fields {
		if field.Kind == abi.Base && field.Arg == i {
			return 0
		}
	}
	return p.launch.Args[i].View.ByteShift
}

func (p *Plan) addInternal(slot abi.Slot, data []byte) *Memory {
	m := &Memory{Host: &value.Buffer{Data: data}, Bytes: int64(len(data)), Reads: true, internal: true}
	p.bindings[slot] = binding{memory: len(p.Memories)}
	p.Memories = append(p.Memories, m)
	return m
}

func (p *Plan) addView(pos diag.Pos, view *value.View, buffer *abi.Buffer, offset int64) error {
	c := newCodec(view.Elem, buffer.ElementBits)
	index := p.memoryOf(view.Buffer, c)
	m := p.Memories[index]
	scalar, _ := view.Elem.Leaf()
	switch {
	case m.codec != c:
		return diag.Errorf(pos, diag.Input, "%s is passed as %s and as another type, and the two have different layouts on the device",
			view.Buffer.Name, view.Elem).Hint("give each a buffer of its own")
	case m.resident != nil && !c.isRaw():
		return diag.Errorf(pos, diag.Input, "a buffer that stays on the device cannot hold %s, which has another width there", view.Elem).
			Hint("pass a slice, or use i32 or i64")
	case view.ByteShift%int64(scalar.Size()) != 0:
		return diag.Errorf(pos, diag.Input, "this view starts at byte %d of %s, which is not aligned for %s", view.ByteShift, view.Buffer.Name, scalar)
	case c.deviceBytes(offset)%max(p.info.BindingAlign, 1) != 0:
		return diag.Errorf(pos, diag.Device, "this view starts at byte %d of %s, and the device binds buffers at multiples of %d",
			offset, view.Buffer.Name, p.info.BindingAlign)
	}
	if err := CheckWidth(pos, view, buffer.ElementBits); err != nil {
		return err
	}
	m.Reads = m.Reads || buffer.Access == abi.Read || buffer.Access == abi.ReadWrite
	m.Writes = m.Writes || buffer.Access.Writes()
	p.bindings[buffer.Slot] = binding{index, c.deviceBytes(offset), view.ByteShift}
	return nil
}

func (p *Plan) memoryOf(host *value.Buffer, c codec) int {
	for i, m := range p.Memories {
		if m.Host == host {
			return i
		}
	}
	m := &Memory{Host: host, Bytes: c.deviceBytes(int64(len(host.Data))), codec: c}
	if resident, ok := p.launch.Resident[host]; ok {
		m.resident, m.Bytes = &resident, resident.Bytes
	}
	p.Memories = append(p.Memories, m)
	return len(p.Memories) - 1
}

func (p *Plan) addFields() {
	k := p.Code.Kernel
	var spill []byte
	if k.Spill != nil {
		spill = p.addInternal(k.Spill.Slot, make([]byte, k.Spill.Bytes)).Host.Data
	}
	for _, field := range k.Fields {
		word := p.fieldValue(field)
		p.fields = append(p.fields, word)
		if field.Spilled {
			field.Put(spill, word)
		} else if field.Slot != nil {
			field.Put(p.blockAt(*field.Slot, field.Offset+field.Bytes), word)
		}
	}
}

// blockAt returns the buffer of fields at a slot, grown to at least so many bytes.
func (p *Plan) blockAt(slot abi.Slot, bytes int) []byte {
	if _, bound := p.bindings[slot]; !bound {
		p.addInternal(slot, nil)
	}
	m := p.Memories[p.bindings[slot].memory]
	m.Host.Data = append(m.Host.Data, make([]byte, max(bytes-len(m.Host.Data), 0))...)
	m.Bytes = int64(len(m.Host.Data))
	return m.Host.Data
}

func (p *Plan) fieldValue(f abi.Field) uint64 {
	switch f.Kind {
	case abi.BaseWorkgroup:
		return 0
	case abi.Grid:
		return uint64(p.grid[f.Index])
	}
	arg := p.launch.Args[f.Arg]
	switch f.Kind {
	case abi.Size:
		return uint64(arg.View.Sizes[f.Index])
	case abi.Stride:
		return uint64(arg.View.Strides[f.Index])
	case abi.Offset:
		return uint64(arg.View.Offset)
	case abi.Base:
		return uint64(Base(arg))
	}
	scalar, _ := mlirvalue.Type(p.launch.Kernel.Params()[f.Arg].Type).Leaf()
	return value.ZeroExtend(arg.Bits[f.Index], scalar.Width())
}

// Base returns the scalar of its buffer at which an argument's data starts, or for a pointer the byte.
func Base(arg value.Value) int64 {
	v := arg.View
	if arg.Type.Kind == value.KindPointer {
		return v.ByteShift
	}
	scalar, _ := v.Elem.Leaf()
	return v.ByteShift / int64(scalar.Size())
}

func (p *Plan) checkSizes() error {
	var total int64
	for _, m := range p.Memories {
		if m.Bytes > p.info.BindingBytes {
			return TooLarge(m.Host.Name, m.Bytes, p.info)
		}
		total += m.Bytes
	}
	if p.info.MemoryBytes > 0 && total > p.info.MemoryBytes {
		return diag.Errorf(diag.Pos{}, diag.Device, "out of device memory: the buffers take %s, and %s has %s",
			diag.FormatBytes(total), p.info.Name, diag.FormatBytes(p.info.MemoryBytes)).Hint("use smaller buffers")
	}
	return nil
}

// TooLarge is the error for a buffer that passes the device's limit.
func TooLarge(name string, bytes int64, info device.Info) error {
	return diag.Errorf(diag.Pos{}, diag.Device, "%s takes %s, and the limit for one buffer on %s is %s",
		name, diag.FormatBytes(bytes), info.Name, diag.FormatBytes(info.BindingBytes)).Hint("use a smaller size, or another device")
}

// Dispatch returns the step that runs the plan on buffers, one for each memory.
func (p *Plan) Dispatch(pipeline device.Pipeline, buffers []device.Buffer) device.Dispatch {
	if p.call != nil {
		return p.dispatchShader(pipeline, buffers)
	}
	d := device.Dispatch{Pipeline: pipeline, Fields: p.fields, Grid: p.grid, Checks: p.Checks}
	for _, slot := range p.Code.Kernel.Slots() {
		b := p.bindings[slot]
		m := p.Memories[b.memory]
		bound := device.Binding{Buffer: buffers[b.memory], Offset: b.offset, Name: m.Host.Name}
		if m.resident != nil {
			bound.Offset += m.resident.Offset
			bound.Size = m.resident.end(b.shift) - bound.Offset
		}
		d.Bindings = append(d.Bindings, bound)
	}
	return d
}
