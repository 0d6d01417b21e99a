package profile

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/testenv"
)

func TestPairs(t *testing.T) {
	sectors := func(k *Kernel) int64 { return k.Buffer.Transactions }
	requests := func(k *Kernel) int64 { return k.Buffer.Requests }
	passes := func(k *Kernel) int64 { return k.Workgroup.Transactions }
	waits := func(k *Kernel) int64 { return k.Buffer.Serialized + k.Workgroup.Serialized }
	branches := func(k *Kernel) int64 { return k.Branched }
	const n = 4096 / 32 // subgroups, at the small size of most
	want := map[string]struct {
		count         func(*Kernel) int64
		better, worse int64
		advice        string
	}{
		"rows, columns":             {sectors, 2048 * (4 + 4), 2048 * (32 + 32), "uncoalesced"},
		"load stride 1, 2":          {sectors, n * (4 + 4), n * (8 + 4), "uncoalesced"},
		"load stride 2, 4":          {sectors, n * (8 + 4), n * (16 + 4), "uncoalesced"},
		"load stride 4, 8":          {sectors, n * (16 + 4), n * (32 + 4), "uncoalesced"},
		"store stride 1, 4":         {sectors, n * (4 + 4), n * (4 + 16), "uncoalesced"},
		"aligned, misaligned":       {sectors, n * (4 + 4), n * (8 + 4), "misaligned"},
		"4 bytes, 1 byte":           {requests, 2 * n / 4, 2 * n, "narrow"},
		"16 bytes, 1 byte":          {requests, 2 * n / 16, 2 * n, "narrow"},
		"banks 1-way, 2-way":        {passes, n * (8 + 256), n * (8 + 256*2), "bank-conflict"},
		"banks 2-way, 4-way":        {passes, n * (8 + 256*2), n * (8 + 256*4), "bank-conflict"},
		"banks 4-way, 8-way":        {passes, n * (8 + 256*4), n * (8 + 256*8), "bank-conflict"},
		"banks 8-way, 32-way":       {passes, n * (8 + 256*8), n * (8 + 256*32), "bank-conflict"},
		"broadcast, 16-way":         {passes, n * (8 + 256), n * (8 + 256*16), "bank-conflict"},
		"padded, unpadded tile":     {passes, n * (1 + 1), n * (1 + 32), "bank-conflict"},
		"uniform, divergent branch": {branches, n * (1 + 257), n * (1 + 2*257), "divergence"},
		"even, uneven loops":        {branches, n/8*521 + n*7/8*9, n * 521, "divergence"},
		"buffer atomics":            {waits, 0, n * 15, "contention"},
		"workgroup atomics":         {waits, 0, n * 128 * 15, "contention"},
		"full, partial subgroups":   {branches, n * 257, 4 * n * 257, "partial-subgroup"},
	}
	table, err := os.ReadFile(testenv.Root() + "/benchmarks/pairs/pairs.tsv")
	require.NoError(t, err)
	rows := strings.Split(strings.TrimSpace(string(table)), "\n")[1:]
	require.Len(t, rows, len(want))
	for _, row := range rows {
		cells := strings.Split(row, "\t")
		t.Run(cells[0], func(t *testing.T) {
			w, src := want[cells[0]], file(t, "benchmarks/pairs/"+cells[1])
			better, worse := setup{small: true}.run(t, src, "-D "+cells[2]), setup{small: true}.run(t, src, "-D "+cells[3])
			assert.Equal(t, []int64{w.better, w.worse}, []int64{w.count(better.Kernels[0]), w.count(worse.Kernels[0])})
			assert.Greater(t, worse.Kernels[0].Cost, 1.2*better.Kernels[0].Cost)
			assert.Equal(t, []string{w.advice}, worse.kinds())
		})
	}
}

