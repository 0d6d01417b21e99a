package forward

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// build makes ops from letters: r and w read and write one memory and R and W another, a is an atomic, x an exit
// and | a barrier. Round brackets hold a loop and square ones a branch. It returns what follows the closing bracket.
func build(b *core.Builder, text string) string {
	zero, truth := b.Int(core.I32, 0), b.Bool(true)
	inner := func() []*core.Value {
		text = build(b, text)
		return nil
	}
	for text != "" {
		letter, m := text[0], b.Kernel.Memories[0]
		if text = text[1:]; letter < 'a' {
			m = b.Kernel.Memories[1]
		}
		switch letter {
		case 'r', 'R':
			b.Load(m, core.I32, zero)
		case 'w', 'W':
			b.Store(m, zero, zero)
		case 'a':
			b.Append(&core.Op{Code: core.AtomicLoad, Mem: m, Args: []*core.Value{zero}}, core.I32)
		case 'x':
			b.Append(&core.Op{Code: core.ExitIf, Args: []*core.Value{truth}})
		case '|':
			b.Append(&core.Op{Code: core.Barrier})
		case '[':
			b.If(truth, inner, nil)
		case '(':
			b.Loop(nil, func([]*core.Value) (*core.Value, []*core.Value) { return truth, nil }, func([]*core.Value) []*core.Value { return inner() })
		default:
			return text
		}
	}
	return ""
}

func TestOnlyBarriersThatOrderNothingGo(t *testing.T) {
	kernel := func(text string) *core.Kernel {
		k := &core.Kernel{Name: "k", Memories: []*core.Memory{{Name: "first", Space: core.Workgroup}, {Name: "second"}}}
		build(core.NewBuilder(k), text)
		return k
	}
	// A colon is a barrier that goes.
	for _, text := range []string{
		"w|r", "r|w", "W|W", "r:r", "w:R", "w:|r", "w:R|r", "w|r:", "a|R", "W|x|R",
		"(w|r|)", "(w:|r:R|)", "w(|r)", "(r|)w", "(r:)W", "(|r[w])", "w[|]r", "w[R:]|r", "w|(r:r)",
	} {
		k := kernel(strings.ReplaceAll(text, ":", "|"))
		removeBarriers(k)
		assert.Equal(t, kernel(strings.ReplaceAll(text, ":", "")).String(), k.String(), text)
	}
}
