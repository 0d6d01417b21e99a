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

func TestDoubleBufferingNeedsOneBarrier(t *testing.T) {
	for _, c := range []struct {
		name                  string
		stages, ahead, length int64
		// first is the stage that is read ahead of the loop, with no barrier between.
		first          int64
		barriers, want int
	}{
		{"two stages", 2, 1, 64, 0, 2, 1},
		{"the first store meets an earlier load", 2, 1, 64, 1, 2, 2},
		{"one stage", 1, 1, 64, 0, 2, 2},
		{"the stage that is read", 2, 0, 64, 1, 2, 1},
		{"stages that overlap", 2, 1, 63, 0, 2, 2},
		{"a stage that is read two iterations later", 4, 2, 64, 0, 1, 1},
	} {
		k := &core.Kernel{Name: "k", Block: [3]int{64, 1, 1}, SubgroupSize: 32}
		b, m := core.NewBuilder(k), k.AddMemory(&core.Memory{Name: "stages", Space: core.Workgroup})
		b.Load(m, core.I32, b.Int(core.I32, c.first*c.length))
		b.For(core.ULt, b.Int(core.I32, 0), b.Int(core.I32, 100), b.Int(core.I32, 1), nil, func(i *core.Value, _ []*core.Value) []*core.Value {
			place := func(i *core.Value) *core.Value {
				return b.Binary(core.Add, b.BinaryInt(core.Mul, b.BinaryInt(core.URem, i, c.stages), c.length), b.ID(core.LocalID, 0))
			}
			b.Load(m, core.I32, place(i))
			b.Append(&core.Op{Code: core.Barrier})
			b.Store(m, place(b.BinaryInt(core.Add, i, c.ahead)), i)
			if c.barriers == 2 {
				b.Append(&core.Op{Code: core.Barrier})
			}
			return nil
		})
		removeBarriers(k)
		assert.Equal(t, c.want, strings.Count(k.String(), "barrier"), c.name)
	}
}

func TestOnlyBarriersThatOrderNothingGo(t *testing.T) {
	kernel := func(text string) *core.Kernel {
		k := &core.Kernel{Name: "k", SubgroupSize: 32, Memories: []*core.Memory{{Name: "first", Space: core.Workgroup}, {Name: "second"}}}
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
