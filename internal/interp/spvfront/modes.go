package spvfront

import (
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value"
)

// What a device may do with floats, by the entry point's execution modes and an instruction's decorations.
//
//   - In Vulkan it may reorder and fuse arithmetic but for NoContraction, and lose NaNs and the sign of zero but for
//     SignedZeroInfNanPreserve. A conversion with no rounding mode may round either way, and RelaxedPrecision allows 16
//     bits.
//   - In OpenCL it may fuse a product and a sum, but for ContractionOff.
//   - It may do what FPFastMathMode or FPFastMathDefault says.
//   - Library functions may err by what the API allows. In Vulkan, f64 division and roots need only be as precise as
//     f32's.
//
// Vulkan also lets a device assume that there are no infinities. Only sim:worst loses them, since shaders commonly
// start a maximum from one.

// The bits of FPFastMathMode.
const (
	fastNotNaN        = 0x1
	fastNotInf        = 0x2
	fastNoSignedZero  = 0x4
	fastAll           = 0x10
	fastAllowContract = 0x10000
	fastAllowReassoc  = 0x20000
)

const sourceLanguageOpenCLC = 3

// modes is what a module says of its entry point as a whole.
type modes struct {
	// byWidth holds the execution modes that name a width of floats.
	byWidth map[[2]uint32]bool
	// fastDefaults has the FPFastMathMode of each width, if the entry point gives any.
	fastDefaults                            map[int]uint32
	noContraction, vulkanModel, fromOpenCLC bool
	// These two are the execution modes that promise reconvergence.
	subgroupUniformFlow, maximalReconvergence bool
	// makesAvailable and makesVisible say that some barrier or atomic has that semantics.
	makesAvailable, makesVisible bool
	// byValue holds the parameters that get a copy of what they point to.
	byValue map[uint32]bool
}

func (m *modes) has(mode uint32, scalar *value.Type) bool {
	return m.byWidth[[2]uint32{mode, uint32(scalar.Bits)}]
}

func (t *translator) readModes() {
	m := &t.modes
	m.byWidth, m.fastDefaults, m.byValue = map[[2]uint32]bool{}, map[int]uint32{}, map[uint32]bool{}
	for _, inst := range t.module.Instructions {
		switch w := inst.Words; {
		case inst.Offset >= t.flows.firstFunction:
			t.noteSemantics(inst)
		case inst.Op == spv.OpMemoryModel:
			m.vulkanModel = w[1] == spv.MemoryModelVulkan
		case inst.Op == spv.OpSource:
			m.fromOpenCLC = w[0] == sourceLanguageOpenCLC
		case inst.Op == spv.OpDecorate && w[1] == spv.DecorationFuncParamAttr && w[2] == spv.FunctionParameterAttributeByVal:
			m.byValue[w[0]] = true
		case inst.Op != spv.OpExecutionMode && inst.Op != spv.OpExecutionModeId || w[0] != t.launch.Entry.Function:
		case w[1] == spv.ExecutionModeContractionOff:
			m.noContraction = true
		case w[1] == spv.ExecutionModeSubgroupUniformControlFlowKHR:
			m.subgroupUniformFlow = true
		case w[1] == spv.ExecutionModeMaximallyReconvergesKHR:
			m.maximalReconvergence = true
		case w[1] == spv.ExecutionModeFPFastMathDefault:
			mask, _ := t.module.Integer(w[3])
			m.fastDefaults[t.floatOf(t.typeAt(w[2])).Bits] = uint32(mask)
		case len(w) == 3:
			m.byWidth[[2]uint32{w[1], w[2]}] = true
		}
	}
}

// fastMathMode returns the FPFastMathMode of the current instruction, if anything gives it one.
func (t *translator) fastMathMode(scalar *value.Type) (mask uint32, given bool) {
	if mask, given = t.module.Decoration(t.inst.Result, spv.DecorationFPFastMathMode); !given {
		mask, given = t.modes.fastDefaults[scalar.Bits]
	}
	if mask&fastAll != 0 {
		mask = ^uint32(0)
	}
	return mask, given
}

// fastMath returns the latitude of the current instruction. Vulkan also lets a device assume that there are
// no infinities. Shaders start their maxima from one, so only the worst device loses them.
func (t *translator) fastMath(scalar *value.Type) (flags machine.FastMath) {
	mask, given := t.fastMathMode(scalar)
	flags = machine.FastMath{
		Reassoc: mask&fastAllowReassoc != 0, Contract: mask&fastAllowContract != 0,
		NoNaN: mask&fastNotNaN != 0, NoInf: mask&fastNotInf != 0 && t.module.OpenCL, NoSignedZero: mask&fastNoSignedZero != 0,
	}
	switch exact := t.has(t.inst.Result, spv.DecorationNoContraction); {
	case t.module.OpenCL:
		flags.Contract = flags.Contract || !t.modes.noContraction && !exact
	case !given:
		loose := !t.modes.has(spv.ExecutionModeSignedZeroInfNanPreserve, scalar)
		flags = machine.FastMath{Reassoc: !exact, Contract: !exact, NoNaN: loose, NoSignedZero: loose}
	}
	flags.Loss = t.loss(scalar)
	return flags
}

// rounding returns the mode in which the current instruction rounds to a type, if anything says.
func (t *translator) rounding(scalar *value.Type) (_ machine.Rounding, given bool) {
	if mode, ok := t.module.Decoration(t.inst.Result, spv.DecorationFPRoundingMode); ok {
		return roundings[mode%4], true
	}
	if t.modes.has(spv.ExecutionModeRoundingModeRTZ, scalar) {
		return machine.TowardZero, true
	}
	return machine.ToNearestEven, t.module.OpenCL || t.modes.has(spv.ExecutionModeRoundingModeRTE, scalar)
}

var roundings = [...]machine.Rounding{
	spv.FPRoundingModeRTE: machine.ToNearestEven, spv.FPRoundingModeRTZ: machine.TowardZero,
	spv.FPRoundingModeRTP: machine.Upward, spv.FPRoundingModeRTN: machine.Downward,
}

// flushed returns a float as the entry point's mode for subnormal numbers leaves it.
func (t *translator) flushed(scalar *value.Type, x reg) reg {
	if t.modes.has(spv.ExecutionModeDenormFlushToZero, scalar) {
		return t.Float(machine.FlushToZero, machine.FastMath{}, scalar, x)
	}
	return x
}

// halfPrecision is what a device may do to a float with RelaxedPrecision.
var halfPrecision = machine.Latitude(0x1p-9, 0x1p-14)

// relaxed returns the current instruction's result with the latitude of RelaxedPrecision, if it has that.
func (t *translator) relaxed(o operand) operand {
	if !t.has(t.inst.Result, spv.DecorationRelaxedPrecision) || t.resultType().scalar != value.F32 {
		return o
	}
	return operand{regs: mapRegs(o.regs, func(x reg) reg { return t.Float(halfPrecision, machine.FastMath{}, value.F32, x) })}
}
