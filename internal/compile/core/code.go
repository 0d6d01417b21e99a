package core

// Code names an operation.
type Code uint8

// The operations. Unless a comment says otherwise, the arguments and the one
// result share a scalar type. No op gives poison: where MLIR's would, the result
// is some value of the type. Only division by zero and the overflow of SDiv
// are undefined.
const (
	Invalid Code = iota

	// Integers, wrapping.

	Add
	Sub
	Mul
	UMulHigh // the high half of the double-width product
	SMulHigh
	UDiv
	SDiv
	URem
	SRem // takes the sign of the dividend
	And
	Or
	Xor
	Shl
	LShr
	AShr
	UMin
	UMax
	SMin
	SMax
	IPowI
	Abs
	Clz // the width, for 0
	Ctz // likewise
	PopCount

	// Integer comparisons give Bool.

	Eq
	Ne
	ULt
	ULe
	SLt
	SLe

	// Dot products take the four bytes of each of two I32, and give an I32.

	SDot
	UDot
	SUDot // only the first argument's bytes are signed

	// Floats. See the Native flag.

	FAdd
	FSub
	FMul
	FDiv
	FRem
	Minimum // NaN wins, and -0 < +0
	Maximum
	MinNum // NaN loses
	MaxNum
	CopySign
	Pow
	Atan2
	FPowI // (float, signed integer)
	Fma
	FNeg
	FAbs
	Floor
	Ceil
	FTrunc
	Round // halves away from zero
	RoundEven
	Sqrt
	Rsqrt
	Cbrt
	Exp
	Exp2
	Expm1
	Ln
	Log2
	Log10
	Log1p
	Sin
	Cos
	Tan
	Asin
	Acos
	Atan
	Sinh
	Cosh
	Tanh
	Asinh
	Acosh
	Atanh
	Erf
	Erfc
	FCmp // true when the relation of the arguments is in the mask Imm

	// Conversions give their result's type.

	Trunc
	ZExt
	SExt
	FConvert // Imm is a Rounding
	FToS
	FToU
	SToF
	UToF
	Bitcast
	Split // one value to several of one type with the same bits in all, low first
	Join  // the reverse

	Select // (Bool, then, else), on matrices too

	// Inputs.

	ReadParam // Kernel.Params[Imm]
	// The ids are I32. For the first three, Imm is the axis.
	LocalID
	GroupID
	GroupCount
	LaneID
	SubgroupID
	SubgroupSize
	SubgroupCount

	// Memory. Args[0] is an unsigned I32 or I64 index into Mem, counted in elements
	// of the accessed type, which has 2, 4, 8, 16, 32 or 64 bits; those below 8 are
	// packed, low bits first. A wide access covers a power of two of elements, at most
	// 16 bytes in all, at an index that is a multiple of their number.

	Load        // (index) to one or more adjacent elements
	Store       // (index, elements...)
	AtomicLoad  // (index)
	Atomic      // (index, value) to the old element; stores Combine(old, value), or value if Combine is Invalid
	CompareSwap // (index, expected, value) to the old element; integers only

	// Collectives. Every invocation of the workgroup or the subgroup takes part.

	Barrier         // orders the workgroup, with its buffer and workgroup memory
	SubgroupBarrier // likewise, for one subgroup
	Shuffle         // (value, I32 lane): that lane's value; any value if there is no such lane
	ShuffleXor      // (value, I32 mask): Shuffle from this lane's id xor mask
	SubgroupReduce  // (value, cluster size, cluster stride), the last two I32 constants; size 0 is the whole subgroup
	WorkgroupReduce // (value) by Combine, or if that is Invalid by Blocks[0], which takes two values and yields one

	// Matrices. Index and stride count elements of the matrix until memory
	// legalization, which sets Imm to the bits in one step of them (0 means unchanged).

	MatrixLoad   // (index, stride) from Mem
	MatrixStore  // (index, stride, matrix) to Mem
	MatrixMulAdd // (a, b, c)
	MatrixSplat  // (scalar)
	// MatrixMap applies Blocks[0] to each element of its matrix arguments. The block
	// takes one scalar for each and yields one, and holds only pure ops.
	MatrixMap
	MatrixExtract // (matrix, I32 position among the elements that this invocation holds)
	MatrixInsert  // (matrix, I32 position, scalar)

	// Control.

	// If runs Blocks[0] when its Bool argument is true, else Blocks[1]. Its results
	// are what that block yields.
	If
	// Loop's arguments are the first values of the arguments of Blocks[0], the test,
	// which yields a Bool and then the loop's results. While that Bool is true
	// Blocks[1] runs, the body, which sees every value of the test, and yields the
	// test's next arguments. See [Builder.For] for the counted form. Imm may be KeepRolled.
	Loop
	// ExitIf ends the invocation when its Bool argument is true.
	ExitIf

	numCodes
)

