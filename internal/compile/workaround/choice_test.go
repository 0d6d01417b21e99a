package workaround

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/target"
)

func parse(t *testing.T, text string) Choice {
	t.Helper()
	c, err := ParseChoice(text)
	require.NoError(t, err)
	return c
}

func TestChoicesRoundTrip(t *testing.T) {
	assert.Equal(t, Choice{}, parse(t, "auto"))
	for text, want := range map[string]string{
		"auto": "auto", "all": "all", "none": "none",
		"expand-abs, split-i64":     "split-i64,expand-abs",
		"-split-i64":                "auto,-split-i64",
		"all,-split-i64,expand-f64": "all,expand-f64,-split-i64",
		"split-i64,-split-i64":      "none,-split-i64",
	} {
		c := parse(t, text)
		assert.Equal(t, want, c.String())
		data, err := json.Marshal(c)
		require.NoError(t, err)
		var back Choice
		require.NoError(t, json.Unmarshal(data, &back))
		assert.Equal(t, c, back, text)
	}
}

func TestBadChoices(t *testing.T) {
	for text, want := range map[string]string{
		"split-164":      `unknown workaround "split-164"; did you mean "split-i64"?`,
		"non":            `did you mean "none"?`,
		"auto,-zzz":      `unknown workaround "zzz"; use auto, all, none or a list of split-i64, `,
		"":               `unknown workaround ""`,
		"split-i64,auto": `"auto" can only start a list`,
	} {
		_, err := ParseChoice(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestChoicesResolveByDriver(t *testing.T) {
	vulkan := func(driver, device string) *target.Target {
		return &target.Target{Flavor: target.Vulkan, Driver: target.Driver{Name: driver, Device: device}}
	}
	named, h200 := vulkan("", ""), vulkan("NVIDIA 580.178.04", "NVIDIA H200")
	beyondNamed := func(on *target.Target) Set { return Choice{}.For(on) &^ Choice{}.For(named) }
	assert.Equal(t, Of(SplitInt64, ExpandFloat64, DefaultRounding), beyondNamed(h200))
	assert.Zero(t, beyondNamed(vulkan("NVK Mesa 25.1.0", "NVIDIA GeForce RTX 4090")))

	everyMesa := Of(SubgroupMemoryBarrier, UnrollFewAccesses, HideZeroOperands, HideSelectConstants)
	oldMesa := everyMesa | Of(RelaxAtomics, CarryLoopResults, HideSignExtension)
	assert.Equal(t, everyMesa, beyondNamed(vulkan("llvmpipe Mesa 25.0.7", "llvmpipe (LLVM 19.1.7, 256 bits)")))
	assert.Equal(t, oldMesa, beyondNamed(vulkan("llvmpipe Mesa 24.3.4", "llvmpipe (LLVM 19.1.7, 256 bits)")))
	assert.Equal(t, oldMesa, beyondNamed(vulkan("0x1", "llvmpipe (LLVM 11.0.1, 256 bits)")))

	openCL := &target.Target{Flavor: target.OpenCL}
	assert.Equal(t, Of(LoopBoolsAsWords), Choice{}.For(openCL))
	openCL.Driver.Extensions = []string{"cl_khr_fp64", "cl_pocl_content_size"}
	assert.Equal(t, Of(VolatileLoads, ExpandAbs, HideRotatedValues), beyondNamed(openCL))

	every := Of(Toggles()...)
	assert.Equal(t, Of(ExpandFloat64, DefaultRounding, RelaxAtomics, SubgroupMemoryBarrier), every&^parse(t, "all").For(named))
	assert.Equal(t, Of(RelaxAtomics, SubgroupMemoryBarrier), every&^parse(t, "all").For(h200))
	assert.Zero(t, parse(t, "none").For(h200))
	assert.Equal(t, Of(RelaxAtomics), parse(t, "relax-atomics").For(h200))
	assert.Equal(t, Of(SplitInt64), Choice{}.For(h200)&^parse(t, "-split-i64").For(h200))
}
