package mlirfront

import (
	"slices"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/value"
)

// Writes reports for each argument of a kernel whether a launch might write its buffer.
func Writes(kernel *mlir.Op) []bool { return WritesGiven(kernel, nil) }

// WritesGiven is Writes for any function, given the effects of the external ones.
func WritesGiven(fn *mlir.Op, effect func(name string) Effect) []bool {
	return (&usages{effect: effect}).of(fn, 0).writes
}

// ReadsInexact reports whether a launch might read a value that carries an error bound from earlier in the program.
func ReadsInexact(l Launch) bool {
	reads := new(usages).of(l.Kernel, 0).reads
	for i, arg := range l.Args {
		if (arg.View == nil || reads[i]) && machine.Inexact(arg) {
			return true
		}
	}
	for _, buffer := range l.Globals {
		if machine.Inexact(value.Value{View: &value.View{Buffer: buffer}}) {
			return true
		}
	}
	return false
}

// SharedAccess returns a gpu.dynamic_shared_memory whose bytes a kernel might read or write, or nil.
func SharedAccess(kernel *mlir.Op) *mlir.Op {
	known := &usages{}
	for _, fn := range kernel.Reachable() {
		for _, op := range slices.Collect(fn.Walk()) {
			for i, v := range op.Operands {
				for _, origin := range origins(v) {
					if def := origin.Def; def != nil && def.Code == mlir.GPUDynamicSharedMemory {
						if reads, writes := known.ofOperand(op, i, 0); reads || writes {
							return def
						}
					}
				}
			}
		}
	}
	return nil
}

// The ops that do only one thing with their memrefs. Any other that is not a view may do anything.
var (
	readers = []mlir.Code{
		mlir.MemRefLoad, mlir.AffineLoad, mlir.AffineVectorLoad, mlir.VectorLoad, mlir.VectorMaskedLoad, mlir.VectorExpandLoad,
		mlir.VectorGather, mlir.VectorTransferRead, mlir.GPUSubgroupMMALoadMatrix, mlir.LLVMLoad, mlir.BufferizationClone,
	}
	writers = []mlir.Code{
		mlir.MemRefStore, mlir.AffineStore, mlir.AffineVectorStore, mlir.VectorStore, mlir.VectorMaskedStore, mlir.VectorCompressStore,
		mlir.VectorScatter, mlir.VectorTransferWrite, mlir.GPUSubgroupMMAStoreMatrix, mlir.LLVMStore,
	}
	inspectors = []mlir.Code{
		mlir.MemRefDim, mlir.MemRefRank, mlir.MemRefPrefetch, mlir.AffinePrefetch, mlir.MemRefExtractAlignedPointerAsIndex, mlir.MemRefDMAWait, mlir.AffineDMAWait,
		mlir.GPUHostRegister, mlir.GPUHostUnregister,
	}
	// transforms read their first operand, and write their second.
	transforms = []mlir.Code{mlir.LinalgSoftmax, mlir.LinalgPack, mlir.LinalgUnpack, mlir.LinalgWinogradFilter, mlir.LinalgWinogradInput, mlir.LinalgWinogradOutput}
	aliases    = []mlir.Code{
		mlir.MemRefCast, mlir.MemRefMemorySpaceCast, mlir.LLVMAddrSpaceCast, mlir.MemRefAssumeAlignment, mlir.MemRefExtractStridedMetadata,
		mlir.BuiltinConversionCast, mlir.LLVMGetElementPtr,
	}
)

func isView(op *mlir.Op) bool { return viewOps[op.Code] != nil || slices.Contains(aliases, op.Code) }

// chooses reports whether an op hands its operands on as the results of a choice.
func chooses(op *mlir.Op) bool {
	return op.Code == mlir.ArithSelect || op.Code == mlir.SCFYield && op.Parent().Code == mlir.SCFIf
}

