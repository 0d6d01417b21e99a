package workaround

// The toggles. The table below describes each.
const (
	SplitInt64 Toggle = iota
	ExpandFloat64
	DefaultRounding
	LoopBoolsAsWords
	HidePrivateCopies
	HideNegation
	HideMinMax
	HideArithmeticShift
	HideNarrowShift
	HideWideShift
	HideComparisons
	HideLoopStart
	HideMulHigh
	HideFloatConstants
	HideFloatAbs
	HideClampBounds
	HideHalfSelect
	KeepHalfRounding
	ShuffleReductions
	RelaxAtomics
	SubgroupMemoryBarrier
	CarryLoopResults
	RotateLoadingLoops
	HideFunctionOperands
	UnrollLittle
	UnrollFewAccesses
	HideSignExtension
	HideZeroOperands
	HideSelectConstants
	BindWideTables
	VolatileLoads
	ExpandAbs
	HideRotatedValues

	numToggles
)

// row describes a toggle. Its texts are Markdown, and go into docs/reference/drivers.md.
type row struct {
	name string
	// auto lists the targets for which the toggle is on by default.
	auto   []*Driver
	remedy string
	// assumes is what the remedy needs of a driver beyond the specification. Only the
	// drivers in auto are known to give it.
	assumes string
	faults  []Fault
}

// Fault is a miscompilation of valid SPIR-V by one driver.
type Fault struct {
	Driver   *Driver
	Releases string // in which it has been seen
	Symptom  string
	// Kernels are reduced kernels that show it, as paths in testdata/regressions without
	// the extension. It is empty if none is known.
	Kernels []string
}

func nvidia(symptom string, kernels ...string) Fault { return Fault{NVIDIA, "580", symptom, kernels} }
func pocl(symptom string, kernels ...string) Fault   { return Fault{PoCL, "7.1", symptom, kernels} }

func swiftShader(symptom string, kernels ...string) Fault {
	return Fault{SwiftShader, "Chromium 156", symptom, kernels}
}

func lavapipe(releases, symptom string, kernels ...string) Fault {
	return Fault{Lavapipe, releases, symptom, kernels}
}

