// Package core is the compiler's own IR: typed, structured SSA on scalars.
//
// Lowering splits vectors and complex numbers into scalars and inlines every
// call, so each later pass deals with one small set of ops. The only wide
// operations are loads and stores of adjacent elements, which the optimizer
// forms where it can prove alignment. Control flow is a tree of If and Loop.
//
// Values carry no use lists. A pass walks the kernel once with [Kernel.Rewrite].
// [Parse] describes the text form.
package core

import (
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/memlimit"
)

// Kernel is one entry point with everything that it uses.
type Kernel struct {
	Name  string
	Pos   diag.Pos
	Block [3]int // invocations in a workgroup
	// Grid is the number of workgroups that will run, or zero if it is not known.
	Grid [3]int64
	// SubgroupSize is the size that the code relies on, or 0 if any will do.
	SubgroupSize int
	// FullSubgroups says that code for any size relies on subgroups being filled from their first lane.
	FullSubgroups bool
	// Reconvergence is what the code needs to be promised.
	Reconvergence Reconvergence
	// PerGroup is not 0 when the launch was reshaped: it is then the number of
	// invocations of the launch as written that one workgroup stands for.
	PerGroup int
	// SoftFloat64 says that f64 is computed with integers, since the target has none.
	SoftFloat64 bool
	Params      []*Param
	Memories    []*Memory
	Body        *Block

	values    int
	spare     []Value
	types     []Type
	constants map[constant]*Value
}

// Reconvergence says where the lanes of a subgroup meet again after a branch or a loop.
type Reconvergence uint8

// They do if the whole workgroup has come to it, which Vulkan always promises; if the whole subgroup has; or always.
const (
	WorkgroupUniform Reconvergence = iota
	SubgroupUniform
	Maximal
)

// Invocations returns the number of invocations in a workgroup.
func (k *Kernel) Invocations() int { return k.Block[0] * k.Block[1] * k.Block[2] }

// NumValues returns a bound on the IDs of the values made so far.
func (k *Kernel) NumValues() int { return k.values }

// ValueTypes lists the types of the values made so far, dead ones too. A pass
// that rewrites other types need not walk the kernel.
func (k *Kernel) ValueTypes() []Type { return k.types }

// NewValue returns a value that nothing defines yet, such as a block argument.
func (k *Kernel) NewValue(t Type) *Value {
	// Allocating values in chunks keeps neighbours in the same cache lines.
	if len(k.spare) == 0 {
		// The estimate includes the value's op, and the passes' tables about both.
		const bytesPerValue = 512
		n := min(16+k.values, 1024)
		if err := memlimit.Reserve("compiling @"+k.Name, int64(n)*bytesPerValue); err != nil {
			panic(err) // the guard of the pass returns it
		}
		k.spare = make([]Value, n)
	}
	if !slices.Contains(k.types, t) {
		k.types = append(k.types, t)
	}
	v := &k.spare[0]
	v.ID, v.Type = k.values, t
	k.spare, k.values = k.spare[1:], k.values+1
	return v
}

// AddParam appends a parameter and returns its index, the Imm of a ReadParam.
func (k *Kernel) AddParam(p *Param) int {
	k.Params = append(k.Params, p)
	return len(k.Params) - 1
}

// AddMemory appends a memory and returns it.
func (k *Kernel) AddMemory(m *Memory) *Memory {
	k.Memories = append(k.Memories, m)
	return m
}

type constant struct {
	typ  Type
	bits uint64
}

// Const returns the scalar constant with these bits, cut to the type's width.
// Constants belong to no block, and equal ones are the same *Value.
func (k *Kernel) Const(t Type, bits uint64) *Value {
	key := constant{t, bits & t.Mask()}
	v := k.constants[key]
	if v == nil {
		if k.constants == nil {
			k.constants = map[constant]*Value{}
		}
		v = k.NewValue(t)
		v.isConst, v.bits = true, key.bits
		k.constants[key] = v
	}
	return v
}

// Value is a constant, an op's result or a block's argument.
type Value struct {
	ID   int // dense and unique in the kernel
	Type Type
	Def  *Op // nil for constants and block arguments

	isConst bool
	bits    uint64
}

// Const returns a constant's bits, zero-extended.
func (v *Value) Const() (bits uint64, ok bool) { return v.bits, v.isConst }

// IsConst reports whether v is a constant.
func (v *Value) IsConst() bool { return v.isConst }

// Is reports whether v is the constant with these bits, cut to its width.
func (v *Value) Is(bits uint64) bool { return v.isConst && v.bits == bits&v.Type.Mask() }

// From returns the op that defines v if it has this code, or else nil.
func (v *Value) From(code Code) *Op {
	if v.Def != nil && v.Def.Code == code {
		return v.Def
	}
	return nil
}

// Block is a list of ops that ends by handing values to the op that holds it.
type Block struct {
	Args  []*Value
	Ops   []*Op
	Yield []*Value
}

