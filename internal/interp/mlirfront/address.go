package mlirfront

import (
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
)

func init() { define(evalAlignedPointer, mlir.MemRefExtractAlignedPointerAsIndex) }

// placeAt gives a kernel's memory its address, unless it has one, and returns the memory.
func (t *translator) placeAt(address int64, mem machine.Reg) machine.Reg {
	if id, known := t.Known(mem); known && t.addresses[id] == 0 {
		t.addresses[id] = address
	}
	return mem
}

func evalAlignedPointer(t *translator, op *mlir.Op) {
	if t.indexBits < 64 {
		t.Refuse("an address does not fit an index of %d bits; use %s", t.indexBits, diag.Flag("--index-bits", 64))
	}
	m, addresses, inKernel := t.memref(op.Operands[0]), t.addresses, t.launch != nil
	t.result(t.IntFunction(64, func(x []int64) int64 {
		if inKernel {
			return addresses[x[0]] + x[1]
		}
		return mlir.BufferAddress(x[0]) + x[1]
	}, m.Mem, m.Base))
}
