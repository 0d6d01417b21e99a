package spirv

import (
	"sync"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/target"
)

// The Kernel flavour, for OpenCL:
//
//   - Addressing: Physical64 with a 64-bit index, the default; Physical32 with --index-bits 32 or without Int64. For a
//     device, the width of its addresses.
//   - Math: OpenCL.std, with ContractionOff.
//   - Memrefs and pointers without an address space: CrossWorkgroup pointers.
//   - Workgroup memory: Workgroup variables. Dynamic shared memory is a trailing Workgroup pointer.
//   - Constant globals: CrossWorkgroup variables. Past 16 KiB, if mutable, or on a device without such variables, they
//     are pointer parameters.
//   - Float and integer arithmetic that ends in a wide store: vectors of up to four, since a CPU's compiler does not
//     vectorize across barriers.

// function is an entry point that is being written.
type function struct {
	*module
	Entry
	entry entryPoint
	plan  *memoryPlan
	facts func() *core.Facts

	values      []id // by core.Value.ID
	label       id   // of the block being written
	depth       int  // of that block in branches and loops
	locals      section
	code        section
	floatWidths map[uint8]bool

	// The last OpLine gives this line, stands in the block of lineLabel, and ends at lineEnd in the code.
	line      diag.Pos
	lineLabel id
	lineEnd   int

	packing packing
	vectors map[tuple]id // of the packs written so far

	arrays map[view]array
	params []parameter
	// pointees has the element type of each pointer parameter of an OpenCL kernel.
	pointees map[id]core.Type
}

func emitFunction(m *module, entry Entry) {
	k := entry.Kernel
	f := &function{
		module:      m,
		Entry:       entry,
		entry:       entryPoint{function: m.newID(), name: k.Name},
		facts:       sync.OnceValue(func() *core.Facts { return core.Analyze(k) }),
		pointees:    map[id]core.Type{},
		plan:        planMemory(k),
		values:      make([]id, k.NumValues()),
		label:       m.newID(),
		floatWidths: map[uint8]bool{},
		arrays:      map[view]array{},
		vectors:     map[tuple]id{},
	}
	f.standAtKernel()
	if !validName(k.Name) {
		m.fail(diag.Errorf(k.Pos, diag.Input, "an entry point's name must have 1 to %d bytes, none of them zero", maxName))
	}
	m.name(f.entry.function, k.Name)

	var parameters section
	signature := []id{m.declareType(spv.OpTypeVoid)}
	if m.openCL {
		f.packing = findVectors(k)
		signature = append(signature, f.declareParameters(&parameters)...)
	} else {
		if entry.PairHalves {
			f.packing = findPairs(k)
		}
		f.declareParameterBlocks()
	}
	first := f.label
	f.moveTo(k.Pos)
	f.block(k.Body)
	f.code.add(spv.OpReturn)
	f.standAtKernel()
	f.declareUnusedBuffers()
	f.declareModes()

	m.addLine(&m.functions, k.Pos)
	m.functions.add(spv.OpFunction, signature[0], f.entry.function, 0, m.functionType(signature))
	m.functions = append(m.functions, parameters...)
	m.functions.add(spv.OpLabel, first)
	m.functions = append(append(m.functions, f.locals...), f.code...)
	m.functions.add(spv.OpFunctionEnd)
	m.entryPoints = append(m.entryPoints, f.entry)
}

func (f *function) standAtKernel() {
	f.pos, f.origin = f.Kernel.Pos, "@"+f.Kernel.Name
}

// emit adds an instruction that has a result.
func (f *function) emit(op spv.Op, typ id, operands ...uint32) id {
	result := f.newID()
	f.code = append(append(f.code, uint32(len(operands)+3)<<16|uint32(op), typ, result), operands...)
	return result
}

// extended adds an instruction of the flavour's extended set.
func (f *function) extended(number uint32, typ id, operands ...id) id {
	if f.extendedSet == 0 {
		f.extendedSet = f.newID()
	}
	return f.emit(spv.OpExtInst, typ, append([]uint32{f.extendedSet, number}, operands...)...)
}

// value returns a value that is computed with.
func (f *function) value(v *core.Value) id {
	f.requireArithmetic(v.Type)
	return f.storedValue(v)
}

// storedValue returns a value that is only stored or converted; see storedType.
func (f *function) storedValue(v *core.Value) id {
	if bits, ok := v.Const(); ok && f.values[v.ID] == 0 {
		if v.Type.Bits < 32 && !f.computesWith(v.Type) {
			return f.narrowConstant(v.Type, bits)
		}
		f.values[v.ID] = f.constant(v.Type, bits)
	}
	return f.values[v.ID]
}

