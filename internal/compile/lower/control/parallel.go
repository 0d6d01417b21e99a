package control

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/lower/scalars"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
)

// parallel runs the iterations of scf.parallel or scf.forall in order, in the one invocation.
func (l *Lowerer) parallel(op *mlir.Op) {
	if op.Code == mlir.SCFForall && len(op.Results) > 0 {
		scalars.Refuse(l.Errorf("scf.forall cannot have shared_outs in a kernel").Hint("mlir-opt %s replaces them with memrefs",
			diag.ToolFlags("--one-shot-bufferize")))
	}
	bounds, reductions := op.ParallelBounds(), op.Body().Terminator().Regions
	spans := scalars.Generate(len(bounds[0]), func(dim int) Span {
		return Span{Start: l.MixedIndex(bounds[0][dim]), End: l.MixedIndex(bounds[1][dim]), Step: l.MixedIndex(bounds[2][dim]), Less: core.SLt}
	})
	l.Set(op, l.Nest(spans, l.GetAll(op.Segment(3)), func(indices []*core.Value, totals []scalars.List) []scalars.List {
		terms := l.Body(op.Regions[0], scalars.Map(indices, func(i *core.Value) scalars.List { return scalars.List{i} })...)
		return scalars.Generate(len(totals), func(i int) scalars.List { return l.Body(reductions[i], totals[i], terms[i])[0] })
	})...)
}
