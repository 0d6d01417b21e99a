package vkhost_test

import (
	"context"
	"fmt"

	"github.com/vkrun/vkrun/vkhost"
)

// A buffer keeps its contents from one run to the next.
func Example() {
	ctx := context.Background()
	device, err := vkhost.Open(ctx, vkhost.Options{})
	if err != nil {
		panic(err)
	}
	defer func() { _ = device.Close() }()

	buffer, err := device.NewBuffer(8)
	if err != nil {
		panic(err)
	}
	if _, err := device.Run(ctx, vkhost.Upload{To: buffer, Data: []byte("abcdefgh")}); err != nil {
		panic(err)
	}
	text := make([]byte, 8)
	_, err = device.Run(ctx,
		vkhost.Copy{To: buffer, From: buffer, FromOffset: 5, Size: 3},
		vkhost.Download{From: buffer, Data: text})
	fmt.Println(string(text), err)
	// Output: fghdefgh <nil>
}

// A shader that doubles the floats at binding 0, timed on the device's clock.
func ExampleDispatch() {
	var (
		ctx    = context.Background()
		device *vkhost.Device // from Open
		buffer *vkhost.Buffer // from NewBuffer
		spirv  []uint32       // from a compiler
	)
	pipeline, err := device.NewPipeline(ctx, vkhost.PipelineOptions{Code: spirv, Slots: []vkhost.Slot{{Binding: 0}}})
	if err != nil {
		panic(err)
	}
	defer pipeline.Close()
	timing, err := device.Run(ctx, vkhost.Timed{
		vkhost.Dispatch{Pipeline: pipeline, Bindings: []vkhost.Binding{{Buffer: buffer}}, Grid: [3]uint32{64, 1, 1}},
	})
	fmt.Println(timing.Spans, err)
}
