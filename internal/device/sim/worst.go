package sim

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/interp/spvfront"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/target"
)

// WorstSelector names the worst conforming devices. A seed may follow, which picks one, and then largeSuffix.
const WorstSelector = Selector + ":worst"

// largeSuffix gives a worst device the limits of the plain one.
const largeSuffix = ":large"

// worst is one device that does no more than Vulkan 1.3 demands, with every optional type and subgroup op.
// The periods of its choices are such that consecutive seeds mix them all.
type worst struct {
	seed          uint64
	seeded, large bool
}

func parseWorst(selector string) (w worst, ok bool) {
	rest, ok := strings.CutPrefix(strings.ToLower(selector), WorstSelector)
	if rest, w.large = strings.CutSuffix(rest, largeSuffix); !ok || rest == "" {
		return w, ok
	}
	number, ok := strings.CutPrefix(rest, ":")
	seed, err := strconv.ParseUint(number, 10, 64)
	w.seed, w.seeded = seed, true
	return w, ok && err == nil
}

// IsWorst reports whether a selector names a worst device.
func IsWorst(selector string) bool {
	_, ok := parseWorst(selector)
	return ok
}

// Seeded returns the selector of the worst device of a seed, with large limits if asked. Any
// selector but that of a worst device with no seed stays as it is.
func Seeded(selector string, seed uint64, large bool) string {
	w, ok := parseWorst(selector)
	if !ok || w.seeded {
		return selector
	}
	return worst{seed: seed, large: large || w.large}.selector()
}

func (w worst) selector() string {
	selector := fmt.Sprintf("%s:%d", WorstSelector, w.seed)
	if w.large {
		return selector + largeSuffix
	}
	return selector
}

func (w worst) subgroupSize() int { return 4 << (w.seed % 6) }

// An offer is one choice among optional features, by those that it leaves out: any that contains one of lacks.
type offer struct {
	text  string
	lacks []string
}

var (
	reconvergences = []offer{
		{"no reconvergence mode", []string{"UniformControlFlow", "uniform_control_flow", "MaximalReconvergence", "maximal_reconvergence"}},
		{"subgroup-uniform reconvergence", []string{"MaximalReconvergence", "maximal_reconvergence"}},
		{"maximal reconvergence", nil},
	}
	floatControls = []offer{
		{"tied float controls", []string{"Independence"}},
		{"no rounding or subnormal mode", []string{"shaderRoundingMode", "shaderDenorm"}},
		{"f16 and f64 controls tied", []string{"IndependenceAll"}},
		{"no subnormal mode", []string{"shaderDenorm"}},
		{"independent float controls", nil},
	}
)

// describe turns the description of the plain device, which has some features, into this one's.
func (w worst) describe(info device.Info, features []string) device.Info {
	reconvergence, controls := reconvergences[w.seed/6%3], floatControls[w.seed%5]
	lacks := slices.Concat(reconvergence.lacks, controls.lacks, []string{"subgroupSizeControl"})
	features = slices.DeleteFunc(features, func(feature string) bool {
		return slices.ContainsFunc(lacks, func(part string) bool { return strings.Contains(feature, part) })
	})
	info.Selector, info.Version = w.selector(), "1.3"
	info.Name = fmt.Sprintf("%s as %s (subgroups of %d, %s, %s)", info.Name, info.Selector, w.subgroupSize(), reconvergence.text, controls.text)
	t := target.VulkanDevice(info.Selector, 3, features)
	t.Subgroup, t.Matrices, t.Limits = target.Subgroup{Size: w.subgroupSize()}, info.Target.Matrices, info.Target.Limits
	if info.Target = t; !w.large { // the specification's table "Required Limits"
		t.Limits = target.Limits{Block: [3]int{128, 128, 64}, Invocations: 128, SharedBytes: 16 << 10, PushBytes: 128, StorageBuffers: 4}
		info.Grid, info.BindingBytes, info.BindingAlign = [3]int64{65535, 65535, 65535}, 1<<27, 256
		info.UniformBytes, info.UniformAlign = 16<<10, 256
	}
	return info
}

// apply makes a launch take this device's latitude. Subgroups are full only where the pipeline or SPIR-V 1.6 asks for that.
func (w worst) apply(l *spvfront.Launch, o *spvfront.Options, k *abi.Kernel, checks device.Checks) {
	size := w.subgroupSize()
	l.Worst = &spvfront.Worst{SubgroupSize: size, ExactComparisons: w.seed%7%2 == 1, KeepSpecialValues: checks.KeepSpecialValues}
	o.Lanes = rand.New(rand.NewPCG(w.seed, 0)).Perm(l.Block[0] * l.Block[1] * l.Block[2])
	if asked := k.FullSubgroups || l.Module.Minor >= int(target.V1_6); !usesMatrices(l.Module) && (!asked || l.Block[0]%size != 0) {
		o.SubgroupSize = size / 2
	}
}

func usesMatrices(m *spv.Module) bool {
	return slices.Contains(m.Capabilities, string(target.CooperativeMatrixKHR))
}