var table = [numToggles]row{
	SplitInt64: {
		name: "split-i64", auto: []*Driver{NVIDIA},
		remedy: "64-bit division multiplies by a reciprocal. Conversion from f32 and subgroup ops work on pairs of words.",
		faults: []Fault{nvidia("A 64-bit integer division or conversion from f32 calls a library routine, and unrelated integer ops then go wrong: "+
			"`(x & 1) * 3` can be 3 for an even `x`, and one division can get another's result.",
			"i64-low-bit-times-constant", "i64-two-divisions", "popcount-beside-f32-to-i64")},
	},
	ExpandFloat64: {
		name: "expand-f64", auto: []*Driver{NVIDIA},
		remedy:  "f64 division and square root use Newton's method, within 1 ULP, and f32 is widened with integer ops.",
		assumes: "the driver's fma is fused",
		faults: []Fault{nvidia("f64 division, f64 square root and widening f32 to f64 call library routines, and unrelated integer ops then go wrong.",
			"low-bit-beside-f64-division")},
	},
	DefaultRounding: {
		name: "default-rounding", auto: []*Driver{NVIDIA},
		remedy:  "`RoundingModeRTE` is not declared for f32 and f64.",
		assumes: "the driver rounds f32 and f64 to nearest even by default",
		faults: []Fault{nvidia("f32 division under `RoundingModeRTE` calls a library routine, and an unrelated zero extension can then extend the sign.",
			"popcount-beside-division")},
	},
	LoopBoolsAsWords: {
		name: "loop-bools-as-words", auto: []*Driver{anyTarget},
		remedy: "Loops carry each bool as an `i32`.",
		faults: []Fault{nvidia("The compiler crashes on some loops that carry a bool.", "loop-carries-bool")},
	},
	HidePrivateCopies: {
		name: "hide-private-copies", auto: []*Driver{anyVulkan},
		remedy: "A value that is copied from one private array to another is hidden.",
		faults: []Fault{nvidia("The compiler crashes on some copies between private arrays that have computed indices.", "fuzz/private-array-copied")},
	},
	HideNegation: {
		name: "hide-negation", auto: []*Driver{anyVulkan},
		remedy: "The 0 or −1 of a negation is hidden, as is a narrow integer that may fold to one where it is extended. An absolute value that may overflow is a maximum.",
		faults: []Fault{nvidia("A negation or an absolute value is assumed never to overflow: the `i8` −(−128) becomes 128, "+
			"and the absolute value of the least `i32` divides and converts as a positive number. Two maxima drop a negation.",
			"i8-negate-least", "fuzz/i8-differences-cancel", "abs-least-to-float", "fuzz/abs-least-divided", "fuzz/i8-negate-compare",
			"fuzz/i8-negate-through-memory", "fuzz/i8-negate-uniform-load", "fuzz/maximum-of-negation")},
	},
	HideMinMax: {
		name: "hide-min-max", auto: []*Driver{anyVulkan},
		remedy: "An operand is hidden if it may fold to a negation under two minima or maxima, or is read as signed and may have an unsigned lower bound. A narrow one is computed in 32 bits.",
		faults: []Fault{nvidia("Two minima or maxima become one instruction, which also drops a negation that the driver has folded. A signed one keeps the range of an unsigned one. "+
			"Comparisons of an `i16` one go wrong, and clamping one at 0 can clamp another.",
			"mixed-sign-clamp", "fuzz/i16-clamp-beside-minimum", "i16-two-maxima", "i16-maximum-equals", "fuzz/remf-constant-dividend")},
	},
	HideArithmeticShift: {
		name: "hide-arithmetic-shift", auto: []*Driver{anyVulkan},
		remedy: "The operand of an arithmetic shift right is hidden if it may have bits that are known to be set.",
		faults: []Fault{nvidia("An arithmetic shift right gets a wrong range if the sign bit is known to be set.",
			"fuzz/shift-known-negative", "shift-negative-sum", "fuzz/i31-known-negative")},
	},
	HideNarrowShift: {
		name: "hide-narrow-shift", auto: []*Driver{anyVulkan},
		remedy: "The zero extension of an `i16` that is shifted right by 8 is hidden.",
		faults: []Fault{nvidia("A 16-bit logical shift right that is zero-extended and merged with other bytes selects the wrong bytes.", "fuzz/narrow-shift-merged")},
	},
	HideWideShift: {
		name: "hide-wide-shift", auto: []*Driver{anyVulkan},
		remedy: "The 31 by which an `i64` is shifted left is hidden, if that may fit in a word.",
		faults: []Fault{nvidia("Shifting a sign-extended word left by 31 also negates it.", "i64-shift-by-31", "fuzz/i33-extended")},
	},
	HideComparisons: {
		name: "hide-comparisons", auto: []*Driver{anyVulkan},
		remedy: "The operands of a signed comparison are hidden if they are also compared as unsigned, as are choices among constants that are ordered.",
		faults: []Fault{nvidia("An unsigned comparison decides the signed one of the same values. Comparisons of extended bools are confused too.",
			"fuzz/signed-under-unsigned", "fuzz/i1-comparisons", "fuzz/choice-of-constants-ordered")},
	},
	HideLoopStart: {
		name: "hide-loop-start", auto: []*Driver{anyVulkan},
		remedy: "A loop's initial value `0x7fffffff` is hidden.",
		faults: []Fault{nvidia("A loop that negates or inverts `0x7fffffff` is assumed to change nothing.",
			"fuzz/loop-negates-greatest", "fuzz/loop-inverts-greatest")},
	},
	HideMulHigh: {
		name: "hide-mul-high", auto: []*Driver{anyVulkan},
		remedy: "The high half of an unsigned product is hidden where it is added.",
		faults: []Fault{nvidia("In some larger kernels, the high half of a 128-bit product that is built from 32-bit ones is wrong.",
			"i64-extended-product")},
	},
	HideFloatConstants: {
		name: "hide-float-constants", auto: []*Driver{anyVulkan, PoCL},
		remedy: "The constants −0 and NaN are hidden, and one operand of any float op on constants or on selections among them.",
		faults: []Fault{
			nvidia("A constant −0 that is selected, yielded or carried can become +0, also one that the driver has folded itself. "+
				"Comparisons of a folded NaN go wrong.",
				"fuzz/select-negative-zero-or-one", "fuzz/branch-negative-zero", "fuzz/loop-from-negative-zero", "fuzz/bf16-negative-zero"),
			lavapipe("All", "A select, minimum or maximum with the constant −0 can give +0, and in Mesa 22 its absolute value −0.",
				"fuzz/select-negative-zero", "fuzz/maximum-negative-zero", "abs-negative-zero"),
			pocl("A built-in function goes wrong for a constant NaN or zero: `floor` of a NaN can drop the store.",
				"fuzz/floor-constant-nan", "fuzz/complex-abs-real"),
		},
	},
	HideFloatAbs: {
		name: "hide-float-abs", auto: []*Driver{anyVulkan, PoCL},
		remedy: "A float absolute value that is negated or scaled is hidden, and a constant that one may be compared with.",
		faults: []Fault{nvidia("An absolute value is assumed to exceed every negative number, although it may be NaN. Negating one can give +0 for −0.",
			"fuzz/abs-of-nan-carried", "fuzz/abs-of-nan-selected", "fuzz/negated-abs-of-nan", "fuzz/negate-abs-of-bool")},
	},
	HideClampBounds: {
		name: "hide-clamp-bounds", auto: []*Driver{anyVulkan, PoCL},
		remedy: "In a float minimum or maximum, a negated operand and a nested `f16` one of its kind are hidden, as is a 0 that may follow a minimum.",
		faults: []Fault{nvidia("A clamp to [0, 1] makes NaN 0 even where it should be 1. Nested `f16` minima and maxima give unrelated values.",
			"clamp-nan", "fuzz/f16-clamp", "fuzz/f16-maximum-of-negation")},
	},
	HideHalfSelect: {
		name: "hide-f16-select", auto: []*Driver{anyVulkan, PoCL},
		remedy: "A selected `f16` is hidden if it has another use.",
		faults: []Fault{nvidia("Selecting between two `f16` values can overwrite the one that is not selected.",
			"fuzz/f16-select-added", "fuzz/f16-select-compared")},
	},
	KeepHalfRounding: {
		name: "keep-f16-rounding", auto: []*Driver{anyVulkan},
		remedy: "An `f16` that may come from a narrowing is hidden where it is widened.",
		faults: []Fault{nvidia("Narrowing f32 to f16 and widening it again does nothing. Recent Mesa does the same.",
			"narrow-and-widen", "matrix-narrow-and-widen")},
	},
	ShuffleReductions: {
		name: "shuffle-reductions", auto: []*Driver{anyVulkan},
		remedy: "In a kernel with a subgroup op that only some subgroups may reach, a whole subgroup of a known size reduces integers by shuffles.",
		faults: []Fault{nvidia("A divergent integer reduction can leave out lanes, as in the look-back of the library's `scan`. Float minima and maxima reduce integers too.")},
	},
	RelaxAtomics: {
		name: "relax-atomics", auto: []*Driver{OldLavapipe},
		remedy:  "All atomics are relaxed.",
		assumes: "the processor orders every atomic anyway",
		faults: []Fault{lavapipe("Before Mesa 25", "An atomic that acquires or releases acts as a control barrier, and invocations are lost.",
			"ordered-atomic-in-loop")},
	},
	SubgroupMemoryBarrier: {
		name: "subgroup-memory-barrier", auto: []*Driver{Lavapipe},
		remedy:  "A subgroup barrier is only a memory barrier.",
		assumes: "the lanes of a subgroup run in lockstep",
		faults: []Fault{lavapipe("Those with cooperative matrices",
			"A subgroup barrier acts as a workgroup barrier, so invocations are lost where only some subgroups reach it.",
			"matrix-in-divergent-loop")},
	},
	CarryLoopResults: {
		name: "carry-loop-results", auto: []*Driver{OldLavapipe, SwiftShader},
		remedy: "A loop whose test computes a result is rotated, so that all its results are loop-carried values.",
		faults: []Fault{
			lavapipe("Before Mesa 25", "What an invocation computed in its last iteration of a loop is lost while others go on.",
				"fuzz/loop-result-computed"),
			swiftShader("What an invocation got from memory in its last iteration of a loop is lost while others go on.", "fuzz/loop-result-of-atomic"),
		},
	},
	RotateLoadingLoops: {
		name: "rotate-loading-loops", auto: []*Driver{SwiftShader},
		remedy: "A loop whose test loads is rotated likewise, so that no load in it dominates what follows.",
		faults: []Fault{swiftShader("A load after a loop is replaced with the same one from the loop, which has that fault.",
			"fuzz/load-again-after-loop")},
	},
	HideFunctionOperands: {
		name: "hide-function-operands", auto: []*Driver{SwiftShader},
		remedy: "An operand of a minimum, maximum, root, exponential, logarithm, sine or cosine is hidden, unless one is an input.",
		faults: []Fault{swiftShader("Its `spirv-opt` folds a signed extremum as unsigned. Where it may not fold such a function, a loop that applies it keeps its initial constant.",
			"fuzz/loop-raises-constant", "fuzz/loop-lowers-constant", "loop-takes-root")},
	},
	UnrollLittle: {
		name: "unroll-little", auto: []*Driver{SwiftShader},
		remedy: "Unrolling adds at most 600 ops to a kernel.",
		faults: []Fault{swiftShader("Straight code with hundreds of loads takes minutes to compile.", "unrolled-loads")},
	},
	UnrollFewAccesses: {
		name: "unroll-few-accesses", auto: []*Driver{Lavapipe},
		remedy: "Unrolling adds at most 768 accesses to buffers.",
		faults: []Fault{lavapipe("All", "Straight code with thousands of accesses takes minutes to compile.", "unrolled-accesses")},
	},
	HideSignExtension: {
		name: "hide-sign-extension", auto: []*Driver{OldLavapipe},
		remedy: "An `i32` that is sign-extended is hidden.",
		faults: []Fault{lavapipe("Mesa 22", "An `i32` that was sign-extended to `i64` compares wrongly with a constant: 1 is not less than 2.",
			"fuzz/compare-widened")},
	},
	HideZeroOperands: {
		name: "hide-zero-operands", auto: []*Driver{Lavapipe},
		remedy: "An operand of float arithmetic that might fold to zero is hidden.",
		faults: []Fault{lavapipe("All; from Mesa 25 only in divisions", "Float arithmetic with a known zero is folded away, so `x * 0` is 0 for a NaN.",
			"fuzz/float-zero")},
	},
	HideSelectConstants: {
		name: "hide-select-constants", auto: []*Driver{Lavapipe},
		remedy: "A selected float 0 is hidden, as is a selected or yielded constant with the bits of the float ±1.",
		faults: []Fault{lavapipe("Mesa 22", "A selection between a zero and the bits of the float ±1 can flip the sign of the zero, among integers too.",
			"branch-bits-of-minus-one", "fuzz/select-bits-of-negative-zero")},
	},
	BindWideTables: {
		name: "bind-wide-tables", auto: []*Driver{Turnip},
		remedy: "A constant table of 64-bit elements is a buffer, however small.",
		faults: []Fault{{Turnip, "26.2", "The compiler crashes on a small table of 64-bit constants, which it unpacks with f64 arithmetic that it lacks.",
			[]string{"f64-table-of-fractions"}}},
	},
	VolatileLoads: {
		name: "volatile-loads", auto: []*Driver{PoCL},
		remedy: "In an OpenCL kernel that has a barrier, a load is volatile if the kernel writes that memory.",
		faults: []Fault{pocl("A load can be repeated after a barrier, and so see what was stored since. OpenCL C shows the same fault. "+
			"The kernel shows it with `POCL_WORK_GROUP_METHOD=loopvec`.",
			"load-before-barrier")},
	},
	ExpandAbs: {
		name: "expand-abs", auto: []*Driver{PoCL},
		remedy: "An integer's absolute value is a comparison and a selection.",
		faults: []Fault{pocl("The absolute value of the least integer is treated as undefined.", "fuzz/abs-least")},
	},
	HideRotatedValues: {
		name: "hide-rotated-values", auto: []*Driver{PoCL},
		remedy: "In a kernel that has a barrier, a loop-carried value that becomes another in the next iteration is hidden.",
		faults: []Fault{pocl("Such a value, as in a swap of two buffers, loses its initial value and starts with what was on the stack.", "swap-across-barrier")},
	},
}

