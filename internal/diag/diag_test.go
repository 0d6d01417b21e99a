package diag

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRender(t *testing.T) {
	file := NewFile("k.mlir", "first\r\n\t%é = op\x1b\n")
	d := Errorf(file.Pos(14), DataRace, "two %s", "writes").Note(file.Pos(0), "the other").Hint("add a barrier")
	assert.Equal(t, "k.mlir:2:8: error: data-race: two writes\n\t%é = op\uFFFD\n\t     ^\n"+
		"k.mlir:1:1: note: the other\nfirst\n^\nhint: add a barrier\n", d.Render())
	assert.EqualError(t, d, "k.mlir:2:8: error: data-race: two writes; add a barrier")
	assert.Equal(t, "warning: careful\n", Errorf(Pos{}, Warning, "careful").Render())
}

func TestLongLinesAreCut(t *testing.T) {
	file := NewFile("k.mlir", strings.Repeat("x", 10_000))
	assert.Less(t, len(Errorf(file.Pos(5000), Input, "bad").Render()), 500)
}

func TestExitCodes(t *testing.T) {
	lost := fmt.Errorf("launch: %w", Errorf(Pos{}, Device, "lost: %w", io.EOF))
	assert.Equal(t, 3, KindOf(lost).ExitCode())
	assert.ErrorIs(t, lost, io.EOF)
	assert.Equal(t, 2, KindOf(io.EOF).ExitCode())
	assert.Equal(t, 1, OutOfBounds.ExitCode())
}

func TestClosest(t *testing.T) {
	names := []string{"arith.addi", "arith.muli"}
	assert.Equal(t, "arith.muli", Closest("arith.mlui", names))
	assert.Empty(t, Closest("linalg.fill", names))
}
