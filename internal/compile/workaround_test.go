package compile

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/target"
	"github.com/vkrun/vkrun/internal/testenv"
)

func choose(t *testing.T, text string) workaround.Choice {
	t.Helper()
	choice, err := workaround.ParseChoice(text)
	require.NoError(t, err)
	return choice
}

// deviceOf returns a device with a release of the driver that has all of its faults.
func deviceOf(t *testing.T, driver *workaround.Driver) *target.Target {
	device := named(t, "vulkan1.3")
	switch driver {
	case workaround.NVIDIA:
		device.Driver, device.Subgroup.Size = target.Driver{Name: "NVIDIA 580.178.04"}, 32
	case workaround.Lavapipe:
		device.Driver, device.Subgroup.Size = target.Driver{Name: "llvmpipe Mesa 22.3.6", Device: "llvmpipe"}, 8
	case workaround.SwiftShader:
		device.Driver, device.Subgroup.Size = target.Driver{Device: "SwiftShader Device (Subzero)"}, 4
	case workaround.Turnip:
		device.Driver = target.Driver{Name: "turnip Mesa driver Mesa 26.2.6"}
	case workaround.PoCL:
		device = named(t, "opencl")
		device.Driver.Extensions = []string{"cl_pocl_content_size"}
	}
	require.True(t, driver.Matches(device))
	return device
}

var blockFlag = regexp.MustCompile(`(?m)^// vkrun:.*--block (\S+)`)

// regression returns a kernel of testdata/regressions, and the options that its flags give.
func regression(t *testing.T, name string) (source string, opts Options) {
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "testdata", "regressions", name+".mlir"))
	require.NoError(t, err)
	if match := blockFlag.FindSubmatch(text); match != nil {
		_, err := fmt.Sscanf(string(match[1])+"x1x1", "%dx%dx%d", &opts.Block[0], &opts.Block[1], &opts.Block[2])
		require.NoError(t, err)
	}
	if strings.Contains(string(text), "--index-bits 64") {
		opts.IndexBits = 64
	}
	if match := regexp.MustCompile(`--without (\S+)`).FindSubmatch(text); match != nil {
		opts.Without = strings.Split(string(match[1]), ",")
	}
	return string(text), opts
}

// Only the faulty driver can show that a kernel fails without its workaround. Anywhere, this shows that
// the workaround still reaches the kernel. Some faults need -O0, since the optimizer folds their pattern.
func TestEachWorkaroundChangesItsKernels(t *testing.T) {
	for _, toggle := range workaround.Toggles() {
		for _, fault := range toggle.Faults() {
			for _, name := range fault.Kernels {
				t.Run(toggle.String()+"/"+name, func(t *testing.T) {
					source, opts := regression(t, name)
					changes := func(level Level) bool {
						with := opts
						with.Device, with.Level = deviceOf(t, fault.Driver), level
						without := with
						without.Workarounds = choose(t, "auto,-"+toggle.String())
						return !assert.ObjectsAreEqual(build(t, source, with).Words, build(t, source, without).Words)
					}
					assert.True(t, changes(O1) || changes(O0))
				})
			}
		}
	}
}

func TestOnlyDivergentIntegerReductionsBecomeShuffles(t *testing.T) {
	const reduce = "%v = memref.load %a[%t] : memref<32xi32>\n%r = gpu.subgroup_reduce minui %v uniform : (i32) -> i32\nmemref.store %r, %a[%t] : memref<32xi32>\n"
	const branch = "%s = gpu.subgroup_id : index\n%chosen = arith.cmpi eq, %s, %j : index\nscf.if %chosen {\n"
	for body, instruction := range map[string]bool{reduce: true, branch + reduce + "}": false} {
		opts := Options{Device: deviceOf(t, workaround.NVIDIA)}
		text := disassemble(t, build(t, kernel("%a: memref<32xi32>, %j: index", body), opts))
		assert.Equal(t, instruction, strings.Contains(text, "OpGroupNonUniformUMin"), body)
		assert.Equal(t, !instruction, strings.Contains(text, "OpGroupNonUniformShuffleXor"), body)
	}
}

func TestWorkaroundThatAssumesTooMuchIsAppliedWithAWarning(t *testing.T) {
	source, opts := regression(t, "ordered-atomic-in-loop")
	compile := func(driver *workaround.Driver, choice string) *Result {
		return build(t, source, Options{Device: deviceOf(t, driver), Block: opts.Block, Workarounds: choose(t, choice)})
	}
	forced, all := compile(workaround.NVIDIA, "all,relax-atomics"), compile(workaround.NVIDIA, "all")
	assert.NotEqual(t, all.Words, forced.Words)
	require.Len(t, forced.Diagnostics, 1)
	assert.Equal(t, diag.Warning, forced.Diagnostics[0].Kind)
	assert.Contains(t, forced.Diagnostics[0].Message, "relax-atomics is correct only if the processor orders every atomic")
	assert.Empty(t, all.Diagnostics)
	assert.Empty(t, compile(workaround.Lavapipe, "relax-atomics").Diagnostics)
}
