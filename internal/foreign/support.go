package foreign

import (
	"cmp"
	"slices"

	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/target"
	"github.com/vkrun/vkrun/internal/value"
)

// harmlessExtensions only add decorations or instructions that a driver may ignore.
var harmlessExtensions = []string{
	"SPV_KHR_no_integer_wrap_decoration", "SPV_KHR_non_semantic_info", "SPV_KHR_expect_assume", "SPV_KHR_linkonce_odr",
	"SPV_GOOGLE_decorate_string", "SPV_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_user_type",
}

// CheckSupport refuses an entry point that needs more than the device has, since
// a driver that is handed one may crash.
func (b *Binary) CheckSupport(e *spv.EntryPoint, block [3]int, t *target.Target) error {
	lacks := func(format string, args ...any) error {
		return diag.Errorf(diag.Pos{}, diag.Device, "%s needs "+format, append([]any{b.Name}, args...)...)
	}
	switch isOpenCL := t.Flavor == target.OpenCL; {
	case b.OpenCL && !isOpenCL:
		return diag.Errorf(diag.Pos{}, diag.Device, "%s is SPIR-V for OpenCL, and %s is a Vulkan device", b.Name, t.Name).Hint("add %s", diag.Flag("--device", "opencl"))
	case !b.OpenCL && isOpenCL:
		return diag.Errorf(diag.Pos{}, diag.Device, "%s is SPIR-V for Vulkan, and %s is an OpenCL device", b.Name, t.Name)
	case b.OpenCL && b.AddressBits != cmp.Or(t.AddressBits, 64):
		return lacks("%d-bit addresses, and those of %s have %d", b.AddressBits, t.Name, cmp.Or(t.AddressBits, 64))
	case target.Version(b.Minor) > t.Version:
		return lacks("SPIR-V 1.%d, and %s takes up to %s", b.Minor, t.Name, t.Version)
	}
	for _, name := range b.Capabilities {
		if c := target.Capability(name); !c.Known() {
			return lacks("the capability %s, which vkrun does not enable on any device", name)
		} else if !t.Has(c) {
			return lacks("the capability %s, which %s lacks", name, t.Name)
		}
	}
	for _, name := range b.Extensions {
		if !t.HasExtension(name) && !slices.Contains(harmlessExtensions, name) {
			return lacks("the extension %s, which %s lacks", name, t.Name)
		}
	}
	for _, feature := range b.vulkanFeatures() {
		if !b.OpenCL && !t.HasFeature(feature) {
			return lacks("the feature %s, which %s lacks", feature, t.Name)
		}
	}
	if bits := b.oddLdexp(); bits != 0 && workaround.OldLavapipe.Matches(t) {
		return lacks("Ldexp with an exponent of %d bits, which %s lacks: it would crash", bits, t.Driver.Name)
	}
	limits, invocations := t.Limits, 1
	for axis, n := range block {
		if invocations *= n; exceeds(int64(n), limits.Block[axis]) || exceeds(int64(invocations), limits.Invocations) {
			return lacks("workgroups of %s, and %s allows %s with %d invocations in all", sizeText(block), t.Name, sizeText(limits.Block), limits.Invocations)
		}
	}
	if exceeds(e.SharedBytes, limits.SharedBytes) {
		return lacks("%d bytes of workgroup memory, and %s has %d", e.SharedBytes, t.Name, limits.SharedBytes)
	}
	if e.Push != nil && exceeds(e.Push.Bytes, limits.PushBytes) {
		return lacks("%d bytes of push constants, and %s has %d", e.Push.Bytes, t.Name, limits.PushBytes)
	}
	return nil
}

// oddLdexp returns the width of the first exponent of an Ldexp that is not 32, or 0.
func (b *Binary) oddLdexp() int {
	for _, inst := range b.Instructions {
		w := inst.Words
		if inst.Op != spv.OpExtInst || len(w) != 4 || w[1] != spv.GLSLLdexp {
			continue
		}
		set, typ := b.Definition(w[0]), b.scalarOf(b.Definition(w[3]).Type)
		if set.Op == spv.OpExtInstImport && set.Text(0) == spv.GLSLSet && typ.Op == spv.OpTypeInt && typ.Words[0] != 32 {
			return int(typ.Words[0])
		}
	}
	return 0
}

func exceeds(n int64, limit int) bool { return limit != 0 && n > int64(limit) }

func sizeText(size [3]int) string {
	return value.FormatShape([]int64{int64(size[0]), int64(size[1]), int64(size[2])})
}