// KeepRolled is the Imm of a Loop that neither the optimizer nor the driver is to unroll.
const KeepRolled = 1

// The bits of an FCmp's mask.
const (
	Less = 1 << iota
	Equal
	Greater
	Unordered
)

// Rounding is the Imm of an FConvert.
type Rounding = int64

// The rounding modes.
const (
	NearestEven Rounding = iota
	Downward
	Upward
	TowardZero
	NearestAway
)

// shape is the rule that the verifier applies to an op's types.
type shape uint8

const (
	ownShape shape = iota
	intUnary
	intBinary
	intCompare
	floatUnary
	floatBinary
	floatTernary
	conversion
	id
)

type traits uint8

const (
	commutes   traits = 1 << iota
	traps             // undefined for some arguments
	reads             // depends on the contents of Mem
	writes            // changes Mem
	convergent        // every invocation of a subgroup or workgroup must reach it
	control           // holds blocks that have effects of their own, or ends the invocation
)

var codes = [numCodes]struct {
	name   string
	shape  shape
	traits traits
}{
	Invalid: {name: "invalid"},

	Add: {"add", intBinary, commutes}, Sub: {"sub", intBinary, 0}, Mul: {"mul", intBinary, commutes},
	UMulHigh: {"umulhigh", intBinary, commutes}, SMulHigh: {"smulhigh", intBinary, commutes},
	UDiv: {"udiv", intBinary, traps}, SDiv: {"sdiv", intBinary, traps},
	URem: {"urem", intBinary, traps}, SRem: {"srem", intBinary, traps},
	And: {"and", intBinary, commutes}, Or: {"or", intBinary, commutes}, Xor: {"xor", intBinary, commutes},
	Shl: {"shl", intBinary, 0}, LShr: {"lshr", intBinary, 0}, AShr: {"ashr", intBinary, 0},
	UMin: {"umin", intBinary, commutes}, UMax: {"umax", intBinary, commutes},
	SMin: {"smin", intBinary, commutes}, SMax: {"smax", intBinary, commutes},
	IPowI: {"ipowi", intBinary, traps}, Abs: {"abs", intUnary, 0},
	Clz: {"clz", intUnary, 0}, Ctz: {"ctz", intUnary, 0}, PopCount: {"popcount", intUnary, 0},

	Eq: {"eq", intCompare, commutes}, Ne: {"ne", intCompare, commutes},
	ULt: {"ult", intCompare, 0}, ULe: {"ule", intCompare, 0},
	SLt: {"slt", intCompare, 0}, SLe: {"sle", intCompare, 0},

	SDot: {"sdot", intBinary, commutes}, UDot: {"udot", intBinary, commutes}, SUDot: {"sudot", intBinary, 0},

	FAdd: {"fadd", floatBinary, commutes}, FSub: {"fsub", floatBinary, 0},
	FMul: {"fmul", floatBinary, commutes}, FDiv: {"fdiv", floatBinary, 0}, FRem: {"frem", floatBinary, 0},
	Minimum: {"minimum", floatBinary, 0}, Maximum: {"maximum", floatBinary, 0},
	MinNum: {"minnum", floatBinary, 0}, MaxNum: {"maxnum", floatBinary, 0},
	CopySign: {"copysign", floatBinary, 0}, Pow: {"pow", floatBinary, 0}, Atan2: {"atan2", floatBinary, 0},
	FPowI: {"fpowi", ownShape, 0}, Fma: {"fma", floatTernary, 0},
	FNeg: {"fneg", floatUnary, 0}, FAbs: {"fabs", floatUnary, 0},
	Floor: {"floor", floatUnary, 0}, Ceil: {"ceil", floatUnary, 0}, FTrunc: {"ftrunc", floatUnary, 0},
	Round: {"round", floatUnary, 0}, RoundEven: {"roundeven", floatUnary, 0},
	Sqrt: {"sqrt", floatUnary, 0}, Rsqrt: {"rsqrt", floatUnary, 0}, Cbrt: {"cbrt", floatUnary, 0},
	Exp: {"exp", floatUnary, 0}, Exp2: {"exp2", floatUnary, 0}, Expm1: {"expm1", floatUnary, 0},
	Ln: {"ln", floatUnary, 0}, Log2: {"log2", floatUnary, 0},
	Log10: {"log10", floatUnary, 0}, Log1p: {"log1p", floatUnary, 0},
	Sin: {"sin", floatUnary, 0}, Cos: {"cos", floatUnary, 0}, Tan: {"tan", floatUnary, 0},
	Asin: {"asin", floatUnary, 0}, Acos: {"acos", floatUnary, 0}, Atan: {"atan", floatUnary, 0},
	Sinh: {"sinh", floatUnary, 0}, Cosh: {"cosh", floatUnary, 0}, Tanh: {"tanh", floatUnary, 0},
	Asinh: {"asinh", floatUnary, 0}, Acosh: {"acosh", floatUnary, 0}, Atanh: {"atanh", floatUnary, 0},
	Erf: {"erf", floatUnary, 0}, Erfc: {"erfc", floatUnary, 0}, FCmp: {"fcmp", ownShape, 0},

	Trunc: {"trunc", conversion, 0}, ZExt: {"zext", conversion, 0}, SExt: {"sext", conversion, 0},
	FConvert: {"fconvert", conversion, 0}, FToS: {"ftos", conversion, 0}, FToU: {"ftou", conversion, 0},
	SToF: {"stof", conversion, 0}, UToF: {"utof", conversion, 0}, Bitcast: {"bitcast", conversion, 0},
	Split: {"split", ownShape, 0}, Join: {"join", ownShape, 0}, Select: {"select", ownShape, 0},

	ReadParam: {"param", ownShape, 0},
	LocalID:   {"local_id", id, 0}, GroupID: {"group_id", id, 0}, GroupCount: {"group_count", id, 0},
	LaneID: {"lane_id", id, 0}, SubgroupID: {"subgroup_id", id, 0},
	SubgroupSize: {"subgroup_size", id, 0}, SubgroupCount: {"subgroup_count", id, 0},

	Load: {"load", ownShape, reads}, Store: {"store", ownShape, writes},
	AtomicLoad: {"atomic_load", ownShape, reads | writes}, Atomic: {"atomic", ownShape, reads | writes},
	CompareSwap: {"compare_swap", ownShape, reads | writes},

	Barrier: {"barrier", ownShape, convergent}, SubgroupBarrier: {"subgroup_barrier", ownShape, convergent},
	Shuffle: {"shuffle", ownShape, convergent}, ShuffleXor: {"shuffle_xor", ownShape, convergent},
	SubgroupReduce:  {"subgroup_reduce", ownShape, convergent},
	WorkgroupReduce: {"workgroup_reduce", ownShape, convergent},

	MatrixLoad: {"matrix_load", ownShape, reads | convergent}, MatrixStore: {"matrix_store", ownShape, writes | convergent},
	MatrixMulAdd: {"matrix_muladd", ownShape, convergent}, MatrixSplat: {"matrix_splat", ownShape, convergent},
	MatrixMap:     {"matrix_map", ownShape, convergent},
	MatrixExtract: {"matrix_extract", ownShape, convergent}, MatrixInsert: {"matrix_insert", ownShape, convergent},

	If: {"if", ownShape, control}, Loop: {"loop", ownShape, control}, ExitIf: {"exit_if", ownShape, control},
}

func (c Code) String() string { return codes[c].name }

// IsPure reports whether the op's results depend on its arguments alone, and it has no effect.
func (c Code) IsPure() bool { return codes[c].traits&(reads|writes|convergent|control) == 0 }

// Commutes reports whether the op's two arguments may change places.
func (c Code) Commutes() bool { return codes[c].traits&commutes != 0 }

// Traps reports whether the op is undefined for some arguments.
func (c Code) Traps() bool { return codes[c].traits&traps != 0 }

// Reads reports whether the op depends on the contents of its memory.
func (c Code) Reads() bool { return codes[c].traits&reads != 0 }

// Writes reports whether the op may change its memory. Every atomic op counts.
func (c Code) Writes() bool { return codes[c].traits&writes != 0 }

// IsAtomic reports whether the op is an atomic access.
func (c Code) IsAtomic() bool { return c.Reads() && c.Writes() }

// IsCollective reports whether a whole subgroup or workgroup must reach the op together.
func (c Code) IsCollective() bool { return codes[c].traits&convergent != 0 }

// IsIntCompare reports whether the op compares two integers.
func (c Code) IsIntCompare() bool { return codes[c].shape == intCompare }