// origins returns the references that v may be, or be a view of. Any other value has none.
func origins(v *mlir.Value) (found []*mlir.Value) {
	if !isReference(v.Type) {
		return nil
	}
	seen := map[*mlir.Value]bool{}
	for pending := []*mlir.Value{v}; len(pending) > 0; pending = pending[1:] {
		v := pending[0]
		switch def := v.Def; {
		case seen[v]:
		case def != nil && isView(def):
			pending = append(pending, def.Operands[0])
		case def != nil && def.Code == mlir.ArithSelect:
			pending = append(pending, def.Operands[1:]...)
		case def != nil && def.Code == mlir.SCFIf:
			for _, region := range def.Regions {
				pending = append(pending, region.Blocks[0].Terminator().Operands[v.Index])
			}
		default:
			found = append(found, v)
		}
		seen[v] = true
	}
	return found
}

// usage is what a function might do with each of its arguments.
type usage struct{ reads, writes []bool }

// usages remembers the usage of each function met so far.
type usages struct {
	byFunction map[*mlir.Op]usage
	// effect, if nil, lets an external function do anything.
	effect func(name string) Effect
}

// of returns the usage of a function that is called from so many others.
func (known *usages) of(fn *mlir.Op, depth int) usage {
	if u, ok := known.byFunction[fn]; ok {
		return u
	}
	if known.byFunction == nil {
		known.byFunction = map[*mlir.Op]usage{}
	}
	n := len(fn.FuncType().Inputs)
	anything := slices.Repeat([]bool{true}, n)
	if known.byFunction[fn] = (usage{anything, anything}); fn.Body() == nil || depth > MaxCallDepth { // which also answers a recursive call
		return known.byFunction[fn]
	}
	u := usage{make([]bool, n), make([]bool, n)}
	for _, op := range slices.Collect(fn.Walk()) { // so that the walk's own stack is gone before a call is followed
		for i, v := range op.Operands {
			for _, origin := range origins(v) {
				if at := origin.Index; origin.Block == fn.Body() && at < n {
					reads, writes := known.ofOperand(op, i, depth)
					u.reads[at], u.writes[at] = u.reads[at] || reads, u.writes[at] || writes
				}
			}
		}
	}
	known.byFunction[fn] = u
	return u
}

func (known *usages) ofOperand(op *mlir.Op, i, depth int) (reads, writes bool) {
	switch {
	case op.Operands[i].Type.IsTensor():
		return true, false
	case isView(op):
		return i > 0, false // the shape of memref.reshape is read
	case slices.Contains(inspectors, op.Code) || chooses(op):
		return false, false
	case op.Code == mlir.MemRefCopy:
		return i == 0, i == 1
	case op.Code == mlir.MemRefDMAStart || op.Code == mlir.AffineDMAStart:
		return i == 0, op.Operands[i] == op.DMA().To.MemRef
	case op.Code == mlir.BufferizationToTensor:
		return true, op.BoolAttr("writable")
	case op.Code == mlir.FuncCall && op.Target().Body() == nil && known.effect != nil:
		handsOn := slices.ContainsFunc(op.Results, func(v *mlir.Value) bool { return isReference(v.Type) })
		return true, handsOn || known.effect(op.Target().SymName()) == Fills
	case op.Code == mlir.FuncCall:
		u := known.of(op.Target(), depth+1)
		return u.reads[i], u.writes[i]
	case op.Code == mlir.GPULaunchFunc:
		u := known.of(op.Target(), depth+1)
		for at, arg := range op.Launch().Args {
			writes = writes || arg == op.Operands[i] && u.writes[at]
		}
		return true, writes
	case op.Code == mlir.GPUMemcpy:
		return true, i < len(op.Operands)-1
	case op.Code.IsStructured():
		return true, i >= len(op.Structure().Inputs)
	case slices.Contains(transforms, op.Code):
		return true, i > 0
	}
	return !slices.Contains(writers, op.Code), !slices.Contains(readers, op.Code)
}
