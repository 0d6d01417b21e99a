// Package foreign lets another compiler's SPIR-V stand in for vkrun's. It works
// out how a binary takes a kernel's arguments, and has that compiler make one.
package foreign

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/mlirfront"
	"github.com/vkrun/vkrun/internal/interp/spvfront"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/target"
	"github.com/vkrun/vkrun/internal/value"
)

// Binary is a SPIR-V binary that has been read.
type Binary struct {
	// Name stands for it in messages.
	Name string
	*spv.Module
}

// Read reads a binary, and refuses one that is malformed.
func Read(name string, data []byte) (*Binary, error) {
	module, err := spv.Read(data)
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s: %w", name, err)
	}
	return &Binary{name, module}, nil
}

// WithBlock returns the binary with its workgroup size set, as far as that is made of specialization constants.
func (b *Binary) WithBlock(block [3]int) (*Binary, error) {
	values := b.BlockConstants(block)
	if len(values) == 0 {
		return b, nil
	}
	data, err := spv.Specialize(spv.Bytes(b.Words), values)
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s: %w", b.Name, err)
	}
	return Read(b.Name, data)
}

// EntryFor returns the entry point that is named after a kernel. If the kernel
// is the only one that will run, a binary's only entry point may have any name.
func (b *Binary) EntryFor(kernel *mlir.Op, alone bool) (*spv.EntryPoint, error) {
	var names []string
	for i := range b.EntryPoints {
		e := &b.EntryPoints[i]
		if e.Name == kernel.SymName() || alone && len(b.EntryPoints) == 1 {
			return e, nil
		}
		names = append(names, fmt.Sprintf("%q", e.Name))
	}
	return nil, diag.Errorf(kernel.Pos, diag.Input, "%s has no entry point %q", b.Name, kernel.SymName()).Hint("it has %s", strings.Join(names, ", "))
}

// Request is a launch that a binary is to carry out.
type Request struct {
	Launch mlirfront.Launch
	Entry  *spv.EntryPoint
	Device *target.Target
	// Own is vkrun's binary for any launch of the kernel, or nil if it makes none.
	// It shows the layout that a binary from vkrun compile has.
	Own *compile.Result
	// IndexBits and SubgroupSize are the flags; zero if not given.
	IndexBits, SubgroupSize int
}

// fitting is the work of one Fit.
type fitting struct {
	Request
	binary *Binary
	params []*mlir.Value
	// ownEntry is the interface of Own; it is empty without one.
	ownEntry spv.EntryPoint
	abi      abi.Kernel
	notes    []*diag.Diagnostic
}

// Fit returns the binary as code for a launch, or the reason why it cannot be.
func (b *Binary) Fit(r Request) (*device.Code, []*diag.Diagnostic, error) {
	f := &fitting{Request: r, binary: b, params: r.Launch.Kernel.Params()}
	f.abi = abi.Kernel{Entry: r.Entry.Name, Block: cmp.Or(r.Entry.Block, r.Launch.Block), IndexBits: r.IndexBits, Args: make([]abi.Arg, len(f.params))}
	if r.Own != nil {
		if own, err := spv.Read(spv.Bytes(r.Own.Words)); err == nil {
			f.ownEntry = own.EntryPoints[0]
		}
	}
	if err := b.CheckSupport(r.Entry, f.abi.Block, r.Device); err != nil {
		return nil, nil, err
	}
	var err error
	switch written := r.Entry.WrittenBlock; {
	case written != [3]int{} && written != r.Launch.Block:
		err = f.misfit(r.Launch.Kernel.Pos, "it is reshaped from workgroups of %s, and those of the launch are %s", sizeText(written), sizeText(r.Launch.Block)).
			Hint("launch it as it was written, with %s", diag.Flag("--block", sizeText(written)))
	case written != [3]int{} && (r.Own == nil || r.Own.ABI.Kernels[0].Reshape == nil):
		err = f.misfit(r.Launch.Kernel.Pos, "its launch is reshaped, but not as this vkrun reshapes the kernel").
			Hint("run it with the flags that it was compiled with, or compile it again with %s", diag.Flag("-O1"))
	case f.hasOwnInterface():
		f.adoptOwnLayout()
	case f.abi.Block != r.Launch.Block:
		err = f.misfit(r.Launch.Kernel.Pos, "its workgroups are %s, and those of the launch are %s", sizeText(f.abi.Block), sizeText(r.Launch.Block))
	case b.OpenCL:
		err = f.placeParameters()
	default:
		err = f.placeDescriptors()
	}
	if err == nil {
		err = f.checkBuffers()
	}
	if err == nil {
		err = b.RequireSubgroups(&f.abi, r.SubgroupSize, r.Device)
	}
	if err != nil {
		return nil, nil, err
	}
	f.abi.IndexBits = cmp.Or(f.abi.IndexBits, b.AddressBits, 32)
	if f.abi.Reshape == nil { // with one, it is known to be vkrun's build for this grid
		f.abi.WrittenGrid = r.Entry.WrittenGrid
	}
	code := &device.Code{Words: b.Words, Kernel: &f.abi, Uniform: map[abi.Slot]bool{}}
	for _, binding := range r.Entry.Bindings {
		code.Uniform[slotOf(binding)] = binding.Uniform
	}
	return code, f.notes, nil
}

