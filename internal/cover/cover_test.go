package cover_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/testenv"
	"github.com/vkrun/vkrun/internal/testenv/testdevice"
	"github.com/vkrun/vkrun/internal/testenv/testkernel"
	"github.com/vkrun/vkrun/internal/verdict"
)

func TestMain(m *testing.M) {
	testdevice.ValidateEverywhere()
	testenv.UsePoCL()
	os.Exit(m.Run())
}

// The launches have 64 workgroups of 256. The sample has four, and the reference can settle two more.
const (
	workgroups, elements = 64, 64 * 256
	sampled              = 4
	shape                = "--grid 64 --block 256 --rounds 1 --verify-passes "
)

// kernel returns a source whose body sees its ids as %i, %t and %g. In workgroup 37,
// which TestTheSampleLeavesOut37 shows to be outside the sample, %bad is true and %one is 1.
func kernel(signature, body string) string {
	source := testkernel.Source(signature, `%i = gpu.global_id x
		%t = gpu.thread_id x
		%g = gpu.block_id x
		%c0 = arith.constant 0 : index
		%c1 = arith.constant 1 : index
		%c37 = arith.constant 37 : index
		%bad = arith.cmpi eq, %g, %c37 : index
		%one = arith.select %bad, %c1, %c0 : index
		`+body)
	return strings.NewReplacer("FLOATS", "memref<16384xf32>", "INTS", "memref<16384xi32>", "SHARED", "#gpu.address_space<workgroup>").Replace(source)
}

type runner struct {
	*testing.T
	session *engine.Session
}

func newRunner(t *testing.T) runner {
	session := engine.NewSession()
	session.SampleBudget = 3
	t.Cleanup(func() { assert.NoError(t, session.Close()) })
	if _, err := session.Info(t.Context(), device.Options{Selector: os.Getenv("VKRUN_DEVICE")}); err != nil {
		testenv.Missing(t, "a Vulkan driver")
	}
	return runner{t, session}
}

func (r runner) each(name string, test func(r runner)) {
	r.Run(name, func(t *testing.T) { test(runner{t, r.session}) })
}

func (r runner) run(source, flags string, want verdict.Status) *engine.Report {
	r.Helper()
	report := r.session.Run(r.Context(), engine.Request{Source: load.Source{Name: "k.mlir", Text: source}, Spec: testkernel.Spec(r, flags)})
	require.Equal(r, want, report.Status, "%v %v %v", report.Err, report.Findings, report.Undecided)
	require.Less(r, report.Total.Checked, report.Total.Workgroups)
	return report
}

// against runs a source with the binary of another.
func (r runner) against(source, other, flags string, want verdict.Status) *engine.Report {
	r.Helper()
	program, err := load.Resolve(load.Source{Name: "other.mlir", Text: other}, testkernel.Spec(r, "--target device --block 256"), false)
	require.NoError(r, err)
	results, err := r.session.Compile(r.Context(), program, false)
	require.NoError(r, err)
	path := filepath.Join(r.TempDir(), "other.spv")
	require.NoError(r, os.WriteFile(path, spv.Bytes(results[0].Words), 0o600))
	return r.run(source, shape+flags+" --spirv "+path, want)
}

func TestTheSampleLeavesOut37(t *testing.T) {
	// Only the reference can see that an uninitialized value is stored.
	source := kernel("(%out: FLOATS)", `scf.if %bad {
		  %fresh = memref.alloca() : memref<f32>
		  %x = memref.load %fresh[] : memref<f32>
		  memref.store %x, %out[%i] : FLOATS
		}`)
	r := newRunner(t)
	assert.EqualValues(t, sampled, r.run(source, shape, verdict.Pass).Total.Checked)
	whole := r.session.Run(t.Context(), engine.Request{Source: load.Source{Text: source}, Spec: testkernel.Spec(t, shape+"--check full")})
	assert.Equal(t, verdict.Fault, whole.Status)
}

