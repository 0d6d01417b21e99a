package mlirfront

import (
	"bytes"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlirvalue"
	"github.com/vkrun/vkrun/internal/value"
)

// Ending is what a host function leaves, beside its results and the contents of its arguments.
type Ending struct {
	// FreedBy has the op that has freed each argument, or nil.
	FreedBy []*machine.Site
	// Globals are those that it names, and the mutable ones that other modules can see.
	Globals []Global
	// Overlap, unless nil, is the warning about its first copy between views that overlap.
	Overlap *diag.Diagnostic
}

// Global is a memref.global with its contents.
type Global struct {
	Op    *mlir.Op
	Value value.Value
	// Changed says that they are not the initial ones.
	Changed bool
}

// noteEnding emits the steps that fill in an Ending. memories will have the memory of each argument that has one.
func (t *translator) noteEnding(fn *mlir.Op, memories map[int]int64, ending *Ending) {
	t.OnHost(func(h machine.Host) error {
		ending.FreedBy = make([]*machine.Site, len(fn.Params()))
		for i, mem := range memories {
			ending.FreedBy[i] = h.FreedBy(mem)
		}
		return nil
	})
	for _, op := range fn.Parent().Body().Ops {
		if _, named := t.memories[op]; op.Code != mlir.MemRefGlobal || !named && (op.BoolAttr("constant") || op.IsPrivate()) {
			continue
		}
		storage, mem := op.TypeAttr("type").Storage(), t.global(op)
		var initial []byte
		if !op.BoolAttr("constant") {
			initial = t.initialBytes(storage, op.Attr("initial_value"))
		}
		t.OnHost(func(h machine.Host) error {
			typ, buffer := mlirvalue.Type(storage), h.Buffer(h.Words([]machine.Reg{mem})[0])
			contents := value.Value{Type: typ, View: value.NewView(buffer, typ.Elem, typ.Shape)}
			ending.Globals = append(ending.Globals, Global{op, contents, initial != nil && !bytes.Equal(initial, buffer.Data)})
			return nil
		})
	}
}