// measure is a workaround that the host applies at run time. It is only documented here, and has no toggle.
type measure struct {
	fault  Fault
	remedy string
}

var measures = []measure{
	{
		lavapipe("Mesa 22 with LLVM 15", "Code for AVX-512 goes wrong: `powf` loses its sign.", "powf-negative"),
		"vkrun sets `GALLIUM_OVERRIDE_CPU_CAPS=avx` in its process, which hides AVX-512 alone. Do the same to run its binaries on that driver elsewhere.",
	},
	{
		lavapipe("Mesa 22, not 26", "A shader's loops end after 65,535 iterations in all.", "loop-over-65535"),
		"The loop canary, described below, makes the launch an error with exit status 3.",
	},
	{
		lavapipe("Mesa 22, not 26", "`Ldexp` with an exponent of 8, 16 or 64 bits crashes the driver."),
		"Another compiler's binary that has one is refused with exit status 3, and an Amber script is skipped.",
	},
	{
		pocl("It adds barriers to loops, to vectorize across invocations, also where not all invocations reach them or a load is then repeated.",
			"fuzz/uniform-loop-in-divergent-loop", "fuzz/load-across-uniform-loop"),
		"vkrun sets `POCL_FORCE_PARALLEL_OUTER_LOOP=0` in its process, unless you have set it. Loops may be slower for it.",
	},
	{
		pocl("In a kernel with a barrier, a loop that invocations leave at different iterations can act as if all left together.",
			"loop-result-across-barrier"),
		"vkrun sets `POCL_WORK_GROUP_METHOD=cbs` in its process, unless you have set it.",
	},
}