func TestAnAccessOutOfBoundsIsFound(t *testing.T) {
	// Each kernel goes to the last valid place, and in workgroup 37 one past it.
	cases := map[string]struct{ signature, body string }{
		"store": {"(%a: FLOATS)", `%last = arith.constant 16383 : index
			%past = arith.addi %last, %one : index
			%at = arith.select %bad, %past, %i : index
			%x = arith.constant 1.0 : f32
			memref.store %x, %a[%at] : FLOATS`},
		"unused load":    {"(%a: memref<1xf32>)", `%x = memref.load %a[%one] : memref<1xf32>`},
		"inner":          {"(%a: memref<8x1xf32>)", `%x = memref.load %a[%c0, %one] : memref<8x1xf32>`},
		"negative":       {"(%a: memref<8x8xf32>)", "%n = arith.subi %c0, %one : index\n%x = memref.load %a[%c1, %n] : memref<8x8xf32>"},
		"past 32 bits":   {"(%a: memref<8xf32>)", "%big = arith.constant 65536 : index\n%m = arith.muli %one, %big : index\n%n = arith.muli %m, %big : index\n%x = memref.load %a[%n] : memref<8xf32>"},
		"private":        {"()", "%p = memref.alloca() : memref<2x1xi32>\n%x = arith.constant 1 : i32\nmemref.store %x, %p[%c0, %one] : memref<2x1xi32>"},
		"workgroup":      {"() workgroup(%w: memref<256xindex, SHARED>)", "%n = arith.addi %t, %one : index\nmemref.store %t, %w[%n] : memref<256xindex, SHARED>"},
		"atomic":         {"() workgroup(%w: memref<256xi32, SHARED>)", "%x = arith.constant 1 : i32\nmemref.store %x, %w[%t] : memref<256xi32, SHARED>\ngpu.barrier\n%n = arith.addi %t, %one : index\n%y = memref.atomic_rmw addi %x, %w[%n] : (i32, memref<256xi32, SHARED>) -> i32"},
		"constant":       {"()", "%table = arith.constant dense<[5]> : tensor<1xi32>\n%x = tensor.extract %table[%one] : tensor<1xi32>"},
		"vector":         {"(%a: memref<2x4xf32>)", `%x = vector.load %a[%c0, %one] : memref<2x4xf32>, vector<4xf32>`},
		"in_bounds":      {"(%a: memref<2x4xf32>, %p: f32)", `%x = vector.transfer_read %a[%c0, %one], %p {in_bounds = [true]} : memref<2x4xf32>, vector<4xf32>`},
		"masked":         {"(%a: memref<2x2xf32>, %p: vector<4xf32>)", "%m = vector.constant_mask [2] : vector<4xi1>\n%x = vector.maskedload %a[%c0, %one], %m, %p : memref<2x2xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>"},
		"gather":         {"(%a: memref<4xf32>, %p: vector<2xf32>)", "%m = vector.constant_mask [2] : vector<2xi1>\n%o = arith.constant dense<[0, 3]> : vector<2xi32>\n%x = vector.gather %a[%one] [%o], %m, %p : memref<4xf32>, vector<2xi32>, vector<2xi1>, vector<2xf32> into vector<2xf32>"},
		"overhang":       {"(%a: memref<4x4xf32>)", "%v = memref.subview %a[0, %one] [2, 4] [1, 1] : memref<4x4xf32> to memref<2x4xf32, strided<[4, 1], offset: ?>>\n%c3 = arith.constant 3 : index\n%x = memref.load %v[%c0, %c3] : memref<2x4xf32, strided<[4, 1], offset: ?>>"},
		"reinterpreted":  {"(%a: memref<4xf32>)", "%v = memref.reinterpret_cast %a to offset: [0], sizes: [2], strides: [4] : memref<4xf32> to memref<2xf32, strided<[4]>>\n%x = memref.load %v[%one] : memref<2xf32, strided<[4]>>"},
		"chosen memory":  {"(%a: memref<2xf32>, %b: memref<1xf32>)", "%p = memref.cast %a : memref<2xf32> to memref<?xf32>\n%q = memref.cast %b : memref<1xf32> to memref<?xf32>\n%m = arith.select %bad, %q, %p : memref<?xf32>\n%x = memref.load %m[%c1] : memref<?xf32>"},
		"matrix":         {"(%a: memref<32x16xf16>)", `%x = gpu.subgroup_mma_load_matrix %a[%c0, %one] {leadDimension = 16 : index} : memref<32x16xf16> -> !gpu.mma_matrix<16x16xf16, "AOp">`},
		"endless search": {"(%a: memref<1xi32>)", "%zero = arith.constant 0 : i32\n%end = scf.while (%n = %one) : (index) -> index {\n%x = memref.load %a[%n] : memref<1xi32>\n%more = arith.cmpi sgt, %x, %zero : i32\n%go = arith.andi %more, %bad : i1\nscf.condition(%go) %n : index\n} do {\n^bb0(%n: index):\nscf.yield %n : index\n}"},
	}
	r := newRunner(t)
	for name, c := range cases {
		r.each(name, func(r runner) {
			source := kernel(c.signature, c.body)
			report := r.run(source, shape, verdict.Fault)
			assert.Equal(r, diag.OutOfBounds, report.Findings[0].Kind)
			assert.Contains(r, report.Findings[0].Message, "workgroup (37,0,0)")
			assert.False(r, report.Launches[0].Ran)
			r.run(strings.Replace(source, "constant 37", "constant 64", 1), shape, verdict.Pass)
		})
	}
}

