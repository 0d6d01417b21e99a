package bind

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/device/sim"
)

func TestBatchHasBarriersAtHazardsAlone(t *testing.T) {
	d := sim.Open(device.Options{Selector: sim.Selector})
	x, err := d.NewBuffer(64)
	require.NoError(t, err)
	y, err := d.NewBuffer(64)
	require.NoError(t, err)
	batch := NewBatch(d)
	for i, c := range []struct {
		why string
		access
		barrier bool
	}{
		{"the first", access{x, 0, 32, false}, true},
		{"read after read", access{x, 0, 32, false}, false},
		{"another buffer", access{y, 0, 32, true}, false},
		{"an adjacent range", access{x, 32, 64, true}, false},
		{"write after an earlier read", access{x, 16, 17, true}, true},
		{"a write before the last barrier", access{y, 0, 32, false}, false},
		{"read after write", access{x, 0, 17, false}, true},
		{"a range that nothing has used", access{x, 32, 64, true}, false},
		{"write after write", access{x, 48, 64, true}, true},
	} {
		m := &Memory{Bytes: c.to - c.from, Writes: c.writes, resident: &Resident{Buffer: c.buffer, Offset: c.from}}
		require.NoError(t, batch.Add(t.Context(), &Plan{Code: &device.Code{Kernel: &abi.Kernel{}}, Memories: []*Memory{m}}, nil))
		assert.Equal(t, c.barrier, !batch.dispatches[i].(device.Dispatch).Concurrent, c.why)
	}
}
