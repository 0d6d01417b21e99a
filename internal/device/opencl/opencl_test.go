package opencl

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/clhost"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/target"
	"github.com/vkrun/vkrun/internal/testenv"
)

func TestSelects(t *testing.T) {
	for selector, want := range map[string]bool{"opencl": true, "OpenCL:1": true, "opencl:arc": true, "": false, "0": false, "opencl2": false} {
		assert.Equal(t, want, Selects(selector), selector)
	}
}

func TestDescribe(t *testing.T) {
	assert.Nil(t, describe(clhost.Info{Name: "takes no SPIR-V"}).Target)
	info := describe(clhost.Info{Index: 1, SPIRV: 0x10200, Extensions: []string{"cl_khr_fp64"}})
	assert.Equal(t, "opencl:1", info.Selector)
	assert.Equal(t, target.V1_2, info.Target.Version)
	assert.True(t, info.Target.Has(target.Float64))
	assert.False(t, info.Target.Has(target.Float16))
	assert.False(t, info.Target.Has(target.Int64))

	least := describe(clhost.Info{
		SPIRV: 0x10000, AddressBits: 32, Int64: true, Extensions: []string{"cl_khr_int64_extended_atomics"},
		Atomics: clhost.Relaxed | clhost.WorkgroupScope, Fences: clhost.Relaxed | clhost.AcquireRelease | clhost.WorkgroupScope,
	}).Target
	assert.Equal(t, 32, least.AddressBits)
	assert.True(t, least.Has(target.Int64))
	assert.False(t, least.Has(target.Int64Atomics), "that takes the base atomics too")
	assert.Equal(t, target.Lacks{DeviceAtomics: true, OrderedAtomics: true, SequentialBarriers: true, ProgramGlobals: true}, least.Lacks)
}

func TestArgumentsGoWhereTheABISays(t *testing.T) {
	b := &buffer{host: &clhost.Buffer{}}
	p := &pipeline{
		kernel: &abi.Kernel{
			Args:          []abi.Arg{{Buffer: &abi.Buffer{Slot: abi.Slot{Binding: 1}}}},
			Fields:        []abi.Field{{Offset: 2, Bytes: 8}, {Offset: 0, Bytes: 2}},
			DynamicShared: &abi.DynamicShared{Param: 3, Bytes: 64},
		},
	}
	assert.Equal(t, []clhost.Arg{
		{Value: []byte{0x34, 0x12}}, {Buffer: b.host, Offset: 128}, {Value: []byte{7, 0, 0, 0, 0, 0, 0, 0}}, {Shared: 64},
	}, p.arguments(device.Dispatch{Bindings: []device.Binding{{Buffer: b, Offset: 128}}, Fields: []uint64{7, 0x1234}}))
}

func TestSteps(t *testing.T) {
	testenv.UsePoCL()
	d, err := Open(device.Options{Selector: "opencl"})
	if errors.Is(err, clhost.ErrNoDevice) {
		testenv.Missing(t, "an OpenCL driver that takes SPIR-V")
	}
	require.NoError(t, err)
	a, err := d.NewBuffer(8)
	require.NoError(t, err)
	b, err := d.NewBuffer(8)
	require.NoError(t, err)
	got := make([]byte, 6)
	timing, err := d.Run(t.Context(),
		device.Upload{To: a, Data: []byte("abcdefgh")},
		device.Timed{device.Copy{To: b, From: a, Size: 8}, device.Fill{To: b, Size: 4}},
		device.Download{From: b, Offset: 2, Data: got})
	require.NoError(t, err)
	assert.Equal(t, "\x00\x00efgh", string(got))
	assert.Len(t, timing.Spans, 1)
	require.NoError(t, d.Close())
	a.Close() // harmless after the device
}
