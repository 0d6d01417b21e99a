package codegen

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/target"
)

type fmaKey struct {
	selector string
	float    *mlir.Type
}

// fusedFMA returns compile.Options.FusedFMA for some kernels, probing the device for just the types that they need.
func (p *Probes) fusedFMA(ctx context.Context, selector string, kernels ...*mlir.Op) (map[int]bool, error) {
	var types []*mlir.Type
	for _, kernel := range kernels {
		for _, function := range kernel.Reachable() {
			for op := range function.Walk() {
				if op.Code != mlir.MathFma && op.Code != mlir.VectorFMA {
					continue
				}
				t := op.Result().Type.Scalar()
				if t == mlir.BF16 || t.IsSmallFloat() {
					t = mlir.F32 // in which it is computed
				}
				if !slices.Contains(types, t) {
					types = append(types, t)
				}
			}
		}
	}
	d, err := p.Devices.Any(ctx, selector)
	if err != nil {
		return nil, err
	}
	fused := map[int]bool{}
	for _, t := range types {
		if fused[t.Bits], err = p.fuses(ctx, d, t); err != nil {
			return nil, err
		}
	}
	return fused, nil
}

// fuses reports whether the driver's fma rounds once for a type of float.
func (p *Probes) fuses(ctx context.Context, d exec.Device, t *mlir.Type) (bool, error) {
	if has := d.Info.Target.Has; t == mlir.F16 && !has(target.Float16) || t == mlir.F64 && !has(target.Float64) {
		return false, nil
	}
	if d.Info.API == device.OpenCL {
		return true, nil // by its specification
	}
	key := fmaKey{d.Options.Selector, t}
	if known, ok := p.fused.Load(key); ok {
		return known == true, nil
	}
	// The product lies halfway between two floats, and the even one is above it. Only the tiny
	// addend makes it round down, and it is lost if the product or a wider sum is rounded first.
	const scale = 1 << 13
	ulp, tiny := map[*mlir.Type]float64{mlir.F16: 0x1p-10, mlir.F32: 0x1p-23, mlir.F64: 0x1p-52}[t], 0x1p-100
	if t == mlir.F16 {
		tiny = 0x1p-14
	}
	got, err := runFMA(ctx, d, t, 3, scale*(1+ulp), -tiny)
	if err != nil {
		return false, err
	}
	if !(math.Abs(got-3*scale) < 0.01*scale) {
		return false, diag.Errorf(diag.Pos{}, diag.Device, "%s does not run kernels: one that computes %d left %g", d.Info.Name, 3*scale, got)
	}
	fused := got == scale*(3+2*ulp)
	p.fused.Store(key, fused)
	return fused, nil
}

const fmaProbe = `gpu.module @probe {
  gpu.func @fma(%%m: memref<3x%[1]s>) kernel {
    %%c0 = arith.constant 0 : index
    %%c1 = arith.constant 1 : index
    %%c2 = arith.constant 2 : index
    %%x = memref.load %%m[%%c0] : memref<3x%[1]s>
    %%y = memref.load %%m[%%c1] : memref<3x%[1]s>
    %%z = memref.load %%m[%%c2] : memref<3x%[1]s>
    %%r = math.fma %%x, %%y, %%z : %[1]s
    memref.store %%r, %%m[%%c0] : memref<3x%[1]s>
    gpu.return
  }
}`

// runFMA returns what the driver's own instruction makes of x·y + z.
func runFMA(ctx context.Context, d exec.Device, t *mlir.Type, x, y, z float64) (float64, error) {
	module, err := mlir.Parse("fma probe", fmt.Sprintf(fmaProbe, t))
	if err != nil {
		return math.NaN(), err
	}
	kernel, one := module.Kernels()[0], [3]int{1, 1, 1}
	compiled, err := compile.Kernel(ctx, kernel, compile.Options{Device: d.Info.Target, Block: one, IndexBits: 32})
	if err != nil {
		return math.NaN(), err
	}
	operands := []float64{x, y, z}
	err = runProbe(ctx, d, kernel, compiled, operands)
	return operands[0], err
}
