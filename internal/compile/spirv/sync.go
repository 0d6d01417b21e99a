package spirv

import (
	"fmt"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/target"
)

// scopeOf returns the scope of the invocations that can reach a memory.
func (f *function) scopeOf(m *core.Memory) uint32 {
	switch {
	case !isBuffer(m) && !f.target.Lacks.WorkgroupAtomics:
		return spv.ScopeWorkgroup
	case f.vulkanModel:
		return spv.ScopeQueueFamily
	}
	return spv.ScopeDevice
}

// bufferSemantics returns the bit that names buffer memory.
func (f *function) bufferSemantics() uint32 {
	if f.openCL {
		return spv.MemorySemanticsCrossWorkgroupMemory
	}
	return spv.MemorySemanticsUniformMemory
}

func (f *function) barrier(scope uint32) {
	semantics := uint32(spv.MemorySemanticsWorkgroupMemory)
	if f.openCL && !f.target.Lacks.SequentialBarriers {
		semantics |= spv.MemorySemanticsSequentiallyConsistent
	} else {
		semantics |= spv.MemorySemanticsAcquireRelease
	}
	if f.plan.fencesBuffers {
		semantics |= f.bufferSemantics()
	}
	if scope == spv.ScopeSubgroup && f.workarounds.Has(workaround.SubgroupMemoryBarrier) {
		f.code.add(spv.OpMemoryBarrier, f.word(scope), f.word(semantics))
		return
	}
	f.code.add(spv.OpControlBarrier, f.word(scope), f.word(scope), f.word(semantics))
}

// atomicSemantics returns the given memory order, or relaxed where the kernel could not observe the difference.
func (f *function) atomicSemantics(op *core.Op, order uint32) id {
	if !f.plan.ordersAtomics || f.workarounds.Has(workaround.RelaxAtomics) || op.Mem.Space == core.Log || op.Flags.Has(core.Relaxed) {
		return f.word(spv.MemorySemanticsRelaxed)
	}
	if f.target.Lacks.OrderedAtomics {
		f.lacks("atomics that acquire and release")
	}
	return f.word(order | spv.MemorySemanticsWorkgroupMemory | f.bufferSemantics())
}

var atomics = map[core.Code]spv.Op{
	core.Invalid: spv.OpAtomicExchange,
	core.Add:     spv.OpAtomicIAdd,
	core.Sub:     spv.OpAtomicISub,
	core.And:     spv.OpAtomicAnd,
	core.Or:      spv.OpAtomicOr,
	core.Xor:     spv.OpAtomicXor,
	core.UMin:    spv.OpAtomicUMin,
	core.UMax:    spv.OpAtomicUMax,
	core.SMin:    spv.OpAtomicSMin,
	core.SMax:    spv.OpAtomicSMax,
	core.FAdd:    spv.OpAtomicFAddEXT,
}

func (f *function) atomic(op *core.Op) id {
	f.requireAtomic(op)
	typ, pointer, scope := f.typ(op.Result().Type), f.pieces(op)[0].pointer, f.word(f.scopeOf(op.Mem))
	if op.Code == core.AtomicLoad {
		return f.emit(spv.OpAtomicLoad, typ, pointer, scope, f.atomicSemantics(op, spv.MemorySemanticsAcquire))
	}
	semantics := f.atomicSemantics(op, spv.MemorySemanticsAcquireRelease)
	if op.Code == core.CompareSwap {
		return f.emit(spv.OpAtomicCompareExchange, typ, pointer, scope, semantics,
			f.atomicSemantics(op, spv.MemorySemanticsAcquire), f.value(op.Args[2]), f.value(op.Args[1]))
	}
	instruction, ok := atomics[op.Combine]
	if !ok {
		f.illegal("atomic %s", op.Combine)
	}
	return f.emit(instruction, typ, pointer, scope, semantics, f.value(op.Args[1]))
}