func TestOtherFindingsOutsideTheSample(t *testing.T) {
	r := newRunner(t)
	assertion := kernel("()", "%good = arith.cmpi ne, %g, %c37 : index\ncf.assert %good, \"not 37\"")
	assert.Equal(t, diag.Assertion, r.run(assertion, shape, verdict.Fault).Findings[0].Kind)

	race := kernel("(%out: memref<16384xindex>)", "%at = arith.subi %i, %one : index\nmemref.store %i, %out[%at] : memref<16384xindex>")
	assert.Equal(t, diag.DataRace, r.run(race, shape, verdict.Fault).Findings[0].Kind)

	allowed := r.run(kernel("(%a: memref<1xf32>)", `%x = memref.load %a[%one] : memref<1xf32>`), shape+"--allow out-of-bounds", verdict.Pass)
	assert.Equal(t, diag.OutOfBounds, allowed.Warnings[0].Kind)
}

func TestRightKernelsAreCoveredWhole(t *testing.T) {
	cases := map[string]struct{ source, flags string }{
		"in place": {source: kernel("(%a: FLOATS)", "%x = memref.load %a[%i] : FLOATS\n%y = math.exp %x : f32\nmemref.store %y, %a[%i] : FLOATS")},
		"printf":   {kernel("(%a: INTS, %x: i32)", "scf.if %bad { gpu.printf \"%d\\n\", %x : i32 }\nmemref.store %x, %a[%i] : INTS"), "--arg x=9"},
		"indices": {kernel("(%at: memref<16384xindex>, %out: memref<16384xindex>)",
			"%j = memref.load %at[%i] : memref<16384xindex>\nmemref.store %t, %out[%j] : memref<16384xindex>"), "--arg at=iota"},
		"nibbles":  {source: kernel("(%a: memref<16384xi4>)", "%x = arith.index_cast %i : index to i4\nmemref.store %x, %a[%i] : memref<16384xi4>")},
		"subgroup": {source: kernel("(%a: FLOATS, %out: FLOATS)", "%x = memref.load %a[%i] : FLOATS\n%y = gpu.subgroup_reduce add %x : (f32) -> f32\nmemref.store %y, %out[%i] : FLOATS")},
		"bytes": {source: kernel("(%a: memref<65536xi8>, %x: f32)",
			"%v = memref.view %a[%c0][] : memref<65536xi8> to FLOATS\nmemref.store %x, %v[%i] : FLOATS")},
		"global": {strings.Replace(kernel("(%x: i32)", "%m = memref.get_global @state : INTS\nmemref.store %x, %m[%i] : INTS"),
			"gpu.func", "memref.global \"private\" @state : memref<16384xi32> = uninitialized\ngpu.func", 1), "--arg x=9"},
		"matrices": {kernel("(%a: memref<16x16xf16>, %out: memref<1024x16xf32>)", `%c16 = arith.constant 16 : index
			%zero = arith.constant 0.0 : f32
			%row = arith.muli %g, %c16 : index
			%x = gpu.subgroup_mma_load_matrix %a[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xf16> -> !gpu.mma_matrix<16x16xf16, "AOp">
			%y = gpu.subgroup_mma_load_matrix %a[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xf16> -> !gpu.mma_matrix<16x16xf16, "BOp">
			%c = gpu.subgroup_mma_constant_matrix %zero : !gpu.mma_matrix<16x16xf32, "COp">
			%d = gpu.subgroup_mma_compute %x, %y, %c : !gpu.mma_matrix<16x16xf16, "AOp">, !gpu.mma_matrix<16x16xf16, "BOp"> -> !gpu.mma_matrix<16x16xf32, "COp">
			%s = gpu.subgroup_id : index
			%first = arith.cmpi eq, %s, %c0 : index
			scf.if %first {
			  gpu.subgroup_mma_store_matrix %d, %out[%row, %c0] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xf32, "COp">, memref<1024x16xf32>
			}`), ""},
	}
	r := newRunner(t)
	for name, c := range cases {
		r.each(name, func(r runner) {
			report := r.run(c.source, shape+c.flags, verdict.Pass)
			assert.EqualValues(r, workgroups-sampled, report.Total.Covered)
			assert.InDelta(r, 1, report.Judged(), 0)
			buffers := report.Launches[0].Buffers
			last := buffers[len(buffers)-1]
			assert.Equal(r, last.Elements, last.Written, "every element of %s is stored to", last.Name)
		})
	}
}

