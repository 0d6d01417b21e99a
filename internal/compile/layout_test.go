package compile

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/spv"
)

func TestBuffersAndFields(t *testing.T) {
	k := build(t, kernel("%flag: i1, %in: memref<?xi1, strided<[?], offset: ?>>, %n: i64, %out: memref<32xi1>, %unused: memref<4xindex>", `
		%x = memref.load %in[%t] : memref<?xi1, strided<[?], offset: ?>>
		memref.store %x, %out[%t] : memref<32xi1>`), Options{}).ABI.Kernels[0]
	assert.Equal(t, []abi.Arg{
		{Name: "flag", Type: "i1"},
		{Name: "in", Type: "memref<?xi1, strided<[?], offset: ?>>", Buffer: &abi.Buffer{Slot: abi.Slot{Binding: 1}, ElementBits: 8, Access: abi.Read}},
		{Name: "n", Type: "i64"},
		{Name: "out", Type: "memref<32xi1>", Buffer: &abi.Buffer{Slot: abi.Slot{Binding: 3}, ElementBits: 8, Access: abi.Write}},
		{Name: "unused", Type: "memref<4xindex>", Buffer: &abi.Buffer{Slot: abi.Slot{Binding: 4}, ElementBits: 32, Access: abi.None}},
	}, k.Args)
	assert.Equal(t, []abi.Field{
		{Kind: abi.Scalar, Arg: 0, Bytes: 4, Offset: 0},
		{Kind: abi.Offset, Arg: 1, Bytes: 4, Offset: 4},
		{Kind: abi.Size, Arg: 1, Bytes: 4, Offset: 8},
		{Kind: abi.Stride, Arg: 1, Bytes: 4, Offset: 12},
		{Kind: abi.Scalar, Arg: 2, Bytes: 8, Offset: 16},
	}, k.Fields)
	assert.Equal(t, 24, k.PushBytes)
}

func TestFieldsSpillButNeverTheBaseWorkgroup(t *testing.T) {
	args := []string{"%a: memref<32xi64>"}
	for i := range 20 {
		args = append(args, fmt.Sprintf("%%x%d: i64", i))
	}
	result := build(t, kernel(strings.Join(args, ", "), "memref.store %x19, %a[%t] : memref<32xi64>"), Options{SplitGrid: true})
	k := result.ABI.Kernels[0]
	offset, ok := k.BaseWorkgroupOffset()
	assert.True(t, ok)
	assert.Zero(t, offset)
	// Three words, padding and 14 scalars fill 128 bytes.
	assert.Equal(t, 128, k.PushBytes)
	assert.Equal(t, &abi.Spill{Slot: abi.Slot{Binding: 21}, Bytes: 48}, k.Spill)
	assert.Equal(t, abi.Field{Kind: abi.Scalar, Arg: 20, Bytes: 8, Offset: 40, Spilled: true}, k.Fields[len(k.Fields)-1])
	assert.Contains(t, disassemble(t, result), "Binding 21")
}

func TestInterfaceVarABI(t *testing.T) {
	const store = "memref.store %x, %a[%t] : memref<32xf32>"
	result := build(t, kernel(`%x: f32 {spirv.interface_var_abi = #spirv.interface_var_abi<(1, 2), StorageBuffer>},
		%a: memref<32xf32> {spirv.interface_var_abi = #spirv.interface_var_abi<(3, 0)>}`, store), Options{})
	assert.ElementsMatch(t, []abi.Slot{{Set: 1, Binding: 2}, {Set: 3}}, result.ABI.Kernels[0].Slots())
	m, err := spv.Read(spv.Bytes(result.Words))
	require.NoError(t, err)
	bindings := m.EntryPoints[0].Bindings
	require.Len(t, bindings, 2)
	assert.Equal(t, []int{1, 2, 3, 0}, []int{bindings[0].Set, bindings[0].Binding, bindings[1].Set, bindings[1].Binding})

	_, err = try(t, kernel("%x: f32 {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 1)>}, %a: memref<32xf32>", store), Options{})
	assert.ErrorContains(t, err, "arguments 0 and 1 of @k are both at set 0, binding 1")
}

func TestReshapeIsReported(t *testing.T) {
	const source = `gpu.module @m { gpu.func @k(%a: memref<4096xi32>, %x: i32) kernel {
	  %i = gpu.block_id x
	  memref.store %x, %a[%i] : memref<4096xi32>
	  gpu.return } }`
	opts := Options{Level: O2, Block: [3]int{1, 1, 1}, Grid: [3]int64{4096, 1, 1}}
	result := build(t, source, opts)
	k := result.ABI.Kernels[0]
	require.NotNil(t, k.Reshape)
	assert.Equal(t, opts.Block, k.Reshape.WrittenBlock)
	assert.EqualValues(t, 4096, k.Dispatch(opts.Grid)[0]*int64(k.Reshape.PerGroup))
	assert.ErrorContains(t, result.Diagnostics[0], "in place of 4096x1x1 workgroups of 1x1x1")

	opts.Grid = [3]int64{}
	assert.ErrorContains(t, build(t, source, opts).Diagnostics[0], "--grid")
}

func TestALargeConstantIsABuffer(t *testing.T) {
	source := strings.Replace(kernel("%a: memref<32xi16>", `
		%table = memref.get_global @table : memref<100000xi16>
		%x = memref.load %table[%t] : memref<100000xi16>
		memref.store %x, %a[%t] : memref<32xi16>`),
		"gpu.func", `memref.global "private" constant @table : memref<100000xi16> = dense<7> gpu.func`, 1)
	assert.Equal(t, []abi.Global{{
		Name: "table", Buffer: abi.Buffer{Slot: abi.Slot{Binding: 1}, ElementBits: 16, Access: abi.Read},
		Bytes: 200000, Constant: true, Init: bytes.Repeat([]byte{7, 0}, 100000),
	}}, build(t, source, Options{}).ABI.Kernels[0].Globals)
}

func TestLimitsOfEveryTarget(t *testing.T) {
	nest := func(body string) string {
		return strings.Repeat("scf.if %c {\nmemref.store %c, %a[] : memref<i1>\n", 600) + body + strings.Repeat("}", 600)
	}
	const args = "%c: i1, %a: memref<i1>"
	for want, source := range map[string]string{
		"takes 16384 values": kernel("%v: vector<16384xf32>", ""),
		"private memory": inPlace("i32", `%p = memref.alloca() : memref<5000000xT>
			memref.store %x, %p[%t] : memref<5000000xT>
			%y = memref.load %p[%t] : memref<5000000xT>`),
		"nest more than 1023": "func.func @f(" + args + ") {" + nest("") + "\nreturn }\n" +
			kernel(args, nest("func.call @f(%c, %a) : (i1, memref<i1>) -> ()")),
	} {
		_, err := try(t, source, Options{Level: O0})
		assert.ErrorContains(t, err, want)
	}
	_, err := try(t, kernel("%v: vector<256xf32>", ""), Options{Target: named(t, "opencl")})
	assert.ErrorContains(t, err, "the limit is 255")
}