func (f *fitting) misfit(pos diag.Pos, format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(pos, diag.Input, "%s does not fit @%s: %s", f.binary.Name, f.Launch.Kernel.SymName(), fmt.Sprintf(format, args...))
}

func slotOf(b spv.Binding) abi.Slot { return abi.Slot{Set: b.Set, Binding: b.Binding} }

func bindingsAt(e *spv.EntryPoint, slot abi.Slot) []spv.Binding {
	return slices.DeleteFunc(slices.Clone(e.Bindings), func(b spv.Binding) bool { return slotOf(b) != slot })
}

// hasOwnInterface reports whether the binary takes its inputs just as vkrun's own does.
func (f *fitting) hasOwnInterface() bool {
	if f.ownEntry.Name == "" || !sameInputs(f.Entry, &f.ownEntry) {
		return false
	}
	slots := f.Own.ABI.Kernels[0].Slots()
	return !slices.ContainsFunc(f.Entry.Bindings, func(b spv.Binding) bool { return !slices.Contains(slots, slotOf(b)) })
}

func (f *fitting) adoptOwnLayout() {
	own := f.Own.ABI.Kernels[0]
	own.Entry, own.IndexBits, own.Args, own.Globals = f.abi.Entry, f.abi.IndexBits, f.abi.Args, slices.Clone(own.Globals)
	for i, arg := range f.Own.ABI.Kernels[0].Args {
		if arg.Buffer != nil {
			own.Args[i].Buffer = new(*arg.Buffer)
		}
	}
	if own.Log != nil && !f.binary.OpenCL && len(bindingsAt(f.Entry, own.Log.Slot)) == 0 {
		own.Log = nil
	}
	f.abi = own
}

// UsesSubgroups reports whether the binary can tell the size of its subgroups.
func (b *Binary) UsesSubgroups() bool {
	return slices.ContainsFunc(b.Capabilities, func(name string) bool {
		c := target.Capability(name)
		return c.Implies(target.GroupNonUniform) || c == target.CooperativeMatrixKHR || c == "SubgroupBallotKHR" || c == "SubgroupVoteKHR"
	})
}

// RequireSubgroups makes a kernel ask for the given size, or else the device's, which nothing can emulate in a finished binary.
func (b *Binary) RequireSubgroups(k *abi.Kernel, given int, t *target.Target) error {
	size := cmp.Or(k.SubgroupSize, given, t.Subgroup.Size)
	if !b.UsesSubgroups() || size == 0 {
		return nil
	}
	if !t.Subgroup.CanRequire(size) {
		d := diag.Errorf(diag.Pos{}, diag.Device, "%s needs subgroups of %d, and those of %s have %d", b.Name, size, t.Name, t.Subgroup.Size)
		if k.SubgroupSize == 0 {
			return d
		}
		return d.Hint("compile it for the device, as vkrun compile %s does", diag.Flag("--target", "device"))
	}
	k.SubgroupSize, k.FullSubgroups = size, true
	return nil
}

