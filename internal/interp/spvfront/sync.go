package spvfront

import (
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value"
)

// Atomics, fences and barriers. docs/reference/spirv.md states the memory model.
//
// Beyond that:
//
//   - An invocation that has used the result of an atomic comes after the earlier atomics on that element, so the last
//     workgroup may reset its counter.
//   - Stores of one value by several invocations are a warning.
//
// MakeAvailable and MakeVisible count wherever in the binary they stand. Three habits of real compilers are taken as
// they are meant. Outside Vulkan's memory model, a barrier with no semantics is GLSL's barrier(), and any barrier
// stands for an acquire fence. In a binary made from OpenCL C, atomics work across the device whatever their scope.

var integerAtomics = map[spv.Op]*machine.IntOp{
	spv.OpAtomicIAdd: machine.AddI, spv.OpAtomicISub: machine.AddI, spv.OpAtomicIIncrement: machine.AddI, spv.OpAtomicIDecrement: machine.AddI,
	spv.OpAtomicSMin: machine.MinS, spv.OpAtomicUMin: machine.MinU, spv.OpAtomicSMax: machine.MaxS, spv.OpAtomicUMax: machine.MaxU,
	spv.OpAtomicAnd: machine.AndI, spv.OpAtomicOr: machine.OrI, spv.OpAtomicXor: machine.XorI,
}

var floatAtomics = map[spv.Op]*machine.FloatOp{
	spv.OpAtomicFAddEXT: machine.AddF, spv.OpAtomicFMinEXT: machine.MinNumF, spv.OpAtomicFMaxEXT: machine.MaxNumF,
}

var otherAtomics = map[spv.Op]func(t *translator, at machine.Address, observed bool) []reg{
	spv.OpAtomicLoad: func(t *translator, at machine.Address, _ bool) []reg { return []reg{t.AtomicLoad(at)} },
	spv.OpAtomicStore: func(t *translator, at machine.Address, _ bool) []reg {
		t.AtomicExchange(at, t.scalar(3), false)
		return nil
	},
	spv.OpAtomicExchange: func(t *translator, at machine.Address, observed bool) []reg {
		return []reg{t.AtomicExchange(at, t.scalar(3), observed)}
	},
	spv.OpAtomicCompareExchange:     compareExchange,
	spv.OpAtomicCompareExchangeWeak: compareExchange,
	spv.OpAtomicFlagTestAndSet: func(t *translator, at machine.Address, observed bool) []reg {
		return []reg{t.CompareInts(machine.Less|machine.Greater, false, t.AtomicExchange(at, t.Constant(1), observed), t.Constant(0))}
	},
	spv.OpAtomicFlagClear: func(t *translator, at machine.Address, _ bool) []reg {
		t.AtomicExchange(at, t.Constant(0), false)
		return nil
	},
}

func compareExchange(t *translator, at machine.Address, observed bool) []reg {
	return []reg{t.CompareExchange(at, t.scalar(5), t.scalar(4), observed)}
}

func isAtomic(op spv.Op) bool {
	return integerAtomics[op] != nil || floatAtomics[op] != nil || otherAtomics[op] != nil
}

func init() {
	for op := range integerAtomics {
		define(evalAtomic, op)
	}
	for op := range floatAtomics {
		define(evalAtomic, op)
	}
	for op := range otherAtomics {
		define(evalAtomic, op)
	}
	define(evalControlBarrier, spv.OpControlBarrier)
	define(func(t *translator) { t.fence(t.scopeAt(0), t.semanticsAt(1)) }, spv.OpMemoryBarrier)
	define(evalAsyncCopy, spv.OpGroupAsyncCopy)
	define(func(t *translator) { t.Barrier(machine.FenceBuffers | machine.FenceWorkgroup) }, spv.OpGroupWaitEvents)
}

// semantics is the operand of that name.
type semantics int64

const (
	bufferMemory = spv.MemorySemanticsUniformMemory | spv.MemorySemanticsCrossWorkgroupMemory
	bothWays     = spv.MemorySemanticsAcquireRelease | spv.MemorySemanticsSequentiallyConsistent
)

// semanticsAt returns an operand. One that is only known as the kernel runs is taken to be the strongest.
func (t *translator) semanticsAt(i int) semantics {
	if n, known := t.Known(t.scalar(i)); known {
		return semantics(n)
	}
	return bothWays | bufferMemory | spv.MemorySemanticsWorkgroupMemory
}

// noteSemantics enters in the modes what a barrier or an atomic does for the accesses around it.
func (t *translator) noteSemantics(inst *spv.Instruction) {
	at := 2
	if inst.Op == spv.OpMemoryBarrier {
		at = 1
	} else if inst.Op != spv.OpControlBarrier && !isAtomic(inst.Op) {
		return
	}
	s, known := t.module.Integer(inst.Words[at])
	t.modes.makesAvailable = t.modes.makesAvailable || !known || s&spv.MemorySemanticsMakeAvailable != 0
	t.modes.makesVisible = t.modes.makesVisible || !known || s&spv.MemorySemanticsMakeVisible != 0
}

// scopeAt is semanticsAt for a scope.
func (t *translator) scopeAt(i int) int64 {
	if n, known := t.Known(t.scalar(i)); known {
		return n
	}
	return spv.ScopeDevice
}

func spansWorkgroups(scope int64) bool {
	return scope == spv.ScopeCrossDevice || scope == spv.ScopeDevice || scope == spv.ScopeQueueFamily
}

