package mlirfront

import (
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/value"
)

// pieces are the statements that the kernels below are written in. A comment may follow one.
var pieces = strings.NewReplacer(
	"LEADER{", "scf.if %first {",
	"GROUP0{", "scf.if %group0 {",
	"GROUP1{", "scf.if %group1 {",
	"GROUP2{", "scf.if %group2 {",
	"WRITE", "memref.store %id, %out[%c0] : !ints",
	"READ", "memref.load %out[%c0] : !ints",
	"RAISE0", "memref.atomic_rmw addi %one, %aux[%c0] : (i32, !ints) -> i32",
	"RAISE1", "memref.atomic_rmw addi %one, %aux[%c1] : (i32, !ints) -> i32",
	"AWAIT0", spinUntil("%c0", "ne", "%zero"),
	"AWAIT1", spinUntil("%c1", "ne", "%zero"),
	"LOCK", `scf.while : () -> () {
		  %held = memref.atomic_rmw assign %one, %aux[%c2] : (i32, !ints) -> i32
		  %busy = arith.cmpi ne, %held, %zero : i32
		  scf.condition(%busy)
		} do { scf.yield }`,
	"FREE", "memref.atomic_rmw assign %zero, %aux[%c2] : (i32, !ints) -> i32",
	"<G>", "#gpu.address_space<global>", "<W>", "#gpu.address_space<workgroup>",
)

func sketch(body string) string {
	return `
		%group0 = arith.cmpi eq, %b, %c0 : index
		%group1 = arith.cmpi eq, %b, %c1 : index
		%group2 = arith.cmpi eq, %b, %c2 : index
		` + pieces.Replace(body)
}

func checkSketches(t *testing.T, bodies map[string]string) {
	t.Helper()
	for name, body := range bodies {
		bodies[name] = sketch(body)
	}
	checkFindings(t, bodies)
}

func TestReleaseAndAcquire(t *testing.T) {
	checkSketches(t, map[string]string{
		"a message": "LEADER{ GROUP0{ WRITE\n RAISE0 }\n GROUP1{ AWAIT0\n READ } }",
		"raised by a relaxed atomic": `LEADER{ GROUP0{ WRITE
			memref.atomic_rmw addi %one, %aux[%c0] {vkrun.relaxed} : (i32, !ints) -> i32 }
			GROUP1{ AWAIT0
			READ // data-race: of %out
			} }`,
		"awaited by a relaxed atomic": `LEADER{ GROUP0{ WRITE
			RAISE0 }
			GROUP1{ ` + strings.Replace(spinUntil("%c0", "ne", "%zero"), "] :", "] {vkrun.relaxed} :", 1) + `
			READ // data-race: of %out
			} }`,
		"written after the flag": `LEADER{ GROUP0{ RAISE0
			WRITE }
			GROUP1{ AWAIT0
			READ // data-race: of %out
			} }`,
		"passed on by a third": "LEADER{ GROUP0{ WRITE\n RAISE0 }\n GROUP1{ AWAIT0\n RAISE1 }\n GROUP2{ AWAIT1\n READ } }",
		"passed on too early": `LEADER{ GROUP0{ WRITE
			RAISE0 }
			GROUP1{ RAISE1
			AWAIT0 }
			GROUP2{ AWAIT1
			READ // data-race: workgroup (0,0,0)
			} }`,
		"a flag that is read but not waited for": `LEADER{ GROUP0{ WRITE
			RAISE0 }
			GROUP1{ %seen = RAISE0
			memref.store %seen, %in[%c0] : !ints
			READ // data-race: in another order
			} }`,
		"released by another lane": `GROUP0{ scf.if %first { RAISE0 } else { memref.store %id, %out[%t] : !ints } }
			GROUP1{ LEADER{ AWAIT0
			memref.load %out[%c1] : !ints // data-race: invocation (1,0,0)
			} }`,
		"acquired for another lane": `GROUP0{ LEADER{ WRITE
			RAISE0 } }
			GROUP1{ LEADER{ AWAIT0 }
			READ // data-race: invocation (1,0,0)
			}`,
		"acquired for the workgroup": "GROUP0{ LEADER{ WRITE\n RAISE0 } }\n GROUP1{ LEADER{ AWAIT0 }\n gpu.barrier\n READ }",
		"acquired for the subgroup":  "GROUP0{ LEADER{ WRITE\n RAISE0 } }\n GROUP1{ LEADER{ AWAIT0 }\n %n = gpu.subgroup_reduce add %id : (i32) -> i32\n READ }",
		"a lock":                     "LEADER{ LOCK\n READ\n WRITE\n FREE }",
		"a read after the unlock": `LEADER{ LOCK
			WRITE
			FREE
			READ // data-race: of %out
			}`,
		"a lock that is freed first": `LEADER{ FREE
			LOCK
			WRITE // data-race: in another order
			FREE }`,
		"a lock that is never freed": "LEADER{ GROUP0{ RAISE0 }\n" +
			strings.Replace(spinUntil("%c0", "eq", "%zero"), "-> i32\n", "-> i32 // undefined-behavior: waits\n", 1) + "}",
		"a slot that is handed over by its address": `LEADER{ GROUP0{ memref.store %one, %out[%c1] : !ints
			RAISE0 }
			GROUP1{ %n = memref.atomic_rmw ori %zero, %aux[%c0] : (i32, !ints) -> i32
			%slot = arith.index_cast %n : i32 to index
			memref.store %id, %out[%slot] : !ints } }`,
		"a bound that only the first order keeps": `LEADER{ %n = RAISE0
			%ticket = arith.index_cast %n : i32 to index
			%i = arith.subi %ticket, %b : index
			memref.load %in[%i] : !ints // out-of-bounds: in another order
			}`,
	})
}

