package mlir

import "slices"

// The accessors return a zero value for an attribute that is absent or of
// another kind. The verifier has checked those that an op is defined to have.

// Attr returns the attribute of that name, or nil.
func (op *Op) Attr(name string) Attr { return op.Attrs.Get(name) }

// HasAttr reports whether the attribute is present.
func (op *Op) HasAttr(name string) bool { return op.Attr(name) != nil }

// IntAttr returns an integer attribute's value.
func (op *Op) IntAttr(name string) int64 {
	n, _ := op.Attr(name).(IntAttr)
	return n.Value
}

// BoolAttr reports whether the attribute is a unit attribute or true.
func (op *Op) BoolAttr(name string) bool {
	_, unit := op.Attr(name).(UnitAttr)
	return unit || op.IntAttr(name) != 0
}

// StringAttr returns a string attribute's value.
func (op *Op) StringAttr(name string) string {
	s, _ := op.Attr(name).(StringAttr)
	return string(s)
}

// IntsAttr returns a list of integers or booleans, however it is stored; see Ints.
func (op *Op) IntsAttr(name string) []int64 {
	values, _ := Ints(op.Attr(name))
	return values
}

// ArrayAttr returns an array attribute's items.
func (op *Op) ArrayAttr(name string) ArrayAttr {
	items, _ := op.Attr(name).(ArrayAttr)
	return items
}

// TypeAttr returns a type attribute's value.
func (op *Op) TypeAttr(name string) *Type {
	t, _ := op.Attr(name).(*Type)
	return t
}

// MapAttr returns an affine map attribute's value.
func (op *Op) MapAttr(name string) *AffineMap {
	m, _ := op.Attr(name).(*AffineMap)
	return m
}

// Enum returns the keyword of an enumerated attribute, whether MLIR stores it as
// a number or as a dialect's attribute: "slt" for arith.cmpi's "predicate",
// "addf" for memref.atomic_rmw's "kind", "xor" for gpu.shuffle's "mode".
func (op *Op) Enum(name string) string {
	switch a := op.Attr(name).(type) {
	case *DialectAttr:
		return a.Keyword()
	case IntAttr:
		if words := numberedEnum(op.Code, name); a.Value >= 0 && a.Value < int64(len(words)) {
			return words[a.Value]
		}
	}
	return ""
}

// HasFlag reports whether a set of flags holds one: "nsw" in "overflowFlags", or
// "contract" in "fastmath", where "fast" holds them all.
func (op *Op) HasFlag(name, flag string) bool {
	flags, ok := op.Attr(name).(*DialectAttr)
	return ok && slices.ContainsFunc(flags.Params, func(p NamedAttr) bool {
		return p.Value == KeywordAttr(flag) || p.Value == KeywordAttr("fast")
	})
}

// Axis returns 0, 1 or 2 for the x, y or z of gpu.thread_id and its siblings.
func (op *Op) Axis() int { return slices.Index([]string{"x", "y", "z"}, op.Enum("dimension")) }

// Segment returns the i-th group of operands of an op that has operandSegmentSizes.
func (op *Op) Segment(i int) []*Value {
	sizes := op.IntsAttr(segmentSizes)
	start := int64(0)
	for _, n := range sizes[:i] {
		start += n
	}
	return op.Operands[start : start+sizes[i]]
}

const segmentSizes = "operandSegmentSizes"

// SuccessorOperands returns the values that a branch passes to Successors[i].
// The first successor of cf.switch is its default.
func (op *Op) SuccessorOperands(i int) []*Value {
	switch {
	case op.Code == CFBr:
		return op.Operands
	case op.Code == AsyncCoroSuspend:
		return nil
	case op.Code == CFCondBr || i == 0:
		return op.Segment(1 + i)
	}
	sizes := op.IntsAttr("case_operand_segments")
	cases := op.Segment(2)
	if len(cases) == 0 {
		return nil
	}
	for _, n := range sizes[:i-1] {
		cases = cases[n:]
	}
	return cases[:sizes[i-1]]
}

// OnTensors reports whether the op is one for scalars, vectors or memrefs that is applied to tensors, as only host code may.
func (op *Op) OnTensors() bool {
	if op.Code.IsElementwise() {
		return op.Operands[0].Type.IsTensor()
	}
	return slices.Contains([]Code{VectorTransferRead, VectorTransferWrite, VectorGather, VectorScatter}, op.Code) && op.Operand("base").Type.IsTensor()
}

