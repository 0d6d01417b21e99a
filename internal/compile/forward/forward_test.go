package forward_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/target"
	"github.com/vkrun/vkrun/internal/testenv/testkernel"
	"github.com/vkrun/vkrun/internal/verdict"
	"github.com/vkrun/vkrun/kernels"
)

// A layout gives the element of a 16x16 matrix that one of 32 lanes holds at a position.
type layout func(use string, lane, position int) int

// quads is the layout of an H100.
func quads(use string, lane, position int) int {
	row, column := lane/4+position/4*8, lane%4*2+position%2+position/2%2*8
	if use == "B" {
		row, column = column, row
	}
	return row*16 + column
}

// permutedBits returns a layout in which each bit of an element's number is one of the lane or of the position.
func permutedBits(seed uint64) layout {
	order := rand.New(rand.NewPCG(seed, 0)).Perm(8)
	return func(_ string, lane, position int) (element int) {
		for from, to := range order {
			element |= (lane*8 + position) >> from & 1 << to
		}
		return element
	}
}

var scrambled = rand.New(rand.NewPCG(1, 2)).Perm(256)

var otherLayouts = map[string]layout{
	"bits 1": permutedBits(1), "bits 2": permutedBits(2), "bits 3": permutedBits(3),
	"scrambled": func(_ string, lane, position int) int { return scrambled[lane*8+position] },
	"unlike uses": func(use string, lane, position int) int {
		return quads(map[string]string{"A": "B"}[use], lane, position)
	},
}

// check compiles a kernel for a layout, and holds the binary on the interpreter to the reference.
func check(t *testing.T, source, flags string, l layout) *compile.Result {
	t.Helper()
	text := load.Source{Name: "kernel.mlir", Text: source}
	program, err := load.Resolve(text, testkernel.Spec(t, flags), false)
	require.NoError(t, err)
	module, err := mlir.Parse(text.Name, program.Text)
	require.NoError(t, err)
	options := compile.Options{Block: program.Spec.Block.Ints(), SubgroupSize: 32, IndexBits: 32, KeepCore: true, Verify: true}
	options.Target, err = target.Named("vulkan1.3")
	require.NoError(t, err)
	options.MatrixLayout = func(m abi.MatrixType, size int) ([][]int, error) {
		lanes := make([][]int, size)
		for i := range 256 {
			lanes[i/8] = append(lanes[i/8], l(m.Use, i/8, i%8))
		}
		return lanes, nil
	}
	result, err := compile.Kernel(t.Context(), module.Kernels()[0], options)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "kernel.spv")
	require.NoError(t, os.WriteFile(path, spv.Bytes(result.Words), 0o600))
	session := engine.NewSession()
	report := session.Run(t.Context(), engine.Request{Source: text, Spec: testkernel.Spec(t, flags+" --device sim --rounds 1 --index-bits 32 --spirv "+path)})
	require.NoError(t, session.Close())
	require.Equal(t, verdict.Pass, report.Status, "%v %v %v", report.Err, report.Findings, report.Undecided)
	return result
}

// In rowWork each of two subgroups stores a matrix, whose parts its lanes load as %s. From that the
// work makes %e, which is loaded as a matrix and multiplied, and %r, which is written out.
const rowWork = `
!v = vector<$Nxf32>
!scores = memref<${2 * ROWS}x36xf32, 3>
!weights = memref<${2 * ROWS}x40xf16, 3>
!c = !gpu.mma_matrix<${ROWS}x32xf32, "COp">
!a = !gpu.mma_matrix<${ROWS}x32xf16, "AOp">
!b = !gpu.mma_matrix<32x32xf16, "BOp">
!all = memref<64x32xf32>
gpu.module @kernels {
  gpu.func @rows(%in: !all, %extra: !all, %b: memref<32x32xf16>, %out: !all, %each: memref<64xf32>)
      workgroup(%scores: !scores, %weights: !weights) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0.0 : f32
    %id = gpu.thread_id x
    %subgroup = gpu.subgroup_id : index
    %top = affine.apply affine_map<(i) -> (i * ${ROWS})>(%subgroup)
    %row = affine.apply affine_map<(id) -> ($ROW)>(%id)
    %column = affine.apply affine_map<(id) -> ($COLUMN)>(%id)
    %m = gpu.subgroup_mma_load_matrix %in[%top, %c0] {leadDimension = 32 : index} : !all -> !c
    gpu.subgroup_mma_store_matrix %m, %scores[%top, %c0] {leadDimension = 36 : index $TRANSPOSE} : !c, !scores
    gpu.barrier
    %s = vector.load %scores[%row, %column] : !scores, !v
    $WORK
    memref.store %r, %each[%id] : memref<64xf32>
    %h = arith.truncf %e : !v to vector<$Nxf16>
    vector.store %h, %weights[%row, %column] : !weights, vector<$Nxf16>
    gpu.barrier
    %ma = gpu.subgroup_mma_load_matrix %weights[%top, %c0] {leadDimension = 40 : index $TRANSPOSE} : !weights -> !a
    %mb = gpu.subgroup_mma_load_matrix %b[%c0, %c0] {leadDimension = 32 : index} : memref<32x32xf16> -> !b
    %product = gpu.subgroup_mma_compute %ma, %mb, %m : !a, !b -> !c
    gpu.subgroup_mma_store_matrix %product, %out[%top, %c0] {leadDimension = 32 : index} : !c, !all
    gpu.return
  }
}`

