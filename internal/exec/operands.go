package exec

import (
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/exec/bind"
	"github.com/vkrun/vkrun/internal/interp/mlirfront"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlirvalue"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/value/input"
)

// Operand is memory that a launch works on: an argument, or a global that the kernel can change.
type Operand struct {
	Arg    int      // -1 for a global
	Global *mlir.Op // nil for an argument
	*entry.Param
	View *value.View
	// Written says that the kernel may store to it.
	Written bool
}

// HoldsIndices reports whether its scalars are of type index.
func (o Operand) HoldsIndices() bool { return o.View.Elem.Scalar() == value.Index }

// Memory holds a program's mutable globals, which keep their contents from launch to
// launch. Its zero value is that of a program that has launched nothing.
type Memory struct {
	// Resident is that of the next launch.
	Resident map[*value.Buffer]bind.Resident

	globals  map[*mlir.Op]*value.View
	entries  map[*mlir.Op]*entry.Entry
	operands map[*entry.Entry][]Operand // those of arguments have no view
}

// KeepsState reports whether a launch has had a mutable global, which the next one finds as it was left.
func (m *Memory) KeepsState() bool { return len(m.globals) > 0 }

// Dispatch returns a launch by host code. Launches of one kernel have the same Entry.
func (m *Memory) Dispatch(l mlirfront.Launch) Dispatch {
	if m.entries == nil {
		m.entries = map[*mlir.Op]*entry.Entry{}
	}
	if m.entries[l.Kernel] == nil {
		m.entries[l.Kernel] = entry.Of(l.Kernel)
	}
	return Dispatch{Entry: m.entries[l.Kernel], Grid: l.Grid, Block: l.Block, DynamicShared: l.DynamicShared, Args: l.Args}
}

// Launch returns a launch as written with its operands. The site may be nil.
func (m *Memory) Launch(site *mlir.Op, written Dispatch) (*Launch, error) {
	l := &Launch{Dispatch: written, Site: site, Resident: m.Resident}
	if err := l.checkRange(); err != nil {
		return nil, err
	}
	operands, err := m.operandsOf(l.Entry)
	if err != nil {
		return nil, err
	}
	l.Globals = map[*mlir.Op]*value.Buffer{}
	for _, o := range operands {
		if o.Global != nil {
			l.Globals[o.Global] = o.View.Buffer
		} else if o.View = l.Args[o.Arg].View; o.View == nil {
			continue
		}
		l.Operands = append(l.Operands, o)
	}
	return l, nil
}

func (m *Memory) operandsOf(kernel *entry.Entry) (operands []Operand, err error) {
	if known, ok := m.operands[kernel]; ok {
		return known, nil
	}
	if m.operands == nil {
		m.operands, m.globals = map[*entry.Entry][]Operand{}, map[*mlir.Op]*value.View{}
	}
	writes := kernel.Writes()
	for i, param := range kernel.Params {
		operands = append(operands, Operand{Arg: i, Param: param, Written: writes[i]})
	}
	for _, global := range mutableGlobals(kernel.Op()) {
		if m.globals[global] == nil {
			if m.globals[global], err = newGlobal(global); err != nil {
				return nil, err
			}
		}
		view := m.globals[global]
		described := &entry.Param{Name: view.Buffer.Name, Number: -1, Pos: global.Pos, Type: mlirvalue.Type(global.TypeAttr("type"))}
		operands = append(operands, Operand{Arg: -1, Global: global, Param: described, View: view, Written: true})
	}
	m.operands[kernel] = operands
	return operands, nil
}

// mutableGlobals returns the globals in device memory that a kernel uses and may change. The kernel may be nil.
func mutableGlobals(kernel *mlir.Op) []*mlir.Op {
	if kernel == nil {
		return nil
	}
	var globals []*mlir.Op
	for _, fn := range kernel.Reachable() {
		for op := range fn.Walk() {
			if op.Code != mlir.MemRefGetGlobal {
				continue
			}
			global, space := op.Target(), op.Result().Type.MemorySpace()
			if !global.HasAttr("constant") && space != mlir.SpaceWorkgroup && space != mlir.SpacePrivate && !slices.Contains(globals, global) {
				globals = append(globals, global)
			}
		}
	}
	return globals
}

// newGlobal returns a global's memory before the first launch.
func newGlobal(global *mlir.Op) (*value.View, error) {
	t := mlirvalue.Type(global.TypeAttr("type"))
	spec, err := input.Parse(t, "zeros", input.Context{})
	if err != nil {
		return nil, diag.Errorf(global.Pos, diag.Input, "@%s: %w", global.SymName(), err)
	}
	if err := memlimit.Reserve("@"+global.SymName(), spec.Bytes); err != nil {
		return nil, err
	}
	view := spec.Build("@" + global.SymName()).View
	if initial, ok := global.Attr("initial_value").(*mlir.DenseAttr); ok {
		scalar, _ := t.Elem.Leaf()
		size := scalar.Size()
		for i := range len(view.Buffer.Data) / size {
			value.Store(view.Buffer.Data[i*size:], size, scalar.Normalize(initial.At(i)))
		}
	}
	return view, nil
}
