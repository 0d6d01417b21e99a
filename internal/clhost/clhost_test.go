package clhost

import (
	"context"
	"encoding/binary"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/testenv"
)

func openDevice(t *testing.T) *Device {
	t.Helper()
	testenv.UsePoCL()
	d, err := Open("")
	if errors.Is(err, ErrNoDevice) {
		testenv.Missing(t, "an OpenCL driver that takes SPIR-V")
	}
	require.NoError(t, err)
	t.Cleanup(d.Close)
	return d
}

func newBuffer(t *testing.T, d *Device, size int64) *Buffer {
	t.Helper()
	b, err := d.NewBuffer(size)
	require.NoError(t, err)
	t.Cleanup(b.Close)
	return b
}

func read(t *testing.T, b *Buffer, offset int64, count int) []uint32 {
	t.Helper()
	data := make([]byte, 4*count)
	require.NoError(t, b.Read(t.Context(), offset, data))
	return toWords(t, data)
}

func toWords(t *testing.T, data []byte) []uint32 {
	words := make([]uint32, len(data)/4)
	_, err := binary.Decode(data, binary.LittleEndian, words)
	require.NoError(t, err)
	return words
}

// addKernel is x[get_global_id(0)] += amount.
const addKernel = `
	OpCapability Addresses
	OpCapability Kernel
	OpCapability Int64
	OpMemoryModel Physical64 OpenCL
	OpEntryPoint Kernel %add "add" %ids
	OpDecorate %ids BuiltIn GlobalInvocationId
	OpDecorate %ids Constant
	%void = OpTypeVoid
	%u32 = OpTypeInt 32 0
	%u64 = OpTypeInt 64 0
	%v3 = OpTypeVector %u64 3
	%input = OpTypePointer Input %v3
	%global = OpTypePointer CrossWorkgroup %u32
	%signature = OpTypeFunction %void %global %u32
	%ids = OpVariable %input Input
	%add = OpFunction %void None %signature
	%x = OpFunctionParameter %global
	%amount = OpFunctionParameter %u32
	%entry = OpLabel
	%id = OpLoad %v3 %ids
	%i = OpCompositeExtract %u64 %id 0
	%at = OpInBoundsPtrAccessChain %global %x %i
	%old = OpLoad %u32 %at
	%new = OpIAdd %u32 %old %amount
	OpStore %at %new
	OpReturn
	OpFunctionEnd`

func assemble(t *testing.T, text string) []uint32 {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "spirv-as"), "--target-env", "spv1.0", "-o", "-", "-")
	cmd.Stdin = strings.NewReader(text)
	code, err := cmd.Output()
	require.NoError(t, err)
	return toWords(t, code)
}

func TestSPIRVKernel(t *testing.T) {
	d, code := openDevice(t), assemble(t, addKernel)
	k, err := d.NewKernel(t.Context(), code, "add")
	require.NoError(t, err)
	defer k.Close()

	align := d.Info().BindingAlign
	b := newBuffer(t, d, align+20)
	_, err = b.Fill(t.Context(), 0, align+20, 5)
	require.NoError(t, err)
	require.NoError(t, b.Write(t.Context(), align, []byte{1, 0, 0, 0}))
	_, err = b.CopyFrom(t.Context(), align+8, b, align, 4)
	require.NoError(t, err)
	args := []Arg{{Buffer: b, Offset: align}, {Value: []byte{10, 0, 0, 0}}}
	took, err := k.Launch(t.Context(), args, [3]uint32{2, 1, 1}, [3]uint32{2, 1, 1})
	require.NoError(t, err)
	assert.Positive(t, took)
	assert.Equal(t, []uint32{5, 11, 15, 11, 15, 5}, read(t, b, align-4, 6))

	_, err = k.Launch(t.Context(), args, [3]uint32{1, 1, 1}, [3]uint32{1 << 20, 1, 1})
	assert.ErrorIs(t, err, ErrUnsupported)
	_, err = d.NewKernel(t.Context(), code, "missing")
	assert.ErrorContains(t, err, "cannot find the kernel missing")
}

func TestRefusals(t *testing.T) {
	d := openDevice(t)
	_, err := d.NewBuffer(1 << 60)
	assert.ErrorIs(t, err, ErrOutOfMemory)
	assert.ErrorContains(t, newBuffer(t, d, 4).Write(t.Context(), 2, make([]byte, 4)), "outside")
	_, err = d.NewKernel(t.Context(), []uint32{1}, "k")
	assert.ErrorContains(t, err, "not SPIR-V")
	_, err = d.NewKernel(t.Context(), []uint32{0x07230203, 0x16300, 0, 1, 0}, "k")
	assert.ErrorIs(t, err, ErrUnsupported)
}

func TestTimeoutLeavesTheDeviceUsable(t *testing.T) {
	d, code := openDevice(t), assemble(t, addKernel)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Microsecond) // far less than any build takes
	defer cancel()
	_, err := d.NewKernel(ctx, code, "add")
	require.ErrorIs(t, err, ErrTimeout)
	b := newBuffer(t, d, 4)
	_, err = b.Fill(t.Context(), 0, 4, 9)
	require.NoError(t, err)
	assert.Equal(t, []uint32{9}, read(t, b, 0, 1))
}

func TestChoose(t *testing.T) {
	devices := []Info{
		{Index: 0, Name: "cpu-haswell", Software: true, SPIRV: newestSPIRV("SPIR-V_1.0 SPIR-V_1.4 SPIR_1.2")},
		{Index: 1, Name: "NVIDIA H100"},
		{Index: 2, Name: "Intel Arc A770", SPIRV: 0x10200},
	}
	assert.Equal(t, uint32(0x10400), devices[0].SPIRV)
	for selector, want := range map[string]int{"": 2, "0": 0, "HASWELL": 0, "770": 2} {
		got, err := choose(devices, selector)
		require.NoError(t, err)
		assert.Equal(t, want, got.Index, "selector %q", selector)
	}
	_, err := choose(devices, "nvidia")
	assert.ErrorContains(t, err, "NVIDIA H100 does not")
	_, err = choose(devices, "7")
	assert.ErrorContains(t, err, "the devices are")
}

func TestOptionalFeaturesAreAskedFor(t *testing.T) {
	device := func(version string, answers map[uint32]property) Info {
		answers[deviceVersion] = property("OpenCL " + version + " of some vendor\x00")
		return describe(func(what uint32) property { return answers[what] })
	}
	number := func(n uint32) property { return binary.NativeEndian.AppendUint32(nil, n) }

	old := device("1.2", map[uint32]property{deviceProfile: property("EMBEDDED_PROFILE\x00"), addressBits: number(32)})
	assert.Equal(t, 32, old.AddressBits)
	assert.False(t, old.Int64 || old.hasCoreIL() || old.ProgramGlobals || old.GenericPointers)
	assert.Equal(t, Relaxed|DeviceScope, old.Atomics)

	least := device("3.0", map[uint32]property{atomicMemory: number(0x11), atomicFence: number(0x13), maxGlobalSize: number(0)})
	assert.True(t, least.Int64 && least.hasCoreIL())
	assert.False(t, least.ProgramGlobals || least.GenericPointers)
	assert.Equal(t, Relaxed|WorkgroupScope, least.Atomics)
	assert.Equal(t, Relaxed|AcquireRelease|WorkgroupScope, least.Fences)
}