// requireAtomic asks for the capability and the feature of an atomic op.
func (f *function) requireAtomic(op *core.Op) {
	t, feature := op.Result().Type, "shaderBuffer"
	if op.Mem.Space == core.Workgroup {
		feature = "shaderShared"
	} else if f.target.Lacks.DeviceAtomics {
		f.lacks("atomics of device scope")
	}
	switch {
	case op.Mem.Space == core.Private || t.Bits < 32 || t.IsFloat() && op.Combine != core.FAdd:
		f.illegal("such atomic on %s in %s memory", t, op.Mem.Space)
	case t == core.I64:
		f.require(target.Int64Atomics)
		f.requireFeature(feature + "Int64Atomics")
	case t.IsFloat():
		f.require(target.Capability(fmt.Sprintf("AtomicFloat%dAddEXT", t.Bits)))
		f.requireFeature(fmt.Sprintf("%sFloat%dAtomicAdd", feature, t.Bits))
	}
}

// subgroupType returns the type of a subgroup op's value.
func (f *function) subgroupType(t core.Type) id {
	if t != core.Bool && t.Bits != 32 && t != core.F64 {
		f.requireFeature("shaderSubgroupExtendedTypes")
	}
	return f.typ(t)
}

func (f *function) shuffle(op *core.Op) id {
	f.require(target.GroupNonUniformShuffle)
	instruction := spv.OpGroupNonUniformShuffle
	if op.Code == core.ShuffleXor {
		instruction = spv.OpGroupNonUniformShuffleXor
	}
	return f.emit(instruction, f.subgroupType(op.Result().Type), f.word(spv.ScopeSubgroup), f.value(op.Args[0]), f.value(op.Args[1]))
}

var reductions = map[core.Code]instruction{
	core.Add:  {op: spv.OpGroupNonUniformIAdd, logical: spv.OpGroupNonUniformLogicalXor},
	core.Mul:  {op: spv.OpGroupNonUniformIMul, logical: spv.OpGroupNonUniformLogicalAnd},
	core.And:  {op: spv.OpGroupNonUniformBitwiseAnd, logical: spv.OpGroupNonUniformLogicalAnd},
	core.Or:   {op: spv.OpGroupNonUniformBitwiseOr, logical: spv.OpGroupNonUniformLogicalOr},
	core.Xor:  {op: spv.OpGroupNonUniformBitwiseXor, logical: spv.OpGroupNonUniformLogicalXor},
	core.UMin: {op: spv.OpGroupNonUniformUMin, logical: spv.OpGroupNonUniformLogicalAnd},
	core.UMax: {op: spv.OpGroupNonUniformUMax, logical: spv.OpGroupNonUniformLogicalOr},
	core.SMin: {op: spv.OpGroupNonUniformSMin, logical: spv.OpGroupNonUniformLogicalOr},
	core.SMax: {op: spv.OpGroupNonUniformSMax, logical: spv.OpGroupNonUniformLogicalAnd},
	core.FAdd: {op: spv.OpGroupNonUniformFAdd},
	core.FMul: {op: spv.OpGroupNonUniformFMul},
}

func (f *function) reduce(op *core.Op) id {
	t, size := op.Result().Type, op.Args[1]
	instruction := reductions[op.Combine].op
	if t == core.Bool {
		instruction = reductions[op.Combine].logical
	}
	if instruction == 0 || !op.Args[2].Is(1) {
		f.illegal("such subgroup reduction by %s", op.Combine)
	}
	typ, scope, x := f.subgroupType(t), f.word(spv.ScopeSubgroup), f.value(op.Args[0])
	if size.Is(0) {
		f.require(target.GroupNonUniformArithmetic)
		return f.emit(instruction, typ, scope, spv.GroupOperationReduce, x)
	}
	f.require(target.GroupNonUniformClustered)
	return f.emit(instruction, typ, scope, spv.GroupOperationClusteredReduce, x, f.value(size))
}
