package codegen

import (
	"context"
	"sync"

	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlirvalue"
	"github.com/vkrun/vkrun/internal/value"
)

// Probes finds out what a driver does by trying it, once for each device. It is safe for concurrent use.
type Probes struct {
	Devices *exec.Devices
	// fused says, by fmaKey, whether the driver's fma rounds once.
	fused sync.Map
	// layouts has, by layoutKey, the elements that each lane holds of a matrix.
	layouts sync.Map
}

// runProbe runs one workgroup of a kernel whose arguments are memrefs of rank 1, and updates their contents.
func runProbe(ctx context.Context, d exec.Device, kernel *mlir.Op, compiled *compile.Result, contents ...[]float64) error {
	args := make([]value.Value, len(contents))
	for i, numbers := range contents {
		t := kernel.Params()[i].Type
		elem := mlirvalue.Type(t.Elem)
		size := elem.Size()
		buffer := &value.Buffer{Data: make([]byte, len(numbers)*size)}
		for j, x := range numbers {
			value.Store(buffer.Data[j*size:], size, elem.FromNumber(x))
		}
		args[i] = value.Value{Type: mlirvalue.Type(t), View: &value.View{Buffer: buffer, Elem: elem, Sizes: []int64{int64(len(numbers))}, Strides: []int64{1}}}
	}
	description := &compiled.ABI.Kernels[0]
	_, err := d.Run(ctx, &exec.Launch{
		Dispatch:  exec.Dispatch{Entry: entry.Of(kernel), Grid: [3]int{1, 1, 1}, Block: description.Block, Args: args},
		Semantics: exec.Semantics{IndexBits: description.IndexBits},
		Code:      exec.NewCode(&device.Code{Words: compiled.Words, Kernel: description}),
	})
	for i, numbers := range contents {
		view := args[i].View
		for j := range numbers {
			numbers[j] = view.Elem.Number(value.Load(view.Buffer.Data[j*view.Elem.Size():], view.Elem.Size()))
		}
	}
	return err
}
