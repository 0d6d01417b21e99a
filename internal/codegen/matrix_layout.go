package codegen

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/target"
)

type layoutKey struct {
	selector string
	abi.MatrixType
	subgroup int
}

// matrixLayouts returns compile.Options.MatrixLayout for a device.
func (p *Probes) matrixLayouts(ctx context.Context, selector string) func(abi.MatrixType, int) ([][]int, error) {
	return func(t abi.MatrixType, subgroup int) ([][]int, error) {
		key := layoutKey{selector, t, subgroup}
		known, ok := p.layouts.Load(key)
		if lanes, _ := known.([][]int); ok {
			return lanes, nil
		}
		d, err := p.Devices.Any(ctx, selector)
		if err != nil || d.Info.Simulated { // which stands for any device
			return nil, err
		}
		lanes, err := probeLayout(ctx, d, t, subgroup)
		if err == nil {
			p.layouts.Store(key, lanes)
		}
		return lanes, err
	}
}

// layoutProbe loads a matrix whose elements are their own numbers, and has each lane write out its share.
const layoutProbe = `!matrix = !gpu.mma_matrix<%[1]dx%[2]dx%[3]s, "%[4]sOp">
!numbers = memref<%[5]dx%[3]s>
gpu.module @probe {
  gpu.func @matrix_layout(%%numbers: !numbers, %%shares: !numbers) kernel {
    %%c0 = arith.constant 0 : index
    %%lane = gpu.lane_id
    %%matrix = gpu.subgroup_mma_load_matrix %%numbers[%%c0] {leadDimension = %[2]d : index} : !numbers -> !matrix
    affine.for %%position = 0 to %[6]d {
      %%x = gpu.subgroup_mma_extract_thread_local %%matrix[%%position] : !matrix -> %[3]s
      affine.store %%x, %%shares[symbol(%%lane) * %[6]d + %%position] : !numbers
    }
    gpu.return
  }
}`

// probedElements are the element types whose layouts are probed; f16 can number maxProbedElements exactly.
var probedElements = []string{"f16", "f32", "i32"}

const maxProbedElements = 2048

// probeLayout returns the elements that each lane of a device holds of a matrix. It returns nil
// if the device has no such matrix, or does not give each element to one lane.
func probeLayout(ctx context.Context, d exec.Device, t abi.MatrixType, subgroup int) ([][]int, error) {
	// With no other shapes to choose from, the compiler cannot cut the matrix into smaller ones.
	device, count := d.Info.Target.Clone(), t.Rows*t.Columns
	device.Matrices = slices.DeleteFunc(slices.Clone(device.Matrices), func(m target.Matrix) bool { return !hasOperand(m, t) })
	if len(device.Matrices) == 0 || !device.Subgroup.CanRequire(subgroup) || !slices.Contains(probedElements, t.Element) ||
		count > maxProbedElements || count%subgroup != 0 {
		return nil, nil
	}
	module, err := mlir.Parse("matrix layout probe", fmt.Sprintf(layoutProbe, t.Rows, t.Columns, t.Element, t.Use, count, count/subgroup))
	if err != nil {
		return nil, err
	}
	kernel := module.Kernels()[0]
	compiled, err := compile.Kernel(ctx, kernel, compile.Options{Device: device, Block: [3]int{subgroup, 1, 1}, SubgroupSize: subgroup, IndexBits: 32})
	if err != nil || !slices.Contains(compiled.ABI.Capabilities, string(target.CooperativeMatrixKHR)) {
		return nil, err
	}
	numbers, shares := make([]float64, count), make([]float64, count)
	for i := range numbers {
		numbers[i] = float64(i)
	}
	if err := runProbe(ctx, d, kernel, compiled, numbers, shares); err != nil {
		return nil, err
	}
	held := make([]int, count)
	for i, number := range shares {
		held[i] = int(number)
	}
	if layout := (abi.MatrixLayout{MatrixType: t, Lanes: slices.Collect(slices.Chunk(held, count/subgroup))}); layout.Valid() {
		return layout.Lanes, nil
	}
	return nil, nil
}

// hasOperand reports whether a multiplication takes a type of matrix.
func hasOperand(m target.Matrix, t abi.MatrixType) bool {
	signless := strings.NewReplacer("s", "i", "u", "i").Replace
	return slices.Contains([]abi.MatrixType{
		{Use: "A", Rows: m.M, Columns: m.K, Element: signless(m.A)},
		{Use: "B", Rows: m.K, Columns: m.N, Element: signless(m.B)},
		{Use: "C", Rows: m.M, Columns: m.N, Element: signless(m.C)},
	}, t)
}

// checkLayouts refuses a binary that relies on other matrix layouts than those of the device, in subgroups
// of a size. The interpreter takes on the layouts that a binary states.
func (p *Provider) checkLayouts(ctx context.Context, name string, entry *spv.EntryPoint, subgroup int) error {
	if p.Device.Simulated {
		return nil
	}
	for _, layout := range entry.MatrixLayouts {
		lanes, err := p.Probes.matrixLayouts(ctx, p.Spec.Selector())(layout.MatrixType, max(subgroup, 1))
		if err != nil {
			return err
		}
		if !slices.EqualFunc(lanes, layout.Lanes, slices.Equal) {
			return diag.Errorf(diag.Pos{}, diag.Device, "%s relies on how the %d lanes of another device share a %s matrix, and %s has no such layout",
				name, len(layout.Lanes), layout.MatrixType, p.Device.Name).
				Hint("compile it for this device with %s, or for any with a named target", diag.Flag("--target", "device"))
		}
	}
	return nil
}