// Op is one operation. [Code] says which fields each kind uses.
type Op struct {
	Code    Code
	Combine Code // how an Atomic or a reduction joins two values
	Flags   Flags
	Blocks  []*Block // near Code, since every walk reads both
	Args    []*Value
	Results []*Value
	Imm     int64
	Mem     *Memory
	Pos     diag.Pos
	// Origin names the source op, for errors such as a missing capability.
	Origin string
}

// BoundsCheck is the Origin of the ops that check an access in a plain build.
const BoundsCheck = "a bounds check"

// Result returns the first result.
func (op *Op) Result() *Value { return op.Results[0] }

// Flags refine an op.
type Flags uint16

// The flags. The first seven are MLIR's fastmath flags.
const (
	Reassoc Flags = 1 << iota
	NoNaN
	NoInf
	NoSignedZero
	Reciprocal
	Contract
	Approximate
	// Native marks a float op that stands for the driver's own instruction, with
	// only the guarantees of the target's specification. Without it an op means
	// exactly what MLIR's does, and math expansion has yet to rewrite it.
	// A MatrixExtract or MatrixInsert has it if its position is a constant of a layout that the ABI states.
	Native
	// ColumnMajor transposes a MatrixLoad or MatrixStore.
	ColumnMajor
	// SignedA and SignedB say how a MatrixMulAdd extends integer elements.
	SignedA
	SignedB
	// Relaxed marks an atomic op that orders no other access.
	Relaxed
	// Partial marks a SubgroupReduce in possibly divergent control flow. It reduces
	// over the active lanes only.
	Partial
	// OneRounding marks an Fma whose product must not be rounded.
	OneRounding
	// NoWrap marks a counted Loop that ends at its bound even where one more step would
	// overflow. Like Index, it occurs only in a kernel that is lowered for package ranges.
	NoWrap
	endOfFlags

	FastMath = Reassoc | NoNaN | NoInf | NoSignedZero | Reciprocal | Contract | Approximate
)

// Has reports whether all of the given flags are set.
func (f Flags) Has(flags Flags) bool { return f&flags == flags }

// ParamSource says what the host passes in a parameter.
type ParamSource uint8

// The sources of parameters. Sizes, strides and offsets count elements.
const (
	Scalar    ParamSource = iota // lane Dim of argument Arg
	Size                         // dimension Dim of memref argument Arg
	Stride                       // likewise
	Offset                       // of memref argument Arg, as its layout has it
	Base                         // where the data of argument Arg starts in its binding, in scalars
	GridBase                     // first workgroup of a split dispatch, on axis Dim
	GridCount                    // workgroups in the whole launch as written, on axis Dim
)

// Param is a scalar that the host passes, the same for all invocations.
type Param struct {
	Name     string
	Type     Type
	Source   ParamSource
	Arg, Dim int
	// Multiple is a power of two that is known to divide the value; 0 means 1.
	Multiple uint64
	// High marks the upper word of a 64-bit value; the lower is the Param before.
	High bool
}

// Space is where a memory lives.
type Space uint8

// The spaces.
const (
	Buffer    Space = iota // bound to kernel argument Arg
	Workgroup              // shared by a workgroup
	Private                // one for each invocation
	Constant               // read-only, holding Init
	Log                    // the buffer that takes printf and assert records
)

var spaceNames = []string{Buffer: "buffer", Workgroup: "workgroup", Private: "private", Constant: "constant", Log: "log"}

func (s Space) String() string { return spaceNames[s] }

// Memory is an allocation, aligned to 16 bytes. It has no fixed type: each
// access names its own, and counts its index in elements of that type.
type Memory struct {
	Name  string
	Pos   diag.Pos
	Space Space
	Arg   int    // for a Buffer; -1 for a memref.global
	Bytes int64  // 0 for a Buffer whose size is not known
	Init  []byte // little-endian contents of a Constant or a global Buffer; zeros follow its end
	// Dynamic marks the Workgroup memory whose size the launch gives.
	Dynamic bool
	// Zeroed marks a Private memory that starts as zeros.
	Zeroed bool
	// Aliased is set when another Buffer that is also Aliased may overlap this
	// one. Memories never overlap otherwise.
	Aliased bool
	// Elem is the element type as declared. Outside buffers, legalization leaves
	// every access with this type, and the memory is an array of vectors of Lanes
	// such elements (0 means 1), accessed whole or an element at a time.
	Elem  Type
	Lanes int
}

// Overlaps reports whether accesses to m and to other can touch the same byte.
func (m *Memory) Overlaps(other *Memory) bool { return m == other || m.Aliased && other.Aliased }

// Access returns the element type and the number of elements of a Load, a Store
// or an atomic op.
func (op *Op) Access() (elem Type, lanes int) {
	if op.Code == Store {
		return op.Args[1].Type, len(op.Args) - 1
	}
	return op.Results[0].Type, len(op.Results)
}
