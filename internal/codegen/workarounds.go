package codegen

import (
	"context"
	"errors"
	"reflect"

	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/mlir"
)

// Workarounds tells which workarounds have added code to a binary, and makes it anew without them.
type Workarounds struct {
	// Applied is that of compile.Result.
	Applied workaround.Set

	kernel  *mlir.Op
	options compile.Options
	code    *device.Code
	without map[workaround.Set]*device.Code
}

// Without returns the binary without some workarounds, or nil if it has none of them.
func (w Workarounds) Without(ctx context.Context, some workaround.Set) (*device.Code, error) {
	if some &= w.Applied; some == 0 || w.without[some] != nil {
		return w.without[some], nil
	}
	w.options.Workarounds = w.options.Workarounds.Without(some)
	result, err := compile.Kernel(ctx, w.kernel, w.options)
	if err != nil {
		return nil, err
	}
	if !reflect.DeepEqual(&result.ABI.Kernels[0], w.code.Kernel) {
		return nil, errors.New("the kernel has another ABI without them")
	}
	code := *w.code
	code.Words, w.without[some] = result.Words, &code
	return &code, nil
}