func TestAKernelMayTakeEveryBinding(t *testing.T) {
	r := newRunner(t)
	info, err := r.session.Info(t.Context(), device.Options{Selector: os.Getenv("VKRUN_DEVICE")})
	require.NoError(t, err)
	count := info.Target.Limits.StorageBuffers
	if count == 0 || count > 64 {
		t.Skip("the device has more bindings than a kernel is likely to take")
	}
	var others strings.Builder
	for i := range count - 1 {
		fmt.Fprintf(&others, ", %%b%d: memref<3xf16>", i)
	}
	source := kernel("(%out: memref<16384xindex>"+others.String()+")", "%x = memref.load %b0[%c1] : memref<3xf16>\nmemref.store %i, %out[%i] : memref<16384xindex>")
	assert.EqualValues(t, elements, r.run(source, shape, verdict.Pass).Launches[0].Buffers[0].Written)
	r.run(strings.Replace(source, "%x = memref.load %b0[%c1]", "%n = arith.muli %one, %c37 : index\n%x = memref.load %b0[%n]", 1), shape, verdict.Fault)
}

// elementwise stores a function of %x, which the body computes as %y.
func elementwise(body string) string {
	return kernel("(%in: FLOATS, %out: FLOATS)", "%x = memref.load %in[%i] : FLOATS\n"+body+"\nmemref.store %y, %out[%i] : FLOATS")
}

const (
	// narrow and wide often differ in the last bit, and wide is a right binary for narrow.
	narrow = "%r = math.exp %x : f32\n"
	wide   = "%w = arith.extf %x : f32 to f64\n%e = math.exp %w : f64\n%r = arith.truncf %e : f64 to f32\n"
	result = "%y = arith.select %bad, %r, %r : f32"
)

func TestAnotherRoundingPasses(t *testing.T) {
	report := newRunner(t).against(elementwise(narrow+result), elementwise(wide+result), "", verdict.Pass)
	assert.Greater(t, report.Total.Elements.Inexact, int64(elements/100))
	assert.InDelta(t, 1, report.Judged(), 0)
}

func TestAWrongWorkgroupIsAMismatch(t *testing.T) {
	r := newRunner(t)
	wrong := "%f = arith.constant 1.0001 : f32\n%off = arith.mulf %r, %f : f32\n%y = arith.select %bad, %off, %r : f32"
	for name, other := range map[string]string{
		"value":                 elementwise(narrow + wrong),
		"among other roundings": elementwise(wide + wrong),
		"no store":              strings.Replace(elementwise(narrow+result), "memref.store %y, %out[%i] : memref<16384xf32>", "scf.if %bad {} else { memref.store %y, %out[%i] : memref<16384xf32> }", 1),
	} {
		r.each(name, func(r runner) {
			out := r.against(elementwise(narrow+result), other, "", verdict.Mismatch).Launches[0].Buffers[1]
			assert.InDelta(r, 256, out.Mismatches, 8)
			assert.Equal(r, [3]int{37, 0, 0}, out.Writer.Workgroup)
		})
	}
}

func TestAStrayStoreIsAMismatch(t *testing.T) {
	const signature, store = "(%out: memref<16384x2xf32>, %x: f32)", "memref.store %x, %out[%i, %c0] : memref<16384x2xf32>\n"
	stray := "memref.store %x, %out[%i, %one] : memref<16384x2xf32>"
	out := newRunner(t).against(kernel(signature, store), kernel(signature, store+stray), "--arg x=2", verdict.Mismatch).Launches[0].Buffers[0]
	assert.EqualValues(t, 256, out.Mismatches)
	assert.Equal(t, "[9472, 1]", out.Differences[0].Where)
}