// softmaxOf defines %e and %r from a vector.
func softmaxOf(v string) string {
	return fmt.Sprintf(`
    %%max = vector.reduction <maximumf>, %[1]s : !v into f32
    %%maxes = vector.broadcast %%max : f32 to !v
    %%less = arith.subf %[1]s, %%maxes : !v
    %%e = math.exp %%less : !v
    %%r = vector.reduction <add>, %%e, %%max fastmath<reassoc> : !v into f32`, v)
}

const causalMask = `
    %steps = vector.step : vector<$Nxindex>
    %firsts = vector.broadcast %column : index to vector<$Nxindex>
    %columns = arith.addi %steps, %firsts : vector<$Nxindex>
    %rows = vector.broadcast %row : index to vector<$Nxindex>
    %seen = arith.cmpi ule, %columns, %rows : vector<$Nxindex>
    %low = arith.constant dense<-9.0> : !v
    %x = arith.select %seen, %s, %low : vector<$Nxi1>, !v`

var cases = map[string]struct {
	work, row, column string
	halves, transpose bool
	// stays says that workgroup memory is needed even with the layout of quads.
	stays bool
}{
	"softmax":         {work: softmaxOf("%s")},
	"transposed":      {work: softmaxOf("%s"), transpose: true},
	"reversed rows":   {work: softmaxOf("%s"), row: "(id floordiv 32) * 32 + 31 - id mod 32"},
	"two lanes a row": {work: softmaxOf("%s"), halves: true, row: "id floordiv 2", column: "(id mod 2) * 16"},
	"causal mask":     {work: causalMask + softmaxOf("%x")},
	"bias": {work: `%bias = vector.load %extra[%row, %column] : !all, !v
		%x = arith.addf %s, %bias fastmath<fast> : !v` + softmaxOf("%x")},
	"scale by column": {work: `%by = vector.load %extra[%c1, %c0] : !all, !v
		%x = arith.mulf %s, %by : !v` + softmaxOf("%x")},
	"an element in two terms": {work: `%e = arith.mulf %s, %s : !v
		%first = vector.reduction <add>, %s fastmath<reassoc> : !v into f32
		%r = vector.reduction <add>, %e, %first fastmath<reassoc> : !v into f32`},
	"count": {work: `%e = math.absf %s : !v
		%positive = arith.cmpf oeq, %s, %e : !v
		%ones = arith.extui %positive : vector<$Nxi1> to vector<$Nxi32>
		%count = vector.reduction <add>, %ones : vector<$Nxi32> into i32
		%r = arith.sitofp %count : i32 to f32`},

	"ordered sum":        {stays: true, work: strings.Replace(softmaxOf("%s"), "fastmath<reassoc>", "", 1)},
	"another's rows":     {stays: true, work: softmaxOf("%s"), row: "63 - id"},
	"one element leaves": {stays: true, work: "%e = math.absf %s : !v\n%r = vector.extract %e[3] : f32 from !v"},
	"part of a row": {stays: true, work: `%e = math.absf %s : !v
		%part = vector.extract_strided_slice %e {offsets = [0], sizes = [7], strides = [1]} : !v to vector<7xf32>
		%r = vector.reduction <maxnumf>, %part : vector<7xf32> into f32`},
	"a branch for some columns": {stays: true, work: `%first = vector.extract %s[0] : f32 from !v
		%whole = arith.fptosi %first : f32 to i32
		%cut = arith.sitofp %whole : i32 to f32
		%rest = arith.remf %cut, %first : f32
		%e = vector.insert %rest, %s[0] : f32 into !v
		%r = arith.constant 1.0 : f32`},
	"neighbours": {stays: true, work: `%next = vector.load %scores[%row, %c1] : !scores, vector<31xf32>
		%x = vector.insert_strided_slice %next, %s {offsets = [0], strides = [1]} : vector<31xf32> into !v` + softmaxOf("%x")},
	"reduced in a branch": {stays: true, work: `%e = math.absf %s : !v
		%odd = arith.index_cast %id : index to i1
		%r = scf.if %odd -> f32 {
		  %sum = vector.reduction <add>, %e fastmath<reassoc> : !v into f32
		  scf.yield %sum : f32
		} else {
		  scf.yield %zero : f32
		}`},
	"changed in a branch": {stays: true, work: `%odd = arith.index_cast %id : index to i1
		scf.if %odd {
		  memref.store %zero, %scores[%row, %c1] : !scores
		}
		%x = vector.load %scores[%row, %column] : !scores, !v` + softmaxOf("%x")},
	"changed where data says": {stays: true, work: `%where = memref.load %extra[%row, %c0] : !all
		%negative = arith.cmpf olt, %where, %zero : f32
		%at = arith.select %negative, %c0, %c1 : index
		memref.store %zero, %scores[%row, %at] : !scores
		%x = vector.load %scores[%row, %column] : !scores, !v` + softmaxOf("%x")},
}

