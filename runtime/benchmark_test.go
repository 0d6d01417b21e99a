package runtime_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/compiler"
	"github.com/vkrun/vkrun/runtime"
	"github.com/vkrun/vkrun/vkhost"
)

// BenchmarkBatch takes turns between a batch and the same dispatches through vkhost, and reports the median
// time of a launch in each. In a chain each launch reads what the last wrote; otherwise none depends on another.
func BenchmarkBatch(b *testing.B) {
	b.Setenv("VKRUN_VALIDATE", "0")
	for _, chain := range []bool{true, false} {
		for _, launches := range []int{3, 300} {
			b.Run(fmt.Sprintf("chain=%t/launches=%d", chain, launches), func(b *testing.B) { benchmarkBatch(b, saxpy, chain, launches) })
		}
	}
	// On lavapipe a batch also makes sure that no loop was cut short, which vkhost does not.
	for _, launches := range []int{3, 300} {
		b.Run(fmt.Sprintf("loop/launches=%d", launches), func(b *testing.B) { benchmarkBatch(b, saxpyInALoop, true, launches) })
	}
}

const saxpyInALoop = `gpu.module @m { gpu.func @k(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>) kernel {
  %first = gpu.global_id x
  %c0 = arith.constant 0 : index
  %stride = arith.constant 1024 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  scf.for %i = %first to %n step %stride {
    %xi = memref.load %x[%i] : memref<?xf32>
    %yi = memref.load %y[%i] : memref<?xf32>
    %product = arith.mulf %a, %xi : f32
    %sum = arith.addf %product, %yi : f32
    memref.store %sum, %y[%i] : memref<?xf32>
  }
  gpu.return } }`

func benchmarkBatch(b *testing.B, source string, chain bool, launches int) {
	const n, block = 1024, 64
	ctx := b.Context()
	device, host := must(runtime.Open(ctx, runtime.Options{})), must(vkhost.Open(ctx, vkhost.Options{Robust: true}))
	defer func() { _, _ = device.Close(), host.Close() }()

	code := must(compiler.Compile(ctx, source, compiler.Options{Block: [3]int{block}}))
	layout := code.Layout.Kernels[0]
	pipeline := must(host.NewPipeline(ctx, vkhost.PipelineOptions{
		Code: code.SPIRV, Entry: layout.EntryPoint, PushSize: layout.PushConstantBytes, Slots: []vkhost.Slot{{Binding: 1}, {Binding: 2}},
	}))
	push := make([]byte, layout.PushConstantBytes)
	for _, field := range layout.Fields {
		binary.LittleEndian.PutUint32(push[field.Offset:], map[string]uint32{"scalar": math.Float32bits(1), "size": n}[field.Kind])
	}

	kernel, batch := must(device.Load(ctx, source, runtime.LoadOptions{})), device.NewBatch()
	var ours []*runtime.Buffer
	var theirs []vkhost.Binding
	for i := range launches + 1 {
		ours, theirs = append(ours, must(device.NewBuffer(ctx, make([]float32, n)))), append(theirs, vkhost.Binding{Buffer: must(host.NewBuffer(4 * n))})
		must(host.Run(ctx, vkhost.Fill{To: theirs[i].Buffer, Size: 4 * n}))
	}
	var steps []vkhost.Step
	for i := range launches {
		from := 0
		if chain {
			from = i
		}
		require.NoError(b, batch.Add(kernel, runtime.Launch{Grid: [3]int{n / block}, Block: [3]int{block}}, 1, ours[from], ours[i+1]))
		steps = append(steps, vkhost.Dispatch{Pipeline: pipeline, Bindings: []vkhost.Binding{theirs[from], theirs[i+1]}, Push: push, Grid: [3]uint32{n / block, 1, 1}})
	}

	var batched, direct []time.Duration
	for b.Loop() {
		start := time.Now()
		require.NoError(b, batch.Run(ctx))
		between := time.Now()
		must(host.Run(ctx, steps...))
		batched, direct = append(batched, between.Sub(start)), append(direct, time.Since(between))
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1e6 / float64(launches)
	}
	b.ReportMetric(median(batched), "batch-µs/launch")
	b.ReportMetric(median(direct), "vkhost-µs/launch")
	b.ReportMetric(median(batched)/median(direct), "ratio")
}
