package vkhost_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/testenv"
	"github.com/vkrun/vkrun/internal/testenv/testdevice"
	"github.com/vkrun/vkrun/vkhost"
)

// addShader adds a push constant to each word of a buffer.
const addShader = `#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer B { uint x[]; };
layout(push_constant) uniform P { uint amount; };
void main() { x[gl_GlobalInvocationID.x] += amount; }`

func toWords(data []byte) []uint32 {
	words := make([]uint32, len(data)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	return words
}

func toBytes(words ...uint32) (data []byte) {
	for _, w := range words {
		data = binary.LittleEndian.AppendUint32(data, w)
	}
	return data
}

func newPipeline(t testing.TB, d *vkhost.Device, glsl string, options vkhost.PipelineOptions) *vkhost.Pipeline {
	t.Helper()
	options.Code = toWords(testenv.GLSL(t, glsl))
	p, err := d.NewPipeline(t.Context(), options)
	require.NoError(t, err)
	return p
}

func newAdder(t testing.TB, d *vkhost.Device) *vkhost.Pipeline {
	return newPipeline(t, d, addShader, vkhost.PipelineOptions{Slots: []vkhost.Slot{{}}, PushSize: 4, Statistics: true})
}

func add(p *vkhost.Pipeline, b *vkhost.Buffer, amount uint32) vkhost.Dispatch {
	return vkhost.Dispatch{
		Pipeline: p, Bindings: []vkhost.Binding{{Buffer: b}}, Push: toBytes(amount), Grid: [3]uint32{uint32(b.Size() / 4), 1, 1},
	}
}

func newBuffer(t testing.TB, d *vkhost.Device, size int64) *vkhost.Buffer {
	t.Helper()
	b, err := d.NewBuffer(size)
	require.NoError(t, err)
	return b
}

// runAndRead runs the steps and returns what b then holds.
func runAndRead(t testing.TB, d *vkhost.Device, b *vkhost.Buffer, steps ...vkhost.Step) []uint32 {
	t.Helper()
	data := make([]byte, b.Size())
	_, err := d.Run(t.Context(), append(steps, vkhost.Download{From: b, Data: data})...)
	require.NoError(t, err)
	return toWords(data)
}

func TestStepsTakeEffectInOrder(t *testing.T) {
	d := testdevice.Open(t)
	p, a, b := newAdder(t, d), newBuffer(t, d, 16), newBuffer(t, d, 16)
	got := runAndRead(t, d, b,
		vkhost.Upload{To: a, Data: toBytes(1, 2, 3, 4)},
		add(p, a, 10),
		add(p, a, 100),
		vkhost.Fill{To: b, Size: 16, Word: 7},
		vkhost.Copy{To: b, ToOffset: 4, From: a, FromOffset: 8, Size: 8},
		add(p, b, 1000))
	assert.Equal(t, []uint32{1007, 1113, 1114, 1007}, got)
	assert.Equal(t, []uint32{111, 112, 113, 114}, runAndRead(t, d, a), "contents last between runs")
}

func TestEmptySteps(t *testing.T) {
	d := testdevice.Open(t)
	empty := newBuffer(t, d, 0)
	timing, err := d.Run(t.Context(), vkhost.Upload{To: empty}, vkhost.Download{From: empty}, vkhost.Fill{To: empty},
		vkhost.Timed{vkhost.Copy{To: empty, From: empty}, add(newAdder(t, d), empty, 1)})
	require.NoError(t, err)
	assert.Len(t, timing.Spans, 1)
}

func TestSetsOffsetsAndUniforms(t *testing.T) {
	d := testdevice.Open(t)
	p := newPipeline(t, d, `#version 450
		layout(set = 2, binding = 5) buffer O { uint o[]; };
		layout(set = 0, binding = 1) buffer I { uint i[]; };
		layout(set = 0, binding = 0) uniform U { uint u; };
		void main() { o[0] = i[0] * u; o[1] = i.length(); }`,
		vkhost.PipelineOptions{Slots: []vkhost.Slot{{Set: 2, Binding: 5}, {Binding: 1}, {Uniform: true}}})
	in, out := newBuffer(t, d, 1024), newBuffer(t, d, 8)
	got := runAndRead(t, d, out,
		vkhost.Upload{To: in, Offset: 256, Data: toBytes(6)},
		vkhost.Upload{To: in, Offset: 512, Data: toBytes(7)},
		vkhost.Dispatch{Pipeline: p, Grid: [3]uint32{1, 1, 1}, Bindings: []vkhost.Binding{
			{Buffer: out}, {Buffer: in, Offset: 256, Size: 12}, {Buffer: in, Offset: 512},
		}})
	assert.Equal(t, []uint32{42, 3}, got)
}

func TestTransfersLargerThanStaging(t *testing.T) {
	d := testdevice.Open(t)
	want := make([]byte, 70<<20+3)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want)
	got := make([]byte, len(want))
	p, big, small := newAdder(t, d), newBuffer(t, d, int64(len(want))), newBuffer(t, d, 4)
	words := runAndRead(t, d, small, vkhost.Fill{To: small, Size: 4}, vkhost.Timed{add(p, small, 1)},
		vkhost.Upload{To: big, Data: want}, vkhost.Timed{add(p, small, 2)}, vkhost.Download{From: big, Data: got})
	assert.True(t, bytes.Equal(want, got))
	assert.Equal(t, []uint32{3}, words)
}

