package vkhost

import (
	"context"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	vk "github.com/vulkan-go/vulkan"
)

func TestChoose(t *testing.T) {
	devices := []Info{
		{Name: "llvmpipe (LLVM 15)", Kind: Software},
		{Name: "Intel UHD 630", Kind: Integrated},
		{Name: "NVIDIA RTX 4090", Kind: Discrete},
	}
	for selector, want := range map[string]int{"": 2, "0": 0, "LLVMpipe": 0, "4090": 2, "l": 1} {
		got, err := choose(devices, selector)
		require.NoError(t, err)
		assert.Equal(t, want, got, "selector %q", selector)
	}
	for _, selector := range []string{"3", "-1", "radeon"} {
		_, err := choose(devices, selector)
		assert.ErrorIs(t, err, ErrNoDevice)
		assert.ErrorContains(t, err, "1: Intel UHD 630")
	}
}

func TestChooseType(t *testing.T) {
	discrete := []memoryType{
		{0, 1 << 36},
		{deviceLocal | hostVisible | hostCoherent, 1 << 28},
		{deviceLocal | vk.MemoryPropertyProtectedBit, 1 << 34},
		{deviceLocal, 1 << 34},
		{hostVisible | hostCoherent, 1 << 36},
		{hostVisible | hostCached, 1 << 36},
	}
	for _, c := range []struct {
		allowed    uint32
		size       int64
		placements []placement
		want       int
	}{
		{0x3f, 1, onDevice, 3},
		{0x37, 1, onDevice, 1},
		{0x37, 1 << 30, onDevice, -1},
		{0x3f, 1, onHost, 5},
		{0x1f, 1, onHost, 4},
	} {
		got, ok := chooseType(discrete, c.allowed, c.size, c.placements)
		if !ok {
			got = -1
		}
		assert.Equal(t, c.want, got, "%+v", c)
	}
}

func TestSplit(t *testing.T) {
	parts := func(grid, limit [3]uint32) (all [][2][3]uint32) {
		for base, size := range split(grid, limit) {
			all = append(all, [2][3]uint32{base, size})
		}
		return all
	}
	assert.Equal(t, [][2][3]uint32{
		{{0, 0, 0}, {4, 2, 4}}, {{4, 0, 0}, {1, 2, 4}}, {{0, 0, 4}, {4, 2, 2}}, {{4, 0, 4}, {1, 2, 2}},
	}, parts([3]uint32{5, 2, 6}, [3]uint32{4, 4, 4}))
	assert.Empty(t, parts([3]uint32{5, 0, 6}, [3]uint32{4, 4, 4}))
	assert.Len(t, parts([3]uint32{math.MaxUint32, 1, 1}, [3]uint32{math.MaxInt32, 1, 1}), 3)

	huge := [3]uint32{math.MaxUint32, math.MaxUint32, math.MaxUint32}
	assert.ErrorIs(t, checkGrid(huge, [3]uint32{65535, 65535, 65535}, true), ErrUnsupported)
}

func TestElapsedWraps(t *testing.T) {
	assert.Equal(t, 30*time.Nanosecond, elapsed(1<<36-5, 7, 36, 2.5))
	assert.Equal(t, 12*time.Nanosecond, elapsed(math.MaxUint64-4, 7, 64, 1))
}

func TestResultsBecomeTypedErrors(t *testing.T) {
	assert.NoError(t, check(vk.Incomplete, "list"))
	assert.ErrorIs(t, check(vk.ErrorOutOfDeviceMemory, "allocate"), ErrOutOfMemory)
	assert.ErrorIs(t, check(vk.ErrorOutOfHostMemory, "allocate"), ErrOutOfMemory)
	assert.EqualError(t, check(-13, "compile"), "cannot compile: the driver returned VkResult -13")

	q := queue{pending: true}
	assert.ErrorIs(t, q.note(vk.ErrorDeviceLost, "submit"), ErrDeviceLost)
	assert.ErrorIs(t, q.wait(t.Context()), ErrDeviceLost, "a lost device stays lost")
}

func TestAwaitAbandonsAStuckCall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	release, discarded := make(chan struct{}), make(chan int)
	_, err := await(ctx, "the driver", func() (int, error) {
		cancel()
		<-release
		return 7, nil
	}, func(n int) { discarded <- n })
	assert.ErrorIs(t, err, context.Canceled)
	close(release)
	assert.Equal(t, 7, <-discarded)
}

func TestDiagnose(t *testing.T) {
	root := t.TempDir()
	touch := func(name string) {
		path := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, nil, 0o644))
	}
	env := map[string]string{}
	var openErr error
	only := func(want string) {
		hints := diagnose(root, func(name string) string { return env[name] }, func(string) error { return openErr })
		if want == "" {
			assert.Empty(t, hints)
		} else if assert.Len(t, hints, 1) {
			assert.Contains(t, hints[0], want)
		}
	}
	only("")
	touch("dev/nvidiactl")
	only("no nvidia_icd.json")
	touch("etc/vulkan/icd.d/nvidia_icd.json")
	only("")
	openErr = fs.ErrPermission
	only("no permission to open")
	openErr, env["VK_ICD_FILENAMES"] = nil, filepath.Join(root, "gone.json")
	only("gone.json, which does not exist")
}

// See VUID-RuntimeSpirv-vulkanMemoryModel-06265.
func TestTheMemoryModelIsEnabledOnlyWithDeviceScope(t *testing.T) {
	present := slices.DeleteFunc(slices.Clone(extensions), func(e extension) bool { return e.name != memoryModel && e.name != cooperativeMatrix })
	for deviceScope, want := range [][]string{nil, {"vulkanMemoryModel", "vulkanMemoryModelDeviceScope", "cooperativeMatrix"}} {
		var p physicalDevice
		p.chooseFeatures(present, []link{{words: [256]uint32{1, uint32(deviceScope)}}, {words: [256]uint32{1}}})
		assert.Equal(t, want, p.info.Features)
		assert.Equal(t, uint32(deviceScope), p.features[0].words[0])
	}
}
