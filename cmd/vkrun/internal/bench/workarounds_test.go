package bench

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/exec/bind"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/testenv/testdevice"
)

func TestOnlyANotableCostIsReported(t *testing.T) {
	submissions := 0
	costOf := func(with time.Duration) *WorkaroundCost {
		kernel := func(span time.Duration) *sampler {
			return &sampler{launches: 1, run: func(_ context.Context, r bind.Repeat) ([][]time.Duration, time.Duration, error) {
				submissions++
				return slices.Repeat([][]time.Duration{{span}}, r.Count), span * time.Duration(r.Count), nil
			}}
		}
		cost, err := costBetween(t.Context(), kernel(with*time.Microsecond), kernel(100*time.Microsecond), time.Second)
		require.NoError(t, err)
		return cost
	}
	assert.Nil(t, costOf(100))
	assert.Equal(t, 4, submissions, "a workaround that is free takes a warm-up and one turn")
	assert.Nil(t, costOf(102))

	cost := costOf(125)
	require.NotNil(t, cost)
	cost.Names = []string{"hide-mul-high"}
	assert.Equal(t, "the workaround hide-mul-high costs 25%: 125.0 µs with it and 100.0 µs without, which the driver may miscompile", cost.String())
	r := reportOf("a")
	r.Results[0].Workarounds = []WorkaroundCost{*cost}
	assert.Regexp(t, `"workarounds": \[\s*{\s*"names": \[\s*"hide-mul-high"\s*\],\s*"with_s": 0.000125,\s*"without_s": 0.0001\s`, written(t, r, "json"))
}

func TestAKernelIsRunWithoutAWorkaroundThatChangedIt(t *testing.T) {
	const source = `// vkrun: --grid 1 --block 32 --workarounds hide-negation,hide-mul-high
gpu.module @m {
  gpu.func @negate(%a: memref<32xi32>) kernel {
    %i = gpu.thread_id x
    %zero = arith.constant 0 : i32
    %x = memref.load %a[%i] : memref<32xi32>
    %y = arith.subi %zero, %x : i32
    memref.store %y, %a[%i] : memref<32xi32>
    gpu.return
  }
}`
	testdevice.Open(t)
	session := engine.NewSession()
	defer func() { assert.NoError(t, session.Close()) }()
	b := New(session, Options{Time: time.Millisecond})
	defer b.Close()
	run := b.Check(t.Context(), "negate", engine.Request{Source: load.Source{Name: "negate.mlir", Text: source}}).Run
	require.True(t, run.Succeeded(), run.Err)
	own, negation := run.Launches[0].Workarounds, workaround.Of(workaround.HideNegation)
	assert.Equal(t, negation, own.Applied)

	same, err := own.Without(t.Context(), workaround.Of(workaround.HideMulHigh))
	require.NoError(t, err)
	assert.Nil(t, same)
	bare, err := own.Without(t.Context(), negation)
	require.NoError(t, err)
	assert.NotContains(t, bare.Words, uint32(0x7f4a7c15), "the factor in the opaque zero")

	timer := b.newTimer(run)
	defer unload(timer)
	require.NoError(t, upload(t.Context(), timer))
	_, err = timer.workaroundCosts(t.Context())
	require.NoError(t, err)
}
