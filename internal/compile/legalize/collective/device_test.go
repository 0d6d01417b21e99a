package collective_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vkrun/vkrun/internal/testenv/testkernel"
)

// launches cover subgroups that are the hardware's, larger and smaller, workgroups
// that end in a short subgroup, and targets that lack each kind of instruction.
var launches = []string{
	"--block 64",
	"--block 1",
	"--block 13x3x2",
	"--block 203 --subgroup-size 32",
	"--block 128 --subgroup-size 64 -O0",
	"--block 27 --subgroup-size 4",
	"--block 75 --subgroup-size 16 --without GroupNonUniform",
	"--block 96 --subgroup-size 8 --without GroupNonUniformArithmetic,GroupNonUniformClustered",
	"--block 77 --without GroupNonUniformShuffle",
	"--block 41 --subgroup-size 32 --without Int8,Int16,Int64,Float16,StorageBuffer8BitAccess,StorageBuffer16BitAccess",
}

// linearID defines %t, which numbers the invocations of two workgroups.
const linearID = `
%x = gpu.thread_id x
%y = gpu.thread_id y
%z = gpu.thread_id z
%nx = gpu.block_dim x
%ny = gpu.block_dim y
%g = gpu.block_id x
%t = affine.apply affine_map<(x, y, z, g)[nx, ny] -> ((z * ny + y) * nx + x + g * 256)>(%x, %y, %z, %g)[%nx, %ny]
`

// perInvocation returns a kernel that applies each op to a value of each type, and
// the flags for its inputs. In an op, $x is the value, $r the result and $T the type.
func perInvocation(types []string, ops func(elem string) []string) (source, flags string) {
	var params []string
	body := linearID
	for i, elem := range types {
		list := ops(elem)
		in, out := fmt.Sprintf("memref<512x%s>", elem), fmt.Sprintf("memref<%dx512x%s>", len(list), elem)
		params = append(params, fmt.Sprintf("%%in%d: %s, %%out%d: %s", i, in, i, out))
		switch elem {
		case "i1":
		case "f16", "bf16", "f32", "f64":
			flags += fmt.Sprintf(" --arg in%d=-1.25..1.25", i)
		case "i64":
			flags += fmt.Sprintf(" --arg in%d=-4000000000000..4000000000000", i)
		default:
			flags += fmt.Sprintf(" --arg in%d=-100..100", i)
		}
		body += fmt.Sprintf("%%x%d = memref.load %%in%d[%%t] : %s\n", i, i, in)
		for j, op := range list {
			r := fmt.Sprintf("%%r%d_%d", i, j)
			body += strings.NewReplacer("$x", fmt.Sprintf("%%x%d", i), "$r", r, "$T", elem).Replace(op) + "\n"
			body += fmt.Sprintf("%s_row = arith.constant %d : index\nmemref.store %s, %%out%d[%s_row, %%t] : %s\n", r, j, r, i, r, out)
		}
	}
	return testkernel.Source("("+strings.Join(params, ", ")+")", body), "--grid 2" + flags
}

// combiners distributes the reduction ops among the types, which keeps kernels small.
func combiners(elem string) []string {
	return map[string][]string{
		"i1":   {"add", "and", "maxsi"},
		"i8":   {"minsi", "maxui"},
		"i16":  {"mul", "maxsi"},
		"i32":  {"add", "minui", "or"},
		"i64":  {"add", "minsi", "xor"},
		"f16":  {"maximumf"},
		"bf16": {"minnumf"},
		"f32":  {"add", "minimumf"},
		"f64":  {"add", "maxnumf"},
	}[elem]
}

