package mlir

import (
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
)

// NewOp makes an op with its preset attributes, for a module that is built by
// hand. An enumerated attribute may be given as a StringAttr.
func NewOp(code Code, pos diag.Pos, operands []*Value, results []*Type, attrs ...NamedAttr) *Op {
	op := &Op{Code: code, Pos: pos, Operands: operands}
	op.addResults(results)
	for _, a := range attrs {
		op.Attrs = op.Attrs.set(a.Name, a.Value)
	}
	normalize(op, defs[code])
	return op
}

func (op *Op) addResults(types []*Type) {
	for _, t := range types {
		op.Results = append(op.Results, &Value{Type: t, Pos: op.Pos, Def: op})
	}
}

func (op *Op) setGroups(def *opDef, groups [][]*Value) {
	op.Operands = slices.Concat(groups...)
	if def.traits&segmented != 0 {
		sizes := make([]int64, len(groups))
		for i, group := range groups {
			sizes[i] = int64(len(group))
		}
		op.Attrs = op.Attrs.set(segmentSizes, DenseArrayAttr{I32, sizes})
	}
}
