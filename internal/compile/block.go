package compile

import (
	"fmt"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
)

// maxBlockAxis keeps the product of a block's three sizes within an int.
const maxBlockAxis = 1 << 20

// blockClaim is one statement of a kernel's workgroup size.
type blockClaim struct {
	size   [3]int
	origin any // a string or a diag.Setting
	pos    diag.Pos
}

// Block returns a kernel's workgroup size: the given one, unless it is zero,
// else that of spirv.entry_point_abi or known_block_size, else the constant one
// at its launch sites. Two that disagree are an error naming both; origin says
// where the given one is from, as a diag.Setting or "the launch". There are two
// exceptions, which note reports: an attribute overrides a launch site that is not
// being run, and if nothing gives one the size is 1x1x1.
func Block(kernel *mlir.Op, given [3]int, origin any) (block [3]int, note *diag.Diagnostic, err error) {
	claims, err := declaredBlocks(kernel)
	if err != nil {
		return block, nil, err
	}
	switch {
	case given != [3]int{}:
		claims = append([]blockClaim{{size: given, origin: origin}}, claims...)
	case len(claims) == 0:
		claims = launchedBlocks(kernel)
	default:
		note = disagreement(kernel, claims[0], launchedBlocks(kernel), diag.Warning)
	}
	if len(claims) == 0 {
		return [3]int{1, 1, 1}, diag.Errorf(kernel.Pos, diag.Remark,
			"nothing gives the block size of @%s, so it is 1x1x1", kernel.SymName()).Hint("set it with %s", diag.Flag("--block")), nil
	}
	first := claims[0]
	if d := disagreement(kernel, first, claims, diag.Input); d != nil {
		if given == [3]int{} && first.pos != kernel.Pos {
			d = d.Hint("a binary has one block size: choose it with %s", diag.Flag("--block"))
		}
		return block, nil, d
	}
	for _, n := range first.size {
		if n < 1 || n > maxBlockAxis {
			return block, nil, diag.Errorf(kernel.Pos, diag.Input, "the block size %s, given by %s, is not between 1 and %d on every axis",
				sizeText(first.size), first.origin, maxBlockAxis)
		}
	}
	return first.size, note, nil
}

// disagreement describes the first of others that differs from a claim, or is nil.
func disagreement(kernel *mlir.Op, claim blockClaim, others []blockClaim, kind diag.Kind) *diag.Diagnostic {
	for _, other := range others {
		if other.size != claim.size {
			return diag.Errorf(other.pos, kind, "the block size of @%s is %s by %s but %s by %s",
				kernel.SymName(), sizeText(claim.size), claim.origin, sizeText(other.size), other.origin)
		}
	}
	return nil
}

// declaredBlocks returns the sizes in a kernel's attributes.
func declaredBlocks(kernel *mlir.Op) ([]blockClaim, error) {
	var entryPoint mlir.Attr
	if attr, ok := kernel.Attr("spirv.entry_point_abi").(*mlir.DialectAttr); ok {
		entryPoint = attr.Get("workgroup_size")
		if entryPoint == nil {
			entryPoint = attr.Get("local_size") // its name before MLIR 16
		}
	}
	var claims []blockClaim
	for _, source := range []mlir.NamedAttr{
		{Name: "spirv.entry_point_abi", Value: entryPoint},
		{Name: "known_block_size", Value: kernel.Attr("known_block_size")},
	} {
		if source.Value == nil {
			continue
		}
		sizes, ok := mlir.Ints(source.Value)
		if !ok || len(sizes) > 3 {
			return nil, diag.Errorf(kernel.Pos, diag.Input, "the block size in %s must be three integers, not %s", source.Name, source.Value)
		}
		claim := blockClaim{[3]int{1, 1, 1}, source.Name, kernel.Pos}
		for axis, n := range sizes {
			claim.size[axis] = int(n)
		}
		claims = append(claims, claim)
	}
	return claims, nil
}

// launchedBlocks returns the sizes at those launches of a kernel that have constant ones.
func launchedBlocks(kernel *mlir.Op) []blockClaim {
	var claims []blockClaim
	for _, launch := range launchSites(kernel) {
		claim := blockClaim{origin: fmt.Sprintf("the launch on line %d", launch.Pos.Line()), pos: launch.Pos}
		constant := true
		for axis, v := range launch.Launch().Block {
			n, ok := constantSize(v)
			claim.size[axis], constant = int(n), constant && ok
		}
		if constant {
			claims = append(claims, claim)
		}
	}
	return claims
}

// launchSites returns the gpu.launch_func ops that name a kernel.
func launchSites(kernel *mlir.Op) []*mlir.Op {
	host := kernel.Enclosing(mlir.BuiltinModule)
	if host == nil {
		return nil
	}
	var sites []*mlir.Op
	for _, function := range host.Body().Ops {
		if !function.Code.IsFunction() {
			continue
		}
		for op := range function.Walk() {
			if op.Code == mlir.GPULaunchFunc && op.Target() == kernel {
				sites = append(sites, op)
			}
		}
	}
	return sites
}

// constantSize returns the value of a constant, or of memref.dim on a static dimension.
func constantSize(v *mlir.Value) (int64, bool) {
	if v.Def == nil || v.Def.Code != mlir.MemRefDim {
		return v.ConstantInt()
	}
	dim, ok := v.Def.Operands[1].ConstantInt()
	if !ok || dim < 0 {
		return 0, false
	}
	for memref := v.Def.Operands[0]; ; memref = memref.Def.Operands[0] {
		if shape := memref.Type.Shape; dim < int64(len(shape)) && shape[dim] != mlir.Dynamic {
			return shape[dim], true
		}
		if memref.Def == nil || memref.Def.Code != mlir.MemRefCast {
			return 0, false
		}
	}
}

func sizeText(size [3]int) string { return fmt.Sprintf("%dx%dx%d", size[0], size[1], size[2]) }