// checkBuffers holds each buffer's declaration against its argument, and settles its element width.
func (f *fitting) checkBuffers() error {
	writes := mlirfront.Writes(f.Launch.Kernel)
	// What is read back and restored follows the binary, which may not do what the kernel says.
	binaryReads, binaryWrites := spvfront.Usage(f.binary.Module, f.Entry)
	settleAccess := func(b *abi.Buffer) {
		b.Access = abi.AccessOf(binaryReads[spvfront.Slot(b.Slot)], binaryWrites[spvfront.Slot(b.Slot)])
	}
	for i := range f.abi.Globals {
		settleAccess(&f.abi.Globals[i].Buffer)
	}
	for i, param := range f.params {
		f.abi.Args[i].Name, f.abi.Args[i].Type = param.Name, param.Type.String()
		buffer, view := f.abi.Args[i].Buffer, f.Launch.Args[i].View
		if view == nil {
			continue
		}
		settleAccess(buffer)
		scalar, _ := view.Elem.Leaf()
		buffer.ElementBits = storedBits(scalar, cmp.Or(f.IndexBits, f.binary.AddressBits, 32))
		declared := f.declarations(f.Entry, buffer.Slot)
		if len(declared) == 0 && writes[i] {
			f.notes = append(f.notes, diag.Errorf(param.Pos, diag.Warning, "%s never uses binding %d, which the kernel writes", f.binary.Name, buffer.Binding))
		}
		if len(declared) == 0 || param.Type.Kind == mlir.KindPointer {
			continue
		}
		if err := f.checkBuffer(param, view, buffer, declared); err != nil {
			return err
		}
	}
	return nil
}

// declarations returns the layouts under which an entry point sees the buffer at a slot.
func (f *fitting) declarations(e *spv.EntryPoint, slot abi.Slot) []spv.Layout {
	var layouts []spv.Layout
	for _, b := range bindingsAt(e, slot) {
		layouts = append(layouts, b.Layout)
	}
	if slot.Binding < len(e.Params) {
		element := e.Params[slot.Binding].Element
		layouts = append(layouts, spv.Layout{Members: []spv.Member{{Element: element, Stride: int64(element.Bits / 8 * element.Lanes)}}})
	}
	return layouts
}

// storedBits is the distance between scalars that upstream's ABI and vkrun's have.
func storedBits(scalar *value.Type, indexBits int) int {
	switch {
	case scalar == value.Index:
		return indexBits
	case scalar.Bits == 2 || scalar.Bits == 4:
		return scalar.Bits
	}
	return 8 * scalar.Size()
}

func (f *fitting) checkBuffer(param *mlir.Value, view *value.View, buffer *abi.Buffer, declared []spv.Layout) error {
	scalar, _ := view.Elem.Leaf()
	var own []spv.Layout
	if f.Own != nil {
		own = f.declarations(&f.ownEntry, f.Own.ABI.Kernels[0].Args[param.Index].Buffer.Slot)
	}
	var reason error
	for _, layout := range declared {
		if slices.ContainsFunc(own, func(o spv.Layout) bool { return slices.Equal(o.Members, layout.Members) }) {
			return nil
		}
		if scalar == value.Index && f.IndexBits == 0 && len(layout.Members) > 0 && layout.Members[0].Bits == 64 {
			buffer.ElementBits, f.abi.IndexBits = 64, 64
		}
		_, end := value.Extent(view)
		needed := ((end-view.ByteShift)/int64(scalar.Size())*int64(buffer.ElementBits) + 7) / 8
		if reason = holds(layout, scalar, buffer.ElementBits, needed); reason == nil {
			return nil
		}
	}
	return f.misfit(param.Pos, "argument %d is %s, and binding %d %v", param.Index, param.Type, buffer.Binding, reason)
}

// holds returns why a block is not so many bytes of scalars in a row.
func holds(layout spv.Layout, scalar *value.Type, bits int, bytes int64) error {
	open := false
	for _, m := range layout.Members {
		open = open || m.Count == 0
		if m.Bits == 0 {
			continue // an aggregate, of which nothing is known
		}
		isWords := !m.Float && m.Bits == 32 && bits < 32
		isSame := m.Bits == max(bits, 8) && (m.Float == scalar.IsFloat() || scalar == value.BF16 || scalar.Small != nil && !m.Float)
		if !isWords && !isSame {
			return fmt.Errorf("holds %s", m.Element)
		}
		if dense := int64(m.Bits / 8 * m.Lanes); m.Count != 1 && m.Stride != dense {
			return fmt.Errorf("has its %s %d bytes apart, not %d", m.Element, m.Stride, dense)
		}
	}
	const word = 4
	if layout.Bytes >= bytes+word || !open && layout.Bytes < bytes {
		return fmt.Errorf("has %d bytes, not %d", layout.Bytes, bytes)
	}
	return nil
}