func TestGridIsSplit(t *testing.T) {
	d := testdevice.Open(t)
	rows := d.Info().Limits.Grid[1] + 5
	if rows > 1<<20 || rows < 5 {
		t.Skip("the device's grid limit is too large to pass")
	}
	p := newPipeline(t, d, `#version 450
		layout(binding = 0) buffer B { uint x[]; };
		layout(push_constant) uniform P { uint width, baseX, baseY, baseZ; };
		void main() {
			uint i = (gl_WorkGroupID.y + baseY) * width + gl_WorkGroupID.x + baseX;
			x[i] += i + baseZ;
		}`, vkhost.PipelineOptions{Slots: []vkhost.Slot{{}}, PushSize: 16, Splittable: true, BaseOffset: 4})
	b := newBuffer(t, d, 8*int64(rows))
	dispatch := vkhost.Dispatch{Pipeline: p, Bindings: []vkhost.Binding{{Buffer: b}}, Push: toBytes(2), Grid: [3]uint32{2, rows, 1}}
	for i, got := range runAndRead(t, d, b, vkhost.Fill{To: b, Size: b.Size()}, dispatch) {
		if got != uint32(i) {
			t.Fatalf("element %d is %d", i, got)
		}
	}

	dispatch.Pipeline = newAdder(t, d)
	_, err := d.Run(t.Context(), dispatch)
	assert.ErrorIs(t, err, vkhost.ErrUnsupported)
}

func TestTimedSpans(t *testing.T) {
	d := testdevice.Open(t)
	p, b := newAdder(t, d), newBuffer(t, d, 4096)
	var steps []vkhost.Step
	for range 100 {
		steps = append(steps, vkhost.Fill{To: b, Size: b.Size()}, vkhost.Timed{add(p, b, 1)})
	}
	timing, err := d.Run(t.Context(), steps...)
	require.NoError(t, err)
	require.Len(t, timing.Spans, 100)
	var total time.Duration
	for _, span := range timing.Spans {
		assert.Positive(t, span)
		total += span
	}
	assert.Less(t, total, timing.Wall)
}

func TestRequiredSubgroupSize(t *testing.T) {
	d := testdevice.Open(t)
	const shader = `#version 450
		#extension GL_KHR_shader_subgroup_basic : require
		layout(local_size_x = 128) in;
		layout(binding = 0) buffer B { uint size; };
		void main() { if (gl_LocalInvocationIndex == 0) size = gl_SubgroupSize; }`
	info := d.Info()
	options := vkhost.PipelineOptions{
		Slots: []vkhost.Slot{{}}, SubgroupSize: info.Limits.SubgroupSize, FullSubgroups: info.Has("computeFullSubgroups"),
	}
	b := newBuffer(t, d, 4)
	got := runAndRead(t, d, b, vkhost.Dispatch{
		Pipeline: newPipeline(t, d, shader, options), Bindings: []vkhost.Binding{{Buffer: b}}, Grid: [3]uint32{1, 1, 1},
	})
	assert.Equal(t, []uint32{uint32(info.Limits.SubgroupSize)}, got)
}

