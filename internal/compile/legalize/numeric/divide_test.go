package numeric

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
)

func TestExpandedInt64Division(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 14))
	for _, d := range []driver{generous, minimal} {
		d.workarounds = workaround.Of(workaround.SplitInt64)
		for _, code := range []core.Code{core.UDiv, core.URem, core.SDiv, core.SRem} {
			byVariable := d.op(t, core.Op{Code: code}, core.I64, core.I64, core.I64)
			inLoop := d.compile(t, []core.Type{core.I64, core.I64}, func(b *core.Builder, args []*core.Value) *core.Value {
				return carry(value{args[0], b}, value{b.Int(core.I32, 1), b}, func(x value) value { return x.op(code, value{args[1], b}) }).Value
			})
			for _, y := range integers(core.I64, 60)[1:] {
				byConstant := d.compile(t, []core.Type{core.I64}, func(b *core.Builder, args []*core.Value) *core.Value {
					return b.Emit(code, core.I64, args[0], b.Kernel.Const(core.I64, y))
				})
				multiple, greatest := random.Uint64()/y*y, core.I64.Mask()/y*y
				for _, x := range append(integers(core.I64, 2), multiple, multiple-1, multiple+y-1, greatest, greatest-1) {
					if exact := exactInteger(code, core.I64, x, y); exact != nil {
						want := lowBits(core.I64, exact)
						require.Equal(t, [3]uint64{want, want, want}, [3]uint64{byVariable(x, y), inLoop(x, y), byConstant(x)}, "%s: %s %#x, %#x", d.name, code, x, y)
					}
				}
			}
		}
	}
}