func TestFineKernelsGetNoAdvice(t *testing.T) {
	// The sizes are smaller than the library's, and as round.
	for path, sizes := range map[string]string{
		"kernels/add.mlir": "N=65536", "kernels/copy.mlir": "N=65536", "kernels/saxpy.mlir": "N=65536",
		"kernels/sum.mlir": "N=262144", "kernels/scan.mlir": "N=65536", "kernels/histogram.mlir": "N=524288",
		"kernels/softmax.mlir": "ROWS=16", "kernels/layernorm.mlir": "ROWS=16", "kernels/gemv.mlir": "ROWS=8",
		"kernels/rmsnorm.mlir": "ROWS=16", "kernels/gemv4.mlir": "ROWS=16",
		"kernels/transpose.mlir": "ROWS=256 COLS=256", "kernels/conv5x5.mlir": "ROWS=64 COLS=1024",
		"kernels/sgemm.mlir": "M=128 N=128 K=128", "kernels/hgemm.mlir": "M=128 N=256 K=256", "kernels/attention.mlir": "HEADS=1 SEQ=256",
		"benchmarks/twins/transpose.mlir": "N=256", "benchmarks/twins/sgemm.mlir": "N=128",
	} {
		t.Run(path, func(t *testing.T) {
			r := setup{}.run(t, file(t, path), "-D "+strings.ReplaceAll(sizes, " ", " -D "))
			assert.Positive(t, r.total().Buffer.Requests)
			assert.True(t, strings.HasPrefix(r.Text(), "kernel "), r.Text())
		})
	}
}

func TestTheGreatestWasteLeads(t *testing.T) {
	r := setup{}.run(t, loads(1, "(i mod 32) * 32"), "--grid 1 --block 1024")
	// 28 sectors of 8 against 31 passes of 4.
	assert.Equal(t, []string{"uncoalesced", "bank-conflict"}, r.kinds())
	assert.InDelta(t, 28*8/(31*4.0), r.Advice[0].Share/r.Advice[1].Share, 1e-9)
	assert.Contains(t, r.Text(), "test.mlir:9:8: %s: 32-way bank conflict; pad its rows by one element\n")
}

func TestCauses(t *testing.T) {
	for index, want := range map[string]string{
		"i * 3":                                 "%x: uncoalesced load, with lanes 12 bytes apart",
		"(i mod 16) * 64 + (i floordiv 16) * 8": "%x: uncoalesced load, with lanes 256 bytes apart",
		"(i floordiv 4) * 8 + i mod 4":          "%x: uncoalesced load, with scattered lanes",
		"(i floordiv 8) * 16 + i mod 8 + 3":     "%x: misaligned load, which starts 12 bytes into a sector",
	} {
		r := setup{}.run(t, loads(1, index), "--grid 1 --block 1024")
		require.NotEmpty(t, r.Advice, index)
		assert.Equal(t, want, r.Advice[0].Cause)
	}
}

func TestLanesThatShareElementsAreCoalesced(t *testing.T) {
	// A row for each 8 lanes, as in a product of matrices, and a table of 128 bytes.
	for _, index := range []string{"(i floordiv 8) * 16", "(i mod 4) * 8"} {
		r := setup{}.run(t, loads(1, index), "--grid 1 --block 1024")
		assert.Equal(t, Traffic{32, 32 * 4, 32, 0}, r.on(t, 8).Traffic, index)
		assert.Empty(t, r.Advice, index)
	}
}

func TestAStencilInSquareBlocksGetsNoAdvice(t *testing.T) {
	r := setup{}.run(t, text(`gpu.module @k { gpu.func @k(%x: memref<16x24xf32>, %y: memref<16x16xf32>) kernel {
  %j = gpu.global_id x
  %i = gpu.global_id y
  %zero = arith.constant 0.0 : f32
  %sum = affine.for %k = 0 to 5 iter_args(%acc = %zero) -> f32 {
    %at = arith.addi %j, %k : index
    %v = memref.load %x[%i, %at] : memref<16x24xf32>
    %next = arith.addf %acc, %v : f32
    affine.yield %next : f32
  }
  memref.store %sum, %y[%i, %j] : memref<16x16xf32>
  gpu.return } }`), "--grid 2x2 --block 8x8")
	// Each of a subgroup's four rows takes one sector for the first tap, and two for the others.
	assert.Equal(t, Traffic{8 * 5, 8 * 4 * (1 + 4*2), 8 * 4 * 5, 0}, r.on(t, 7).Traffic)
	assert.Empty(t, r.Advice)
}