func TestRobustAccessStaysInTheBuffer(t *testing.T) {
	name := testdevice.Open(t).Info().Name
	d, err := vkhost.Open(t.Context(), vkhost.Options{Device: name, Robust: true, Validate: true})
	require.NoError(t, err)
	small, other := newBuffer(t, d, 4), newBuffer(t, d, 256)
	past := add(newAdder(t, d), small, 1)
	past.Grid[0] = 60000
	assert.Equal(t, make([]uint32, 64), runAndRead(t, d, other, vkhost.Fill{To: other, Size: 256}, past))
	assert.NoError(t, d.Close())
}

func TestBadStepsAreRefused(t *testing.T) {
	d := testdevice.Open(t)
	p, b, closed, closedPipeline := newAdder(t, d), newBuffer(t, d, 16), newBuffer(t, d, 16), newAdder(t, d)
	closed.Close()
	closed.Close()
	closedPipeline.Close()
	bind := func(binding vkhost.Binding) vkhost.Step {
		return vkhost.Dispatch{Pipeline: p, Bindings: []vkhost.Binding{binding}}
	}
	runAndRead(t, d, b, vkhost.Fill{To: b, Size: 16})
	for want, step := range map[string]vkhost.Step{
		"is nil":                  nil,
		"has no buffer":           vkhost.Upload{},
		"closed buffer":           vkhost.Download{From: closed},
		"another device":          vkhost.Upload{To: newBuffer(t, testdevice.Open(t), 4)},
		"17 bytes at offset 0":    vkhost.Upload{To: b, Data: make([]byte, 17)},
		"at offset -4":            vkhost.Fill{To: b, Offset: -4, Size: 4},
		"whole words":             vkhost.Fill{To: b, Size: 3},
		"overlaps":                vkhost.Copy{To: b, From: b, ToOffset: 4, Size: 8},
		"cannot be timed":         vkhost.Timed{vkhost.Upload{To: b}},
		"cannot nest":             vkhost.Timed{vkhost.Timed{}},
		"no pipeline":             vkhost.Dispatch{},
		"closed pipeline":         add(closedPipeline, b, 1),
		"0 bindings for 1":        vkhost.Dispatch{Pipeline: p},
		"8 bytes of push":         vkhost.Dispatch{Pipeline: p, Bindings: []vkhost.Binding{{Buffer: b}}, Push: toBytes(1, 2)},
		"range is empty":          bind(vkhost.Binding{Buffer: b, Offset: 16}),
		"20 bytes at offset 0 is": bind(vkhost.Binding{Buffer: b, Size: 20}),
	} {
		_, err := d.Run(t.Context(), add(p, b, 1), step)
		assert.ErrorContains(t, err, want)
	}
	assert.Equal(t, make([]uint32, 4), runAndRead(t, d, b), "no step of a refused run is done")
}

func TestBadPipelinesAreRefused(t *testing.T) {
	d := testdevice.Open(t)
	code := toWords(testenv.GLSL(t, addShader))
	for want, options := range map[string]vkhost.PipelineOptions{
		"not SPIR-V":           {Code: []uint32{1, 2, 3, 4, 5}},
		"broken instruction":   {Code: code[:6]},
		`it has ["main"]`:      {Code: code, Entry: "mian"},
		"65536 bytes of push":  {Code: code, PushSize: 65536},
		"do not fit":           {Code: code, PushSize: 12, Splittable: true, BaseOffset: 4},
		"subgroups of 3":       {Code: code, SubgroupSize: 3},
		"listed twice":         {Code: code, Slots: []vkhost.Slot{{}, {Uniform: true}}},
		"descriptor set 10000": {Code: code, Slots: []vkhost.Slot{{Set: 10000}}},
	} {
		_, err := d.NewPipeline(t.Context(), options)
		assert.ErrorContains(t, err, want)
	}
}