func (s semantics) acquires() bool { return s&(bothWays|spv.MemorySemanticsAcquire) != 0 }

func (s semantics) releases() bool { return s&(bothWays|spv.MemorySemanticsRelease) != 0 }

func (s semantics) memories() (fence machine.Fence) {
	if s&bufferMemory != 0 {
		fence |= machine.FenceBuffers
	}
	if s&spv.MemorySemanticsWorkgroupMemory != 0 {
		fence |= machine.FenceWorkgroup
	}
	return fence
}

func evalAtomic(t *translator) {
	y := t.pointeeOf(t.argType(0))
	if y.scalar == nil || y.elem != nil {
		t.unsupported(t.op.String() + " on anything but a scalar")
	}
	at, s := t.address(t.pointerOf(t.args[0]), 0, y.scalar, 1, access{coherent: true}), t.semanticsAt(2)
	orders := s.memories() != 0 || t.module.OpenCL
	if !t.launch.OrderedAtomics {
		at.NoAcquire, at.NoRelease = !orders || !s.acquires(), !orders || !s.releases()
	}
	// Compilers of OpenCL C give its older atomics the scope of a workgroup, though they work across the device.
	at.WorkgroupScope = !spansWorkgroups(t.scopeAt(1)) && t.argType(0).class != spv.StorageClassWorkgroup && !t.modes.fromOpenCLC
	observed := t.flows.indirect[t.inst.Result]
	if other := otherAtomics[t.op]; other != nil {
		t.result(other(t, at, observed)...)
		return
	}
	if float := floatAtomics[t.op]; float != nil {
		t.result(t.Atomic(at, machine.Combiner{Float: float, Type: t.floatOf(y)}, t.scalar(3), observed))
		return
	}
	var x reg
	switch t.op {
	case spv.OpAtomicIIncrement:
		x = t.Constant(1)
	case spv.OpAtomicIDecrement:
		x = t.Constant(-1)
	case spv.OpAtomicISub:
		x = t.Int(machine.SubI, t.bitsOf(y), t.Constant(0), t.scalar(3))
	default:
		x = t.scalar(3)
	}
	t.result(t.Atomic(at, machine.Combiner{Int: integerAtomics[t.op], Bits: t.bitsOf(y)}, x, observed))
}

// fence emits a memory barrier. Outside Vulkan's memory model, one that names no order has both.
func (t *translator) fence(scope int64, s semantics) {
	if !t.modes.vulkanModel && !s.acquires() && !s.releases() {
		s |= bothWays
	}
	if s.acquires() && s.memories() != 0 {
		t.AcquireFence()
	}
	switch {
	case !s.releases() || s.memories() == 0 || scope == spv.ScopeInvocation:
	case scope == spv.ScopeSubgroup:
		t.ReleaseFence(0, false)
	default:
		t.ReleaseFence(s.memories(), spansWorkgroups(scope))
	}
}

func evalControlBarrier(t *translator) {
	execution, scope, s := t.scopeAt(0), t.scopeAt(1), t.semanticsAt(2)
	// Older compilers write GLSL's barrier() so, and Vulkan's conformance tests hold drivers to that.
	if s == 0 && !t.modes.vulkanModel && !t.module.OpenCL {
		s = spv.MemorySemanticsAcquireRelease | spv.MemorySemanticsWorkgroupMemory
	}
	if execution == spv.ScopeSubgroup || spansWorkgroups(scope) {
		t.fence(scope, s)
	}
	switch {
	case execution == spv.ScopeInvocation:
	case execution == spv.ScopeSubgroup:
		t.SubgroupBarrier()
	case scope == spv.ScopeSubgroup || scope == spv.ScopeInvocation:
		t.Barrier(0)
	default:
		t.Barrier(s.memories())
	}
	// GLSL's and CUDA's own examples let a barrier stand for the acquire.
	if !t.modes.vulkanModel || s.acquires() && s.memories() != 0 {
		t.AcquireFence()
	}
}

// evalAsyncCopy shares the elements out among the workgroup. To wait for its event is a barrier.
func evalAsyncCopy(t *translator) {
	to, from, y := t.pointerOf(t.args[1]), t.pointerOf(t.args[2]), t.elementAt(1)
	wide := func(i int) reg { return t.Resize(t.scalar(i), t.bitsOf(t.argType(i)), 64, false, 0) }
	count, stride, block := wide(3), wide(4), t.launch.Block
	if t.literal(0) != spv.ScopeWorkgroup {
		t.unsupported("an asynchronous copy by a subgroup")
	}
	t.Barrier(0)
	// Each copies another element than it is likely to use, so that a missing wait or barrier is a race.
	size := int64(block[0] * block[1] * block[2])
	first := t.Int(machine.RemU, 64, t.plus(t.LocalIndex(), t.Constant(size/3+1)), t.Constant(size))
	t.For(machine.Range{From: first, To: count, By: t.Constant(size), Bits: 64}, nil, func(i reg) {
		toIndex, fromIndex := i, t.Int(machine.MulI, 64, i, stride)
		if t.argType(2).class == spv.StorageClassWorkgroup {
			toIndex, fromIndex = fromIndex, toIndex
		}
		t.storeTo(t.advanced(to, toIndex, y.size), y, t.loadFrom(t.advanced(from, fromIndex, y.size), y, access{}), access{})
	})
	t.result(t.fromBits(value.I64, 1))
}