var allTypes = []string{"i1", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"}

func eachLaunch(t *testing.T, source, flags string) {
	t.Helper()
	runner := testkernel.NewRunner(t)
	for _, launch := range launches {
		t.Run(launch, func(t *testing.T) { runner.Pass(t, source, flags+" "+launch) })
	}
}

func TestSubgroupReductions(t *testing.T) {
	source, flags := perInvocation(allTypes, func(elem string) (ops []string) {
		for i, op := range combiners(elem) {
			cluster := []string{"", "cluster(size = 2, stride = 2)", "cluster(size = 4)"}[i]
			ops = append(ops, "$r = gpu.subgroup_reduce "+op+" $x "+cluster+" : ($T) -> $T")
		}
		return ops
	})
	eachLaunch(t, source, flags)
}

func TestLanesDoNotRaceToFindOutWhichAreActive(t *testing.T) {
	source := testkernel.Source("(%a: memref<64xi32>)", `
		%t = gpu.thread_id x
		%x = memref.load %a[%t] : memref<64xi32>
		%odd = arith.trunci %x : i32 to i1
		scf.if %odd {
			%sum = gpu.subgroup_reduce add %x : (i32) -> i32
			memref.store %sum, %a[%t] : memref<64xi32>
		}
	`)
	report := testkernel.NewRunner(t).Pass(t, source, "--grid 1 --block 64 --subgroup-size 64 --device sim:worst:0")
	assert.Empty(t, report.Warnings)
}

func TestWorkgroupReductions(t *testing.T) {
	source, flags := perInvocation([]string{"i1", "i16", "i64", "f16", "f32"}, func(elem string) (ops []string) {
		for _, op := range combiners(elem) {
			ops = append(ops, "$r = gpu.all_reduce "+op+" $x uniform {} : ($T) -> $T")
		}
		if elem[0] == 'i' {
			ops = append(ops, "$r = gpu.all_reduce $x {\n^bb0(%a: $T, %b: $T):\n%c = arith.addi %a, %b : $T\ngpu.yield %c : $T\n} : ($T) -> $T")
		}
		return ops
	})
	eachLaunch(t, source, flags)
}

func TestShuffles(t *testing.T) {
	source, flags := perInvocation(allTypes, func(elem string) []string {
		mode := []string{"xor", "up", "down", "idx"}[len(combiners(elem))%2+int(elem[1])%2*2]
		return []string{`$r_size = gpu.subgroup_size : index
			$r_id = gpu.subgroup_id : index
			$r_nz = gpu.block_dim z
			$r_lanes = affine.min affine_map<()[s, k, x, y, z] -> (s, x * y * z - k * s)>()[$r_size, $r_id, %nx, %ny, $r_nz]
			$r_width = arith.index_cast $r_lanes : index to i32
			$r_offset = arith.constant 3 : i32
			$r_other, $r_valid = gpu.shuffle ` + mode + ` $x, $r_offset, $r_width : $T
			$r = arith.select $r_valid, $r_other, $x : $T`}
	})
	eachLaunch(t, source, flags)
}

func TestBroadcastFromTheFirstActiveLane(t *testing.T) {
	source, flags := perInvocation([]string{"i32"}, func(string) []string {
		return []string{`$r_limit = arith.constant 40 : i32
			$r_active = arith.cmpi sgt, $x, $r_limit : i32
			$r = scf.if $r_active -> i32 {
			  %first = gpu.subgroup_broadcast $x, first_active_lane : i32
			  scf.yield %first : i32
			} else {
			  scf.yield $x : i32
			}`}
	})
	eachLaunch(t, source, flags)
}

// divergent writes random nests of branches and loops, in which subgroups
// diverge, around reductions, shuffles and stores.
type divergent struct {
	*rand.Rand
	text   strings.Builder
	values int
	// byLane makes the lanes of a subgroup diverge too.
	byLane bool
}

func (d *divergent) def(format string, args ...any) string {
	d.values++
	name := fmt.Sprintf("%%v%d", d.values)
	fmt.Fprintf(&d.text, "%s = %s\n", name, fmt.Sprintf(format, args...))
	return name
}

// choice returns a number below 3 that is uniform in the subgroup or the workgroup, unless lanes diverge.
func (d *divergent) choice(v string) string {
	from := []string{"%subgroup", "%group", ""}[d.IntN(3)]
	if d.byLane && d.IntN(2) == 0 {
		from = d.def("arith.addi %s, %%start : i32", v)
	} else if from == "" {
		from = d.def("gpu.subgroup_reduce xor %s : (i32) -> i32", v)
	}
	return d.def("arith.remui %s, %%three : i32", d.def("arith.addi %s, %s : i32", from, d.def("arith.constant %d : i32", d.IntN(3))))
}

func (d *divergent) block(v string, depth int) string {
	for range 1 + d.IntN(2) {
		switch kind := d.IntN(4) + min(depth, 2); kind {
		case 0:
			v = d.def("arith.addi %s, %s : i32", v, d.def("gpu.subgroup_reduce add %s : (i32) -> i32", v))
		case 1:
			v = d.def("arith.muli %s, %%three : i32", v)
			v = d.def("arith.addi %s, %s : i32", v, d.def("memref.atomic_rmw addi %s, %%trail[%%t] : (i32, memref<512xi32>) -> i32", v))
		case 2:
			if d.byLane { // a rotation needs every lane
				v = d.def("gpu.subgroup_reduce add %s cluster(size = 4, stride = 2) : (i32) -> i32", v)
				continue
			}
			d.values++
			fmt.Fprintf(&d.text, "%%v%d:2 = gpu.rotate %s, 11, 32 : i32\n", d.values, v)
			v = fmt.Sprintf("%%v%d#0", d.values)
		case 3, 4:
			if depth == 0 {
				continue
			}
			result := d.def("scf.if %s -> i32 {", d.def("arith.cmpi eq, %s, %%one : i32", d.choice(v)))
			fmt.Fprintf(&d.text, "scf.yield %s : i32\n} else {\n", d.block(v, depth-1))
			fmt.Fprintf(&d.text, "scf.yield %s : i32\n}\n", d.block(v, depth-1))
			v = result
		default:
			end := d.choice(v)
			carried := fmt.Sprintf("%%carried%d", d.values)
			v = d.def("scf.for %s_i = %%zero to %s step %%one iter_args(%s = %s) -> i32 : i32 {", carried, end, carried, v)
			fmt.Fprintf(&d.text, "scf.yield %s : i32\n}\n", d.block(carried, depth-1))
		}
	}
	return v
}

func TestDivergentSubgroups(t *testing.T) {
	runner := testkernel.NewRunner(t)
	for seed := range uint64(20) {
		d := &divergent{Rand: rand.New(rand.NewPCG(seed, 0)), byLane: seed >= 12}
		d.text.WriteString(linearID + `
			%zero = arith.constant 0 : i32
			%one = arith.constant 1 : i32
			%three = arith.constant 3 : i32
			%id = gpu.subgroup_id : index
			%subgroup = arith.index_cast %id : index to i32
			%group = arith.index_cast %g : index to i32
			%start = arith.index_cast %t : index to i32
		`)
		v := d.block("%start", 3)
		fmt.Fprintf(&d.text, "cf.cond_br %s, ^done, ^more\n^more:\n", d.def("arith.cmpi eq, %s, %%one : i32", d.choice(v)))
		fmt.Fprintf(&d.text, "memref.store %s, %%out[%%t] : memref<512xi32>\ncf.br ^done\n^done:\n", d.block(v, 2))
		source := testkernel.Source("(%out: memref<512xi32>, %trail: memref<512xi32>)", d.text.String())
		flags := fmt.Sprintf("--grid 2 --block 128 --subgroup-size 32 -O%d", seed%2)
		runner.Pass(t, source, flags+" --without GroupNonUniformShuffle")
		// Subgroups of 8, 32 and 64 with no promise that lanes meet again, and of 32 with each promise.
		for _, worst := range []int{1, 3, 4, 9, 15} {
			runner.Pass(t, source, fmt.Sprintf("%s --rounds 1 --device sim:worst:%d", flags, worst))
		}
	}
}

func TestMatrixProducts(t *testing.T) {
	runner := testkernel.NewRunner(t)
	for _, c := range []struct {
		m, n, k     int
		factor, of  string // the type in the matrix, and in memory
		sum, layout string
		flags       string
	}{
		{16, 16, 16, "f16", "f16", "f32", "", "--block 64"},
		{16, 16, 16, "f16", "f16", "f16", ", transpose", "--block 64"},
		{32, 16, 32, "f16", "f16", "f32", ", transpose", "--block 32 --subgroup-size 32"},
		{16, 8, 8, "f16", "f16", "f32", "", "--block 32 --subgroup-size 32 --without Float16,Int16,StorageBuffer16BitAccess"},
		{16, 16, 32, "si8", "i8", "i32", "", "--block 64"},
		{8, 8, 4, "f64", "f64", "f64", "", "--block 16 --subgroup-size 16"},
		{8, 8, 4, "f64", "f64", "f64", "", "--block 16 --subgroup-size 16 --without Float64"},
		{20, 12, 4, "f32", "f32", "f32", "", "--block 32 --subgroup-size 32"},
		{2, 2, 2, "f32", "f32", "f32", "", "--block 32 --subgroup-size 32"},
		{5, 7, 3, "f32", "f32", "f32", ", transpose", "--block 32 --subgroup-size 32"},
	} {
		body := strings.NewReplacer(
			"$A", fmt.Sprintf(`!gpu.mma_matrix<%dx%dx%s, "AOp">`, c.m, c.k, c.factor),
			"$B", fmt.Sprintf(`!gpu.mma_matrix<%dx%dx%s, "BOp">`, c.k, c.n, c.factor),
			"$C", fmt.Sprintf(`!gpu.mma_matrix<%dx%dx%s, "COp">`, c.m, c.n, c.sum),
			"$IN", "memref<512x32x"+c.of+">", "$OUT", "memref<512x32x"+c.sum+">", "$LAYOUT", c.layout)
		source := testkernel.Source(body.Replace("(%in: $IN, %out: $OUT)"), body.Replace(`
			%zero = arith.constant 0 : index
			%id = gpu.subgroup_id : index
			%row = affine.apply affine_map<(k) -> (k * 32)>(%id)
			%a = gpu.subgroup_mma_load_matrix %in[%row, %zero] {leadDimension = 32 : index} : $IN -> $A
			%b = gpu.subgroup_mma_load_matrix %in[%zero, %zero] {leadDimension = 64 : index $LAYOUT} : $IN -> $B
			%c = gpu.subgroup_mma_load_matrix %out[%row, %zero] {leadDimension = 32 : index} : $OUT -> $C
			%d = gpu.subgroup_mma_compute %a, %b, %c : $A, $B -> $C
			gpu.subgroup_mma_store_matrix %d, %out[%row, %zero] {leadDimension = 32 : index $LAYOUT} : $C, $OUT
		`))
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			runner.Pass(t, source, "--grid 1 --arg in=-9..9 "+c.flags)
			report := runner.Pass(t, source, "--grid 1 --arg in=-9..9 --device sim:worst:3 "+c.flags)
			assert.Empty(t, report.Warnings, "no two lanes store one element")
		})
	}
}

func TestAMatrixIsStoredOnceBesideAShortSubgroup(t *testing.T) {
	source := testkernel.Source("(%x: f32, %out: memref<16x16xf32>)", `
		%zero = arith.constant 0 : index
		%id = gpu.subgroup_id : index
		%first = arith.cmpi eq, %id, %zero : index
		scf.if %first {
			%m = gpu.subgroup_mma_constant_matrix %x : !gpu.mma_matrix<16x16xf32, "COp">
			gpu.subgroup_mma_store_matrix %m, %out[%zero, %zero] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xf32, "COp">, memref<16x16xf32>
		}
	`)
	report := testkernel.NewRunner(t).Pass(t, source, "--grid 1 --block 48 --subgroup-size 32 --device sim:worst:3")
	assert.Empty(t, report.Warnings)
}