func TestValidationMessagesAreErrors(t *testing.T) {
	d := testdevice.Open(t)
	// The layer objects to a module that claims to have no ids.
	code := toWords(testenv.GLSL(t, addShader))
	code[3] = 1
	_, err := d.NewPipeline(t.Context(), vkhost.PipelineOptions{Code: code, Slots: []vkhost.Slot{{}}, PushSize: 4})
	assert.ErrorIs(t, err, vkhost.ErrValidation)
}

func TestTooMuchMemory(t *testing.T) {
	d := testdevice.Open(t)
	_, err := d.NewBuffer(1 << 60)
	assert.ErrorIs(t, err, vkhost.ErrOutOfMemory)
}

func TestTimeoutLeavesTheDeviceUsable(t *testing.T) {
	d := testdevice.Open(t)
	slow := newPipeline(t, d, `#version 450
		layout(binding = 0) buffer B { uint x; };
		void main() { uint h = x; for (int i = 0; i < 60000; i++) h = h * h + 1; x = h; }`,
		vkhost.PipelineOptions{Slots: []vkhost.Slot{{}}})
	b, kept := newBuffer(t, d, 4), newBuffer(t, d, 4)
	steps := []vkhost.Step{vkhost.Dispatch{Pipeline: slow, Bindings: []vkhost.Binding{{Buffer: b}}, Grid: [3]uint32{1, 1, 1}}}
	var err error
	for err == nil { // double the work until it outlasts the deadline, whatever the device
		steps = append(steps, steps...)
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_, err = d.Run(ctx, steps...)
		cancel()
	}
	require.ErrorIs(t, err, vkhost.ErrTimeout)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	b.Close() // while the device may be using them
	slow.Close()
	assert.Equal(t, []uint32{9}, runAndRead(t, d, kept, vkhost.Fill{To: kept, Size: 4, Word: 9}))
}

func TestCancelledContext(t *testing.T) {
	d := testdevice.Open(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := d.Run(ctx)
	assert.ErrorIs(t, err, context.Canceled)
	assert.NotErrorIs(t, err, vkhost.ErrTimeout)
	_, err = vkhost.Open(ctx, vkhost.Options{})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestClosedDevice(t *testing.T) {
	d := testdevice.Open(t)
	p, b := newAdder(t, d), newBuffer(t, d, 4)
	require.NoError(t, d.Close(), "what is left open is freed")
	p.Close()
	b.Close()
	_, err := d.Run(t.Context())
	assert.ErrorContains(t, err, "closed")
	_, err = d.NewBuffer(4)
	assert.ErrorContains(t, err, "closed")
}

func TestConcurrentUse(t *testing.T) {
	d := testdevice.Open(t)
	options := vkhost.PipelineOptions{Code: toWords(testenv.GLSL(t, addShader)), Slots: []vkhost.Slot{{}}, PushSize: 4}
	var group sync.WaitGroup
	for worker := range uint32(4) {
		group.Go(func() {
			p, err := d.NewPipeline(t.Context(), options)
			if !assert.NoError(t, err) {
				return
			}
			defer p.Close()
			for i := range uint32(25) {
				b, err := d.NewBuffer(4)
				if !assert.NoError(t, err) {
					return
				}
				got := make([]byte, 4)
				_, err = d.Run(t.Context(), vkhost.Upload{To: b, Data: toBytes(i)}, add(p, b, worker), vkhost.Download{From: b, Data: got})
				assert.NoError(t, err)
				assert.Equal(t, toBytes(i+worker), got)
				b.Close()
			}
		})
	}
	group.Wait()
}

// BenchmarkSmallLaunch measures a launch with fresh buffers and both transfers.
func BenchmarkSmallLaunch(b *testing.B) {
	d, err := vkhost.Open(b.Context(), vkhost.Options{})
	require.NoError(b, err)
	p, data := newAdder(b, d), make([]byte, 256)
	for b.Loop() {
		buffer := newBuffer(b, d, 256)
		runAndRead(b, d, buffer, vkhost.Upload{To: buffer, Data: data}, vkhost.Timed{add(p, buffer, 1)})
		buffer.Close()
	}
	require.NoError(b, d.Close())
}
