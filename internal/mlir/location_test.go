package mlir

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOrigin(t *testing.T) {
	for loc, want := range map[string]string{
		``:                ":0:",
		`loc(unknown)`:    ":0:",
		`loc("a.cc":3:4)`: "a.cc:3:",
		`loc(#outer)`:     "b.cc:7:inner",
		`loc(callsite("f"("c.cc":5:1) at "d.cc":9:9))`: "c.cc:5:f",
	} {
		m, err := Parse("t.mlir", `#leaf = loc("b.cc":7:9)
#outer = loc("inner"(#leaf))
func.func @main() {
  return `+loc+`
}`)
		require.NoError(t, err)
		file, line, function := m.Clone().Op.Symbol("main").Body().Terminator().Origin()
		assert.Equal(t, want, fmt.Sprintf("%s:%d:%s", file, line, function), loc)
	}
}