func TestPlainAccessesRaceWithAtomics(t *testing.T) {
	checkSketches(t, map[string]string{
		"a counter that the first workgroup clears": `LEADER{ GROUP0{ memref.store %zero, %aux[%c0] : !ints }
			%ticket = RAISE0 // data-race: memref.store writes
			memref.store %ticket, %out[%b] : !ints }`,
		"a counter that its own workgroup clears": `LEADER{ memref.store %zero, %aux[%b] : !ints }
			gpu.barrier
			memref.atomic_rmw addi %id, %aux[%b] : (i32, !ints) -> i32
			gpu.barrier
			memref.load %aux[%b] : !ints`,
		"a total that the last ticket reads": total("3", ""),
		"or the one before it":               total("2", "// data-race: of %out"),
		"a total that the last workgroup by id reads": `memref.atomic_rmw addi %id, %out[%c0] : (i32, !ints) -> i32
			gpu.barrier
			%c3 = arith.constant 3 : index
			%final = arith.cmpi eq, %b, %c3 : index
			scf.if %final {
			READ // data-race: atomically updates
			}`,
	})
}

// total has every invocation add to a sum, which the holder of a ticket reads and clears.
func total(ticket, comment string) string {
	return `memref.atomic_rmw addi %id, %out[%c0] : (i32, !ints) -> i32
		gpu.barrier
		LEADER{ %ticket = RAISE0
		%final = arith.constant ` + ticket + ` : i32
		%last = arith.cmpi eq, %ticket, %final : i32
		scf.if %last {
		READ ` + comment + "\n} }"
}

func TestFences(t *testing.T) {
	bodies := map[string]string{}
	for fence, races := range map[string][2]bool{
		"": {}, "memfence [<G>, <W>]": {}, "memfence [<W>]": {true, false}, "memfence [<G>]": {false, true}, "memfence []": {true, true},
	} {
		comment := map[bool]string{true: "// data-race: element"}
		bodies["barrier "+fence] = fmt.Sprintf(`
			memref.store %%id, %%out[%%g] : !ints
			memref.store %%id, %%shared[%%t] : !shared
			gpu.barrier %s
			%%v = affine.load %%out[%%b * 8 + %%next] : !ints %s
			%%w = memref.load %%shared[%%next] : !shared %s`, fence, comment[races[0]], comment[races[1]])
	}
	bodies["parts that a workgroup fence does not publish"] = lastGathers("// data-race: of %aux", "gpu.barrier memfence [<W>]")
	checkSketches(t, bodies)
}

func TestExploringLeavesTheFirstResults(t *testing.T) {
	f := newFixture(t, tickets+"\n%x = memref.atomic_rmw addi %ticket, %in[%g] : (i32, !ints) -> i32").run()
	for g := range 32 {
		assert.Equal(t, int32(g), f.int("out", g))
		assert.Equal(t, int32(2*g), f.int("in", g))
	}
	assert.Equal(t, int32(32), f.int("aux", 0))
	writer, _ := f.Outcome(f.buffer("aux")).Writer(0)
	assert.Equal(t, [3]int{3, 0, 0}, writer.Workgroup)
}

func TestLongChainsOfAtomicsStaySound(t *testing.T) {
	const groups = 60_000 // more than the detector keeps clocks for
	f := newFixture(t, sketch("LEADER{ LOCK\n %v = READ\n %w = arith.addi %v, %one : i32\n memref.store %w, %out[%c0] : !ints\n FREE }"))
	f.Grid[0] = groups
	assert.Equal(t, int32(groups), f.run().int("out", 0))
}

func TestFindingsNameTheirMemory(t *testing.T) {
	f := newFixture(t, `
		memref.store %id, %out[%c0] : !ints // data-race: of %out
		%v = affine.load %in[%g + 40] : !ints // out-of-bounds: index
		%w = memref.load %shared[%t] : !shared
		memref.store %w, %aux[%g] : !ints // uninitialized: %shared`).run()
	require.Len(t, f.Findings, 3)
	for i, name := range []string{"%out", "%in", "%shared"} {
		assert.Equal(t, name, f.Findings[i].Subject)
	}
	assert.Contains(t, f.Findings[0].Render(), "--allow data-race=out")
}

func allowRacesOn(name string) func(*fixture) {
	return func(f *fixture) {
		f.Allowed = func(kind diag.Kind, subject string) bool { return kind == diag.DataRace && subject == name }
	}
}