// Mixed is an index that is either a constant or an operand.
type Mixed struct {
	// Value is nil for a constant.
	Value *Value
	Const int64
}

// MixedAttr merges a list attribute such as static_offsets with the operands
// that stand where it has Dynamic.
func (op *Op) MixedAttr(name string, dynamic []*Value) []Mixed {
	static := op.IntsAttr(name)
	list := make([]Mixed, len(static))
	for i, n := range static {
		if list[i].Const = n; n == Dynamic {
			list[i].Value, dynamic = dynamic[0], dynamic[1:]
		}
	}
	return list
}

// FuncType returns a function's signature.
func (op *Op) FuncType() *Type { return op.TypeAttr("function_type") }

// Params returns a defined function's arguments, without its attributions.
func (op *Op) Params() []*Value { return op.Body().Args[:len(op.FuncType().Inputs)] }

// ArgAttrs returns the attributes of a function's i-th argument.
func (op *Op) ArgAttrs(i int) DictAttr {
	if all := op.ArrayAttr("arg_attrs"); i < len(all) {
		attrs, _ := all[i].(DictAttr)
		return attrs
	}
	return nil
}

// LaunchIDs is how many arguments of gpu.launch's body come before its
// attributions: block ids, thread ids, grid sizes and block sizes, x to z.
const LaunchIDs = 12

// Attributions returns the workgroup and private buffers of a function or gpu.launch.
func (op *Op) Attributions() (workgroup, private []*Value) {
	first := LaunchIDs
	if op.Code != GPULaunch {
		first = len(op.FuncType().Inputs)
	}
	buffers, n := op.Body().Args[first:], op.IntAttr("workgroup_attributions")
	return buffers[:n], buffers[n:]
}

// LaunchOperands are the operands of gpu.launch or gpu.launch_func.
type LaunchOperands struct {
	Dependencies []*Value
	Grid, Block  [3]*Value
	// SharedBytes is the size of dynamic shared memory, or nil.
	SharedBytes *Value
	// Args are gpu.launch_func's kernel arguments.
	Args []*Value
}

// Launch sorts the operands of gpu.launch or gpu.launch_func.
func (op *Op) Launch() LaunchOperands {
	launch := LaunchOperands{Dependencies: op.Segment(0)}
	for axis := range 3 {
		launch.Grid[axis], launch.Block[axis] = op.Segment(1 + axis)[0], op.Segment(4 + axis)[0]
	}
	if shared := op.Segment(10); len(shared) > 0 {
		launch.SharedBytes = shared[0]
	}
	if op.Code == GPULaunchFunc {
		launch.Args = op.Segment(11)
	}
	return launch
}

// ConstantInt returns v's value if an integer constant op defines it.
func (v *Value) ConstantInt() (int64, bool) {
	if v.Def == nil || v.Def.Code != ArithConstant && v.Def.Code != IndexConstant {
		return 0, false
	}
	n, ok := v.Def.Attr("value").(IntAttr)
	return n.Value, ok
}

// The enumerations that MLIR stores as numbers.
var (
	intPredicates   = []string{"eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"}
	floatPredicates = []string{"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"}
	atomicKinds     = []string{"addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu", "minimumf", "minnumf", "mins", "minu", "mulf", "muli", "ori", "xori"}
	roundingModes   = []string{"to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"}
)

func numberedEnum(code Code, attr string) []string {
	switch {
	case code == ArithCmpI && attr == "predicate":
		return intPredicates
	case code == ArithCmpF && attr == "predicate":
		return floatPredicates
	case code == MemRefAtomicRMW && attr == "kind":
		return atomicKinds
	case attr == "fmr":
		return winogradAlgorithms
	case attr == "roundingmode":
		return roundingModes
	}
	return nil
}

// Reductions returns the kind of each result of an affine.parallel, such as "addf".
func (op *Op) Reductions() []string {
	var kinds []string
	for _, kind := range op.IntsAttr("reductions") {
		kinds = append(kinds, atomicKinds[kind])
	}
	return kinds
}
