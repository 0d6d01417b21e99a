package vkhost_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/testenv"
	"github.com/vkrun/vkrun/internal/testenv/testdevice"
	"github.com/vkrun/vkrun/vkhost"
)

// The validation layer also reports every object that outlives the device.
func TestNothingLeaksOverAThousandRuns(t *testing.T) {
	d := testdevice.Open(t)
	options := vkhost.PipelineOptions{Code: toWords(testenv.GLSL(t, addShader)), Slots: []vkhost.Slot{{}}, PushSize: 4}
	for range 10 {
		p, err := d.NewPipeline(t.Context(), options)
		require.NoError(t, err)
		for i := range uint32(100) {
			b := newBuffer(t, d, 4)
			got := runAndRead(t, d, b, vkhost.Upload{To: b, Data: toBytes(i)}, vkhost.Timed{add(p, b, 1)})
			require.Equal(t, []uint32{i + 1}, got)
			b.Close()
		}
		p.Close()
	}
	assert.Equal(t, 2, d.Blocks(), "the staging buffer and one spare")
}

func TestSparesAreBounded(t *testing.T) {
	d := testdevice.Open(t)
	var buffers []*vkhost.Buffer
	for range 20 {
		buffers = append(buffers, newBuffer(t, d, 16<<20))
	}
	for _, b := range append(buffers, newBuffer(t, d, 17<<20)) {
		b.Close()
	}
	assert.Equal(t, 8, d.Blocks(), "128 MiB")
}

// The validation layer checks the alignment of the flushed and invalidated ranges.
func TestNonCoherentStaging(t *testing.T) {
	d := testdevice.Open(t)
	b := newBuffer(t, d, 8)
	runAndRead(t, d, b, vkhost.Fill{To: b, Size: 8})
	d.ForgetCoherence()
	assert.Equal(t, []uint32{0x02010000, 3}, runAndRead(t, d, b, vkhost.Upload{To: b, Offset: 2, Data: []byte{1, 2, 3}}))
}

func TestMoreBuffersThanAllocations(t *testing.T) {
	const count = 5000
	d := testdevice.Open(t)
	d.LimitAllocations(200)
	var buffers []*vkhost.Buffer
	for i := range uint32(count) {
		b := newBuffer(t, d, 256)
		_, err := d.Run(t.Context(), vkhost.Fill{To: b, Size: 256, Word: i})
		require.NoError(t, err)
		buffers = append(buffers, b)
	}
	for i := 0; i < count; i += 7 {
		got := runAndRead(t, d, buffers[i])
		require.Equal(t, []uint32{uint32(i), uint32(i)}, []uint32{got[0], got[63]})
	}
	before := d.Allocations()
	for _, b := range buffers {
		b.Close()
	}
	assert.Less(t, d.Allocations(), before/10, "only the spares' are left")
}

func TestTheLimitOfAllocationsIsKept(t *testing.T) {
	d := testdevice.Open(t)
	d.LimitAllocations(1)
	newBuffer(t, d, 256)
	_, err := d.NewBuffer(512)
	assert.ErrorIs(t, err, vkhost.ErrOutOfMemory)
}