func TestAllowedRaces(t *testing.T) {
	const claim = `
		%v = memref.load %out[%c0] : !ints
		%free = arith.cmpi eq, %v, %zero : i32
		memref.store %v, %aux[%g] : !ints
		memref.store %id, %in[%g] : !ints
		%mark = arith.index_cast %b : index to i32
		%own = arith.addi %mark, %one : i32
		%leads = arith.andi %free, %first : i1
		scf.if %leads { memref.store %own, %out[%c0] : !ints } `
	f := newFixture(t, claim+"// data-race: of %out")
	allowRacesOn("%out")(f)
	f.run()
	assert.Equal(t, machine.AtomicOrder, f.certainty("out", 0))
	assert.Equal(t, machine.AtomicOrder, f.certainty("aux", 9), "what was read")
	assert.Equal(t, machine.Certain, f.certainty("in", 9))

	winners, lostUpdate := map[int32]bool{}, false
	eachVariant(t, claim, allowRacesOn("%out"), func(f *fixture) {
		winners[f.int("out", 0)], lostUpdate = true, lostUpdate || f.int("aux", 0) == 0 && f.int("aux", 8) == 0
		assert.Equal(t, machine.Certain, f.certainty("aux", 9))
	})
	assert.Len(t, winners, 4)
	assert.True(t, lostUpdate)

	f = newFixture(t, "%v = memref.load %out[%g] : !ints\nmemref.store %v, %out[%g] : !ints")
	allowRacesOn("%out")(f)
	assert.Equal(t, machine.Certain, f.run().certainty("out", 3), "nothing races")
}

func TestSubgroupTooNarrow(t *testing.T) {
	f := newFixture(t, "%eight = arith.constant 8 : i32\n%x, %ok = gpu.shuffle xor %id, %one, %eight : i32")
	f.SubgroupSize = 4
	_, err := Run(t.Context(), f.Launch, f.Options)
	require.Equal(t, diag.Device, diag.KindOf(err))
	assert.Contains(t, diag.From(err, diag.Input).Render(), "--subgroup-size 8")

	f = newFixture(t, `
		%m = gpu.subgroup_mma_load_matrix %grid[%c0, %c0] {leadDimension = 8 : index} : memref<8x8xi32> -> !gpu.mma_matrix<8x8xi32, "COp">
		gpu.subgroup_mma_store_matrix %m, %grid[%c0, %c0] {leadDimension = 8 : index} : !gpu.mma_matrix<8x8xi32, "COp">, memref<8x8xi32> // data-race: of %grid`)
	f.Grid[0], f.Block[0] = 1, 32
	assert.Contains(t, f.run().Findings[0].Render(), "--subgroup-size 32")
}

// scatter adds five rows of terms to the cells of a large buffer.
func scatter(t *testing.T, cells int, term func(row, cell int) float32) (Launch, *value.Buffer) {
	t.Helper()
	kernel := parse(t, fmt.Sprintf(`gpu.module @m { gpu.func @k(%%x: memref<5x%[1]dxf32>, %%y: memref<%[1]dxf32>) kernel {
		%%i = gpu.global_id x
		%%row = gpu.block_id y
		%%v = memref.load %%x[%%row, %%i] : memref<5x%[1]dxf32>
		%%old = memref.atomic_rmw addf %%v, %%y[%%i] : (f32, memref<%[1]dxf32>) -> f32
		gpu.return } }`, cells)).Kernels()[0]
	x, y := zeros(kernel.FuncType().Inputs[0]), zeros(kernel.FuncType().Inputs[1])
	for i := range 5 * cells {
		binary.LittleEndian.PutUint32(x.View.Buffer.Data[4*i:], math.Float32bits(term(i/cells, i%cells)))
	}
	return Launch{Kernel: kernel, Grid: [3]int{cells / 256, 5, 1}, Block: [3]int{256, 1, 1}, Args: []value.Value{x, y}}, y.View.Buffer
}

func TestFloatAtomicsInALargeBuffer(t *testing.T) {
	const cells = 1 << 18
	term := func(row, cell int) float32 {
		if cell%2 == 0 {
			return float32(row - cell%9)
		}
		return float32(math.Sin(float64(row*cells+cell)) * math.Exp2(float64(row*cell%7)))
	}
	launch, y := scatter(t, cells, term)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result, err := Run(t.Context(), launch, Options{})
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(len(launch.Args[0].View.Buffer.Data)), "the shadows are smaller than the terms")
	for cell := range 2000 {
		got := math.Float32frombits(binary.LittleEndian.Uint32(y.Data[4*cell:]))
		tolerance, _ := result.Outcome(y).At(4 * cell)
		require.Equal(t, cell%2 == 0, tolerance == 0, "only integers sum exactly")
		for step := 1; step < 5; step++ {
			var sum, size float32
			for k := range 5 {
				x := term((cell+k*step)%5, cell)
				sum, size = sum+x, size+max(x, -x)
			}
			require.InDelta(t, got, sum, tolerance)
			require.Less(t, tolerance, 1e-6*float64(size)+1e-30)
		}
	}
}
