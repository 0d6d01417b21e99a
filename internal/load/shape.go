package load

import (
	"cmp"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
)

// Shape returns the grid and the bytes of dynamic shared memory for a kernel that is run by
// itself: by the flags, or else as the source promises or first launches it. The grid may be zero.
func (p *Program) Shape(kernel *mlir.Op) (grid spec.Dims, shared int) {
	grid, launched := firstLaunch(kernel)
	return cmp.Or(p.Spec.Grid, knownGrid(kernel), grid), cmp.Or(p.Spec.SharedMemory.Value, launched.Value)
}

// SizesSharedMemory reports whether anything gives the bytes that Shape returns. A launch with no size has none.
func (p *Program) SizesSharedMemory(kernel *mlir.Op) bool {
	_, shared := firstLaunch(kernel)
	return p.Spec.SharedMemory.Given || shared.Given
}

// CheckShape refuses a launch that the kernel's known_grid_size or --block contradicts. The site may be nil.
func (p *Program) CheckShape(kernel, site *mlir.Op, grid, block spec.Dims) error {
	pos := cmp.Or(site, kernel).Pos
	if known := knownGrid(kernel); !known.IsZero() && known != grid {
		return diag.Errorf(pos, diag.Input, "the grid of @%s is %s by the launch but %s by known_grid_size", kernel.SymName(), grid, known)
	}
	if given := p.Spec.Block; site != nil && !given.IsZero() && given != block {
		return diag.Errorf(pos, diag.Input, "the block size of @%s is %s by %s but %s by the launch", kernel.SymName(), given, diag.Flag("--block"), block).
			Hint("leave out %s, or add %s to run the kernel by itself", diag.Flag("--block"), diag.Flag("--grid"))
	}
	return nil
}

// knownGrid returns the grid that a kernel's attribute promises, or zero.
func knownGrid(kernel *mlir.Op) spec.Dims {
	if sizes := kernel.IntsAttr("known_grid_size"); len(sizes) == len(spec.Dims{}) {
		return spec.Dims(sizes)
	}
	return spec.Dims{}
}

// firstLaunch returns the grid and the bytes of dynamic shared memory that the
// source first launches a kernel with. Each is zero unless it is constant.
func firstLaunch(kernel *mlir.Op) (grid spec.Dims, shared spec.Optional[int]) {
	for op := range kernel.Enclosing(mlir.BuiltinModule).Walk() {
		if op.Code != mlir.GPULaunchFunc || op.Target() != kernel {
			continue
		}
		launch := op.Launch()
		if launch.SharedBytes == nil {
			shared = spec.Some(0)
		} else if bytes, isConstant := launch.SharedBytes.ConstantInt(); isConstant {
			shared = spec.Some(int(bytes))
		}
		for axis, v := range launch.Grid {
			if grid[axis], _ = v.ConstantInt(); grid[axis] <= 0 {
				return spec.Dims{}, shared
			}
		}
		break
	}
	return grid, shared
}