func rowKernel(name string) (source, flags string) {
	c, rows, transpose := cases[name], "32", ""
	if c.halves {
		rows = "16"
	}
	if c.transpose {
		transpose = ", transpose"
	}
	source = strings.NewReplacer("$WORK", c.work, "$ROW", cmp.Or(c.row, "id"), "$COLUMN", cmp.Or(c.column, "0"), "$TRANSPOSE", transpose).Replace(rowWork)
	return strings.ReplaceAll(source, "$N", rows), "--grid 1 --block 64 --subgroup-size 32 -D ROWS=" + rows
}

func TestWorkOnRowsStaysInRegisters(t *testing.T) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			source, flags := rowKernel(name)
			result := check(t, source, flags, quads)
			kernel := result.ABI.Kernels[0]
			assert.Equal(t, c.stays, kernel.SharedBytes > 0)
			assert.Equal(t, c.stays, strings.Contains(result.Core, "barrier"))
			assert.Equal(t, name == "ordered sum", strings.Contains(fmt.Sprint(result.Diagnostics), "takes its terms in order"))
			if !c.stays {
				assert.Len(t, kernel.MatrixLayouts, 2)
			}
		})
	}
}

func TestAnyLayoutGivesTheSameResults(t *testing.T) {
	forwarded := 0
	for _, name := range []string{"softmax", "two lanes a row", "causal mask", "bias"} {
		for which, l := range otherLayouts {
			t.Run(name+"/"+which, func(t *testing.T) {
				source, flags := rowKernel(name)
				if check(t, source, flags, l).ABI.Kernels[0].SharedBytes == 0 {
					forwarded++
				}
			})
		}
	}
	assert.GreaterOrEqual(t, forwarded, 4)
}

func TestHgemmKeepsItsRowsInRegisters(t *testing.T) {
	source, err := fs.ReadFile(kernels.FS, "hgemm.mlir")
	require.NoError(t, err)
	const sizes = "-D M=128 -D N=64 -D K=256 -D BM=64 -D BN=64"
	result := check(t, string(source), sizes, quads)
	assert.NotContains(t, result.Core, `workgroup "scratch"`)
	assert.Equal(t, 2, strings.Count(result.Core, "barrier"), "one ahead of the loop, and one in it")
	check(t, string(source), sizes, permutedBits(1))
}

func TestAttentionKeepsItsScoresInRegisters(t *testing.T) {
	source, err := fs.ReadFile(kernels.FS, "attention.mlir")
	require.NoError(t, err)
	result := check(t, string(source), "-D HEADS=1 -D SEQ=256 -D BLOCK=128 -D BK=64", quads)
	for _, memory := range []string{"scratch", "factors"} {
		assert.NotContains(t, result.Core, fmt.Sprintf("workgroup %q", memory))
	}
	assert.Equal(t, 3, strings.Count(result.Core, "barrier"), "one ahead of the loop, and two in it")
}
