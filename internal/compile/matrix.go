package compile

import (
	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/forward"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/target"
)

// forwardMatrices keeps matrices in registers if the device's layouts are known, and records those that it relies on.
func forwardMatrices(u *unit) (err error) {
	k := u.kernel
	if u.opts.MatrixLayout == nil || !u.target.Has(target.GroupNonUniformShuffle) {
		return nil
	}
	layouts := map[core.Type]abi.MatrixLayout{}
	result := forward.Matrices(k, func(t core.Type) forward.Layout {
		layout := abi.MatrixLayout{MatrixType: abi.MatrixType{Use: t.Use.String(), Rows: int(t.Rows), Columns: int(t.Cols), Element: t.Elem().String()}}
		if err == nil {
			layout.Lanes, err = u.opts.MatrixLayout(layout.MatrixType, k.SubgroupSize)
		}
		layouts[t] = layout
		return layout.Lanes
	})
	for _, t := range result.ReliedOn {
		u.matrixLayouts = append(u.matrixLayouts, layouts[t])
	}
	if op := result.Ordered; op != nil {
		u.notes = append(u.notes, diag.Errorf(op.Pos, diag.Remark, "%s takes its terms in order, so the matrix that they come from passes through workgroup memory", op.Origin).
			Hint("with fastmath<reassoc> it can stay in registers"))
	}
	return err
}
