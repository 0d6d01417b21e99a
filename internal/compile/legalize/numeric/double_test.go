package numeric

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
)

func expandingFloat64() driver {
	d := generous
	d.workarounds = workaround.Of(workaround.ExpandFloat64)
	return d
}

func TestNewtonIsWithinOneULPAndKeepsExactResults(t *testing.T) {
	d := expandingFloat64()
	for code, types := range map[core.Code][]core.Type{core.FDiv: {core.F64, core.F64}, core.Sqrt: {core.F64}} {
		run := d.op(t, core.Op{Code: code}, core.F64, types...)
		for _, in := range operands(core.F64, code == core.FDiv, 3000) {
			want, allowed := goFunctions[code](in[0], in[1]), 1.0
			if isExact(code, in[0], in[1], want) {
				allowed = 0
			}
			got := decode(core.F64, run(encode(core.F64, in[0]), encode(core.F64, in[1])))
			require.LessOrEqual(t, errorULPs(core.F64, got, want), allowed, "%s %v: %v, want %v", code, in, got, want)
		}
	}
}

func isExact(code core.Code, x, y, result float64) bool {
	if code == core.Sqrt {
		y = result
	}
	return math.Abs(x) > 1e-290 && math.FMA(result, y, -x) == 0
}

func TestSinglesWidenExactly(t *testing.T) {
	run := expandingFloat64().op(t, core.Op{Code: core.FConvert}, core.F64, core.F32)
	for _, in := range operands(core.F32, false, 3000) {
		require.Zero(t, errorULPs(core.F64, decode(core.F64, run(encode(core.F32, in[0]))), in[0]), "%v", in[0])
	}
}