func (f *function) valueList(values []*core.Value) []id {
	ids := make([]id, len(values))
	for i, v := range values {
		ids[i] = f.value(v)
	}
	return ids
}

func (f *function) define(v *core.Value, result id) { f.values[v.ID] = result }

// local declares a variable of the function.
func (f *function) local(typ id, initializer ...id) id {
	result := f.newID()
	f.locals.add(spv.OpVariable, append([]uint32{f.pointerType(spv.StorageClassFunction, typ), result, spv.StorageClassFunction}, initializer...)...)
	return result
}

// global declares a variable of the module, with at most one initializer.
func (f *function) global(class uint32, typ id, initializer ...id) id {
	pointer, result := f.pointerType(class, typ), f.newID()
	f.declarations.add(spv.OpVariable, append([]uint32{pointer, result, class}, initializer...)...)
	if class != spv.StorageClassInput {
		f.entry.globals = append(f.entry.globals, result)
	}
	return result
}

// maxDepth is how deep SPIR-V lets structured control flow nest.
const maxDepth = 1023

func (f *function) block(b *core.Block) {
	if f.depth > maxDepth && !f.openCL {
		f.fail(diag.Errorf(f.pos, diag.Input, "branches and loops nest more than %d deep here, which is SPIR-V's limit", maxDepth))
		return
	}
	f.depth++
	defer func() { f.depth-- }()
	defer f.moveTo(f.line) // the branch that ends it is that of the op around it
	for _, op := range b.Ops {
		f.moveTo(op.Pos)
		f.pos, f.origin = op.Pos, op.Origin
		if f.origin == "" {
			f.origin = op.Code.String()
		}
		f.noteFloats(op)
		if op.Code == core.Loop {
			f.loop(op)
			continue
		}
		if len(op.Results) != 1 || !f.packing.skips(op.Result()) {
			f.op(op)
		}
		for _, pack := range f.packing.packs[op] {
			f.writePack(pack)
		}
	}
}

// noteFloats records the widths of the floats that an op computes with.
func (f *function) noteFloats(op *core.Op) {
	if op.Code == core.Load || op.Code == core.Store || op.Code == core.ReadParam {
		return
	}
	for _, values := range [][]*core.Value{op.Args, op.Results} {
		for _, v := range values {
			if v.Type.Kind == core.Float {
				f.floatWidths[v.Type.Bits] = true
			}
		}
	}
}

func (f *function) op(op *core.Op) {
	switch op.Code {
	case core.If:
		f.branch(op)
	case core.ExitIf:
		f.exit(op)
	case core.Load:
		f.load(op)
	case core.Store:
		f.store(op)
	case core.MatrixStore:
		f.matrixStore(op)
	case core.Barrier:
		f.barrier(spv.ScopeWorkgroup)
	case core.SubgroupBarrier:
		f.require(target.GroupNonUniform)
		f.barrier(spv.ScopeSubgroup)
	case core.Split:
		f.defineAll(op.Results, f.split(f.value(op.Args[0]), op.Result().Type, len(op.Results)))
	default:
		f.define(op.Result(), f.expression(op))
	}
}

func (f *function) defineAll(values []*core.Value, results []id) {
	for i, v := range values {
		f.define(v, results[i])
	}
}

// expression writes an op with one result.
func (f *function) expression(op *core.Op) id {
	switch op.Code {
	case core.ReadParam:
		return f.readParam(op)
	case core.LocalID, core.GroupID, core.GroupCount, core.LaneID, core.SubgroupID, core.SubgroupSize, core.SubgroupCount:
		return f.readID(op)
	case core.AtomicLoad, core.Atomic, core.CompareSwap:
		return f.atomic(op)
	case core.Shuffle, core.ShuffleXor:
		return f.shuffle(op)
	case core.SubgroupReduce:
		return f.reduce(op)
	case core.MatrixLoad, core.MatrixMulAdd, core.MatrixSplat, core.MatrixMap, core.MatrixExtract, core.MatrixInsert:
		return f.matrix(op)
	case core.Trunc, core.ZExt, core.SExt, core.FConvert:
		return f.resize(op)
	case core.SDot, core.UDot, core.SUDot:
		return f.dot(op)
	case core.FCmp:
		return f.compareFloats(op)
	case core.Select:
		return f.choose(op)
	case core.Join:
		return f.join(f.valueList(op.Args), op.Args[0].Type, f.typ(op.Result().Type))
	}
	return f.arithmetic(op)
}
