package trial

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
)

func judgeError(kind diag.Kind, format string, args ...any) Result {
	return Judge(&engine.Report{Status: engine.Error, Err: diag.Errorf(diag.Pos{}, kind, format, args...)})
}

func TestErrorsAreToldApart(t *testing.T) {
	assert.Equal(t, Timeout, judgeError(diag.Device, "late: %w", context.DeadlineExceeded).Outcome)
	assert.Equal(t, Unlowered, judgeError(diag.Input, "%w @k", engine.ErrUpstream).Outcome)
	assert.Equal(t, Lacking, judgeError(diag.Device, "no Float64").Outcome)
	assert.Equal(t, Refused, judgeError(diag.Input, "no").Outcome)

	crash := judgeError(diag.Internal, "pass widen: %%12 is vector<4xi8>, index 7")
	assert.True(t, crash.Same(judgeError(diag.Internal, "pass widen: %%x is vector<2xf32>, index 100")))
	assert.False(t, crash.Same(judgeError(diag.Internal, "pass hoist: %%12 is vector<4xi8>, index 7")))
}

func TestLostWorkerIsACrash(t *testing.T) {
	run, stop := InWorker([]string{"false"})
	defer stop()
	result, err := run(t.Context(), engine.Source{}, nil)
	require.NoError(t, err)
	assert.Equal(t, Crash, result.Outcome)
}
