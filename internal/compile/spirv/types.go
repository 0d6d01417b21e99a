package spirv

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/target"
)

// internKey is a type or a scalar constant, without its result id.
type internKey struct {
	op       spv.Op
	operands [5]uint32
}

func (m *module) intern(op spv.Op, operands []uint32) (result id, fresh bool) {
	key := internKey{op: op}
	copy(key.operands[:], operands)
	if result = m.interned[key]; result != 0 {
		return result, false
	}
	result = m.newID()
	m.interned[key] = result
	return result, true
}

// declareType returns the one type with this definition.
func (m *module) declareType(op spv.Op, operands ...uint32) id {
	result, fresh := m.intern(op, operands)
	if fresh {
		m.declarations.add(op, append([]uint32{result}, operands...)...)
	}
	return result
}

// newType declares a type that is distinct from all others.
func (m *module) newType(op spv.Op, operands ...uint32) id {
	result := m.newID()
	m.declarations.add(op, append([]uint32{result}, operands...)...)
	return result
}

// arithmeticCapability returns what it takes to compute with a type, or "".
func arithmeticCapability(t core.Type) target.Capability {
	switch t.Elem() {
	case core.I8:
		return target.Int8
	case core.I16:
		return target.Int16
	case core.I64:
		return target.Int64
	case core.F16:
		return target.Float16
	case core.F64:
		return target.Float64
	}
	return ""
}

// storageCapability returns what it takes to keep a type in a Vulkan buffer, or "".
func storageCapability(t core.Type) target.Capability {
	switch t.Bits {
	case 8:
		return target.StorageBuffer8BitAccess
	case 16:
		return target.StorageBuffer16BitAccess
	}
	return ""
}

// computesWith reports whether the target has arithmetic on a type.
func (m *module) computesWith(t core.Type) bool {
	c := arithmeticCapability(t)
	return c == "" || m.target.Has(c)
}

func (m *module) requireArithmetic(t core.Type) {
	if c := arithmeticCapability(t); c != "" {
		m.require(c)
	}
}

// typ returns a type that is computed with.
func (m *module) typ(t core.Type) id {
	m.requireArithmetic(t)
	if !t.IsMatrix() {
		return m.scalarType(t)
	}
	m.require(target.CooperativeMatrixKHR)
	use := [...]uint32{
		core.UseA:           spv.CooperativeMatrixUseMatrixAKHR,
		core.UseB:           spv.CooperativeMatrixUseMatrixBKHR,
		core.UseAccumulator: spv.CooperativeMatrixUseMatrixAccumulatorKHR,
	}[t.Use]
	return m.declareType(spv.OpTypeCooperativeMatrixKHR, m.scalarType(t.Elem()),
		m.word(spv.ScopeSubgroup), m.word(uint32(t.Rows)), m.word(uint32(t.Cols)), m.word(use))
}

// storedType returns a type that is only loaded, stored or converted. Where the
// target has no arithmetic on it, its storage capability is enough for that.
func (m *module) storedType(t core.Type) id {
	if c := storageCapability(t); c != "" && !m.openCL && !t.IsMatrix() {
		if m.capabilities[c] {
			return m.scalarType(t)
		}
		if m.target.Has(c) && !m.computesWith(t) {
			m.require(c)
			return m.scalarType(t)
		}
	}
	return m.typ(t)
}

// scalarType asks for no capability. Integers are unsigned: the op gives the sign.
func (m *module) scalarType(t core.Type) id {
	switch t {
	case core.Bool:
		return m.declareType(spv.OpTypeBool)
	case core.I8, core.I16, core.I32, core.I64:
		return m.declareType(spv.OpTypeInt, uint32(t.Bits), 0)
	case core.F16, core.F32, core.F64:
		return m.declareType(spv.OpTypeFloat, uint32(t.Bits))
	}
	m.illegal("type %s", t)
	return 0
}

// vectorType returns the element type itself for one lane.
func (m *module) vectorType(elem id, lanes int) id {
	if lanes == 1 {
		return elem
	}
	if lanes > maxLanes {
		m.illegal("vector of %d elements", lanes)
	}
	return m.declareType(spv.OpTypeVector, elem, uint32(lanes))
}

// maxLanes is the length of the longest vector that every target has.
const maxLanes = 4

func (m *module) pointerType(class uint32, to id) id {
	return m.declareType(spv.OpTypePointer, class, to)
}

// functionType takes the result's type and then the parameters'.
func (m *module) functionType(signature []id) id {
	key := string(spv.Bytes(signature))
	if m.signatures[key] == 0 {
		m.signatures[key] = m.newType(spv.OpTypeFunction, signature...)
	}
	return m.signatures[key]
}

// addressType returns OpenCL's size_t, which no kernel can do without.
func (m *module) addressType() id {
	if m.address == core.I64 && !m.capabilities[target.Int64] {
		m.declare(target.Int64)
	}
	return m.scalarType(m.address)
}

// constant returns the scalar with these bits.
func (m *module) constant(t core.Type, bits uint64) id {
	typ := m.typ(t)
	op, literal := spv.OpConstant, []uint32{uint32(bits), uint32(bits >> 32)}[:(t.Bits+31)/32]
	if t == core.Bool {
		op, literal = spv.OpConstantFalse, nil
		if bits != 0 {
			op = spv.OpConstantTrue
		}
	}
	result, fresh := m.intern(op, append([]uint32{typ}, literal...))
	if fresh {
		m.declarations.add(op, append([]uint32{typ, result}, literal...)...)
	}
	return result
}

// word returns a 32-bit constant.
func (m *module) word(n uint32) id { return m.constant(core.I32, uint64(n)) }

// composite returns a new constant vector or array.
func (m *module) composite(typ id, parts []id) id {
	result := m.newID()
	m.declarations.add(spv.OpConstantComposite, append([]uint32{typ, result}, parts...)...)
	return result
}