// A store that depends on a rounding may rightly happen in one binary alone.
func TestAStoreAtAThresholdIsNoMismatch(t *testing.T) {
	// Invocation 9500 stores if 0.1·0.1 leaves a residual, which it does only if the product is fused. The other binary always stores.
	source := func(residual string) string {
		return kernel("(%out: FLOATS, %x: f32, %square: f32)", residual+`
			%zero = arith.constant 0.0 : f32
			%c9500 = arith.constant 9500 : index
			%inexact = arith.cmpf one, %r, %zero : f32
			%other = arith.cmpi ne, %i, %c9500 : index
			scf.if %other {
			  memref.store %x, %out[%i] : FLOATS
			} else {
			  scf.if %inexact { memref.store %x, %out[%i] : FLOATS }
			}`)
	}
	twice := "%p = arith.mulf %x, %x fastmath<contract> : f32\n%r = arith.subf %p, %square fastmath<contract> : f32"
	once := "%r = arith.addf %x, %x : f32"
	report := newRunner(t).against(source(twice), source(once), "--arg x=0.1 --arg square=0.010000001 --disable fuse", verdict.Pass)
	assert.InDelta(t, 1-1.0/elements, report.Judged(), 0.1/elements)
}

func TestWhatCannotBeSettledIsUndecided(t *testing.T) {
	r := newRunner(t)
	// The other binary is right, but unlike the plain build in eight workgroups, and in none of the sample.
	const eight = "%c30 = arith.constant 30 : index\n%c8 = arith.constant 8 : index\n%d = arith.subi %g, %c30 : index\n%some = arith.cmpi ult, %d, %c8 : index\n"
	source := func(inexact string) string {
		return elementwise(eight + "%y = scf.if %some -> f32 {\n" + inexact + "scf.yield %r : f32\n} else {\nscf.yield %x : f32\n}")
	}
	report := r.against(source(narrow), source(wide), "", verdict.Inconclusive)
	require.Len(t, report.Undecided, 1)
	assert.Contains(t, report.Undecided[0].Render(), "could not settle")
	assert.Contains(t, report.Undecided[0].Render(), "--check full")
	assert.Less(t, report.Judged(), 1.0)

	r.session.SampleBudget = 1 << 62
	whole := r.session.Run(t.Context(), engine.Request{Source: load.Source{Text: source(narrow)}, Spec: testkernel.Spec(t, shape)})
	assert.Equal(t, verdict.Pass, whole.Status)
	assert.Zero(t, whole.Total.Covered)
}

func TestCheckTimeSizesTheSample(t *testing.T) {
	const source = `gpu.module @kernels {
	  gpu.func @fill(%y: memref<262144xindex>) kernel {
	    %i = gpu.global_id x
	    memref.store %i, %y[%i] : memref<262144xindex>
	    gpu.return
	  }
	}`
	r := newRunner(t)
	checked := func(limit string) int64 {
		return r.run(source, "--grid 1024 --block 256 --rounds 1 --check-time "+limit, verdict.Pass).Total.Checked
	}
	assert.Greater(t, checked("400us"), 2*checked("100us"))
}

func TestWithoutAPlainBuildTheRestIsUndecided(t *testing.T) {
	// vkrun's compiler refuses an allocation with no bound, which the reference takes. A float argument gives none.
	source := kernel("(%out: INTS, %x: f32)", "%n = arith.fptosi %x : f32 to i32\n%size = arith.index_cast %n : i32 to index\n%p = memref.alloca(%size) : memref<?xi32>\nmemref.store %n, %out[%i] : INTS")
	report := newRunner(t).against(source, kernel("(%out: INTS, %x: f32)", "%n = arith.fptosi %x : f32 to i32\nmemref.store %n, %out[%i] : INTS"), "--arg x=2", verdict.Inconclusive)
	require.Len(t, report.Undecided, 1)
	assert.Contains(t, report.Undecided[0].Message, "cannot cover the rest: the size of memory")
	assert.InDelta(t, float64(sampled)/workgroups, report.Judged(), 1e-9)
}