func TestCuresForBanks(t *testing.T) {
	for _, c := range []struct {
		width   int
		address func(lane int64) int64
		cure    string
	}{
		{4, func(i int64) int64 { return i%8*128 + i/8*4 }, "pad its rows by one element"},
		{4, func(i int64) int64 { return i % 2 * 128 }, "pad its rows by one element"},
		{2, func(i int64) int64 { return i * 128 }, "pad its rows by 4 bytes"}, // 2 would leave two lanes in each bank
		{8, func(i int64) int64 { return i * 128 }, "pad its rows by 8 bytes"},
		{4, func(i int64) int64 { return i * 8 }, "have neighbouring lanes take"},
		{4, func(i int64) int64 { return i * i * 4 }, "lie in different banks"},
	} {
		a := &Access{Space: workgroup, Traffic: Traffic{1, 2, 1, 0}, worst: machine.Request{Width: c.width}}
		for lane := range 32 {
			a.worst.Lanes, a.worst.Addresses = append(a.worst.Lanes, lane), append(a.worst.Addresses, c.address(int64(lane)))
		}
		assert.Contains(t, DefaultModel.adviseOn(a, 1)[0].Cure, c.cure)
	}
}

func TestAVectorThatIsSplitIsNamedAsTheCause(t *testing.T) {
	r := setup{}.run(t, file(t, "kernels/softmax.mlir"), "-D ROWS=4 -D COLS=1023")
	require.Len(t, r.Advice, 2)
	for _, a := range r.Advice {
		assert.Contains(t, a.headline(), "whose vector moves 4 bytes at a time; make rows and offsets multiples of 16 bytes")
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const markup = `<b id="x">&amp;</b>`
	src := loads(1, "(i mod 32) * 32")
	src.Name = markup + "\x1b[2J.mlir"
	src.Text = strings.NewReplacer("@k", `@"<i>k</i>"`, "%a, %b : vector<1xi32>", "%a, %b : vector<1xi32> // </td></table>"+markup+"\x1b[2J").Replace(src.Text)
	r := setup{}.run(t, src, "--grid 1 --block 1024")
	page := string(r.HTML())
	for _, raw := range []string{`<b id`, "<i>", "</td></table>", "memref<", "<script", "http:", "https:"} {
		assert.NotContains(t, page, raw)
	}
	assert.Contains(t, page, `// &lt;/td&gt;&lt;/table&gt;&lt;b id=&#34;x&#34;&gt;&amp;amp;&lt;/b&gt;\x1b[2J`)
	assert.NotContains(t, page+r.Text()+r.Annotated(), "\x1b")
}

func TestALongFileIsListedWhereItRan(t *testing.T) {
	r := setup{}.run(t, text(strings.Repeat("// filler\n", 3000)+guarded+"\n// "+strings.Repeat("x", 9000)), guardedBy(64, 64))
	listing := r.Annotated()
	assert.Less(t, len(listing), 3000)
	assert.Contains(t, listing, " 3006      %square = arith.mulf")
}

// onOddLanes is a kernel whose odd lanes store what some ops make of %v0, as %v.
func onOddLanes(ops string) load.Source {
	return text(`gpu.module @k { gpu.func @k(%x: memref<1024xf32>, %v0: f32) kernel {
  %i = gpu.thread_id x
  %odd = arith.index_cast %i : index to i1
  scf.if %odd {
    ` + ops + `
    memref.store %v, %x[%i] : memref<1024xf32>
  }
  gpu.return
} }`)
}

func TestIdleLanesDoNotScatterAnAccess(t *testing.T) {
	r := setup{}.run(t, onOddLanes("%v = arith.negf %v0 : f32"), "--grid 1 --block 1024")
	assert.NotContains(t, r.kinds(), "uncoalesced")
}

func TestIdleLanesWasteWhatTheirInstructionsCost(t *testing.T) {
	idle := func(op string) float64 {
		return setup{}.run(t, onOddLanes("%v = "+op+" %v0 fastmath<fast> : f32"), "--grid 1 --block 1024 -O0").Branches[0].idle
	}
	// Half of each of 32 subgroups sits out one instruction, which costs 8 in place of 1.
	assert.InDelta(t, 32*0.5*(8-1), idle("math.exp2")-idle("arith.negf"), 1e-9)
}
