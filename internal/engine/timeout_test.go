package engine

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/load"
)

func TestTheTimeoutCoversTheParser(t *testing.T) {
	r := NewSession().Run(t.Context(), Request{
		Source: load.Source{Name: "k.mlir", Text: "func.func @main() { return }"},
		Spec:   parse(t, "--device cpu --timeout 1m"), Start: time.Now().Add(-time.Hour),
	})
	require.ErrorIs(t, r.Err, context.DeadlineExceeded)
	assert.ErrorContains(t, r.Err, "timeout after 1m0s: the parser was still at work")
	assert.Equal(t, 3, r.ExitCode())
}

func TestRoundsThatALateRunLeavesOutAreNamed(t *testing.T) {
	source := load.Source{Name: "f.mlir", Text: "func.func @main(%x: f32) -> f32 { return %x : f32 }"}
	r := NewSession().Run(t.Context(), Request{Source: source, Later: &source, Spec: parse(t, "--timeout 1h"), Start: time.Now().Add(-40 * time.Minute)})
	assert.Equal(t, 1, r.Rounds)
	require.Len(t, r.Notes, 1)
	assert.ErrorContains(t, r.Notes[0], "no round follows round 1")
}

func TestAPhaseThatEndsLateTakesTheBlame(t *testing.T) {
	clock := clock{start: time.Now(), timeout: time.Millisecond}
	err := clock.phase(t.Context(), "the first phase", func(ctx context.Context) error { <-ctx.Done(); return nil })
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.ErrorContains(t, err, "the first phase")

	fault := errors.New("a fault in the source")
	assert.Equal(t, fault, clock.phase(t.Context(), "the second phase", func(context.Context) error { return fault }))
}

func TestATimeoutKeepsThePhasesOwnWords(t *testing.T) {
	c := clock{timeout: time.Second}
	pos := diag.NewFile("k.mlir", "\nkernel").Pos(1)
	d := c.explain(diag.Errorf(pos, diag.Device, "the compiler was still at work on @k, in pass cse: %w", context.DeadlineExceeded).Hint("try -O0"), nil)
	require.ErrorIs(t, d, context.DeadlineExceeded)
	assert.EqualError(t, d, "k.mlir:2:1: error: timeout after 1s: the compiler was still at work on @k, in pass cse: context deadline exceeded; try -O0")
}
