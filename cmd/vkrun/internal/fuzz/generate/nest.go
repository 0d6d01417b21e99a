package generate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
)

// nestFeature is unlike the others: its kernel is one loop nest over large arrays, of the kind that -O2 schedules.
const nestFeature = "nests"

// isNest reports whether a seed's kernel is a loop nest.
func isNest(seed uint64, opts Options) bool {
	named := slices.Contains(opts.Features, nestFeature)
	if named && len(opts.Features) == 1 {
		return true
	}
	return (named || len(opts.Features) == 0 && !opts.Strict) && rand.New(rand.NewPCG(seed, 2)).IntN(16) == 0
}

// A nest makes a result at each point of its parallel loops, by reducing over the others.
type nest struct {
	*generator
	parallel, reduced []*counter
	inputs            []*array
	out               *array
	// sum is the type of the arithmetic, and fastMath its attribute.
	sum      *mlir.Type
	fastMath string
	dynamic  bool
	// trail, if set, gets a value from each step of the reduction.
	trail *array
}

// A counter is an id, or a loop's variable, that goes from 0 up to its extent.
type counter struct {
	extent int64
	value  *value
}

func extents(counters []*counter) []int64 {
	return mapped(counters, func(c *counter) int64 { return c.extent })
}

func (g *generator) nest() {
	n := &nest{generator: g, dynamic: g.chance(4), sum: g.oneOf(mlir.F32, mlir.F32, mlir.F32, mlir.F16, mlir.BF16, mlir.F64)}
	if g.chance(3) {
		n.sum = g.oneOf(mlir.I32, mlir.I32, mlir.I8, mlir.I16, mlir.I64)
	} else {
		n.fastMath = pick(g, "", "", "fastmath<contract>", "fastmath<reassoc>", "fastmath<reassoc,contract>")
	}
	if g.spec.Rounds = 2; !g.strict {
		g.spec.Level = spec.Some(2)
	}
	n.chooseArrays(n.chooseLoops())
	if all := slices.Concat(n.parallel, n.reduced); len(n.reduced) > 0 && product(extents(all)) < 1<<16 && n.chance(6) {
		n.trail = n.newArray("trail", n.sum, n.subscriptsOf(all, 4))
	}
	depth := 0
	for _, c := range n.launchPoints() {
		n.openLoop(c)
		depth++
	}
	if len(n.reduced) == 0 {
		n.write(n.out, n.finish(n.term()))
	} else {
		pick(g, n.reduceInMemory, n.reduceInMemory, n.reduceInValues, n.reduceInValues, n.reduceWithPlace, n.scan)()
	}
	g.body.WriteString(strings.Repeat("}\n", depth+g.depth))
}

// chooseLoops picks the sizes, and reports whether they suit a contraction. A schedule depends on them,
// so now and then there are as many points as call for large tiles.
func (n *nest) chooseLoops() (contracts bool) {
	points, steps := int64(1)<<n.between(7, 15), int64(1)
	switch kind := n.IntN(32); {
	case kind == 0:
		points, steps, contracts = 1<<n.between(17, 19), int64(n.between(8, 12)), true
	case kind < 12:
		points, steps, contracts = 1<<n.between(10, 13), 1<<n.between(3, 6), true
	case kind < 20:
		points = 1 << n.between(0, 8)
		steps = (1 << n.between(11, 15)) / points
	case kind < 24:
		steps = int64(n.between(2, 12))
	default:
		points *= 4
	}
	rank := n.between(1, 4)
	if contracts || steps == 1 {
		rank = n.between(2, 4)
	}
	n.parallel = n.factors(points, rank)
	if steps > 1 {
		n.reduced = n.factors(steps, pick(n.generator, 1, 1, 2, 3))
	}
	return contracts
}

// factors returns counters whose extents multiply to about a total. Many are multiples of 4, and many are odd.
func (n *nest) factors(total int64, count int) []*counter {
	counters := repeated(count, func() *counter { return &counter{extent: 1} })
	for ; total > 1; total /= 2 {
		pick(n.generator, counters...).extent *= 2
	}
	for _, c := range counters {
		switch n.IntN(4) {
		case 0:
			c.extent += n.Int64N(c.extent/2+2) - c.extent/4
		case 1:
			c.extent += c.extent / 16 * 4
		}
	}
	return counters
}

// launchPoints gives the parallel counters their values from the ids, in one of the ways that
// pipelines and people do. It returns those that are left to loops.
func (n *nest) launchPoints() (left []*counter) {
	n.spec.Grid, n.spec.Block = spec.Dims{1, 1, 1}, spec.Dims{1, 1, 1}
	if n.chance(3) {
		n.numberPoints()
		return nil
	}
	launched, blocks := min(len(n.parallel), pick(n.generator, 1, 2, 3, 3, 3)), n.chance(2)
	if product(extents(n.parallel[launched:]))*product(extents(n.reduced)) > maxIterations {
		n.numberPoints()
		return nil
	}
	var within []*value
	for axis, c := range n.parallel[:launched] {
		if !blocks {
			n.spec.Grid[axis], c.value = c.extent, n.temp(mlir.Index, "gpu.block_id %c", "xyz"[axis])
			continue
		}
		n.spec.Block[axis] = pick[int64](n.generator, 1, 3, 4, 16>>(2*axis))
		n.spec.Grid[axis], c.value = (c.extent-1)/n.spec.Block[axis]+1, n.temp(mlir.Index, "gpu.global_id %c", "xyz"[axis])
		within = append(within, n.compare(pick(n.generator, "ult", "slt"), c.value, n.bound(c.extent)))
	}
	for i, cond := range within {
		if i+1 < len(within) && n.chance(2) {
			within[i+1] = n.arith("andi", cond, within[i+1])
		} else {
			n.guard(cond)
		}
	}
	return n.parallel[launched:]
}

// maxIterations keeps an invocation, as written, below the limit of some drivers.
const maxIterations = 1 << 13

// numberPoints gives each invocation one point, which it finds by dividing its number.
func (n *nest) numberPoints() {
	points, block := product(extents(n.parallel)), pick[int64](n.generator, 128, 128, 32, 24)
	n.spec.Grid[0], n.spec.Block[0] = (points-1)/block+1, block
	rest := n.temp(mlir.Index, "gpu.global_id x")
	n.guard(n.compare("ult", rest, n.bound(points)))
	for _, c := range slices.Backward(n.parallel[1:]) {
		extent := n.bound(c.extent)
		c.value, rest = n.arith("remui", rest, extent), n.arith("divui", rest, extent)
	}
	n.parallel[0].value = rest
}

func (n *nest) guard(cond *value) {
	n.line("scf.if %s {", cond)
	n.depth++
}

// bound writes a size, which a dynamic nest takes as an argument.
func (n *nest) bound(size int64) *value {
	if !n.dynamic {
		return n.index(size)
	}
	return &value{name: n.param(fmt.Sprint("n", size), func() (string, string) { return "index", fmt.Sprint(size) }).name, typ: mlir.Index}
}

// openLoop begins a counter's loop, which carries some values. It returns them as the body sees them, and its results.
func (n *nest) openLoop(c *counter, initial ...*value) (carried, results []*value) {
	zero, end, one := n.index(0), n.bound(c.extent), n.index(1)
	c.value, carried = n.fresh(mlir.Index), mapped(typesOf(initial), n.fresh)
	var pairs []string
	for i, v := range initial {
		pairs = append(pairs, fmt.Sprint(carried[i], " = ", v))
	}
	suffix := ""
	if len(initial) > 0 {
		suffix = fmt.Sprintf("iter_args(%s) -> (%s) ", list(pairs), list(typesOf(initial)))
	}
	return carried, n.temps(typesOf(initial), "scf.for %s = %s to %s step %s %s{", c.value, zero, end, one, suffix)
}

// loops writes the loops of some counters around a step, which takes and returns what they carry.
func (n *nest) loops(counters []*counter, initial []*value, step func([]*value) []*value) []*value {
	if len(counters) == 0 {
		return step(initial)
	}
	carried, results := n.openLoop(counters[0], initial...)
	n.line("scf.yield %s\n}", typed(n.loops(counters[1:], carried, step)...))
	return results
}

// operate writes the op of the sum's kind, float or integer.
func (n *nest) operate(float, integer string, a, b *value) *value {
	if n.sum.IsFloat() {
		return n.temp(n.sum, "arith.%s %s, %s %s : %s", float, a, b, n.fastMath, n.sum)
	}
	return n.arith(integer, a, b)
}

// term writes what a point, or a step of its reduction, makes of the inputs.
func (n *nest) term() *value {
	term := n.read(n.inputs[0])
	for i, a := range n.inputs[1:] {
		switch v := n.read(a); {
		case !n.sum.IsFloat() && n.chance(8):
			term = n.arith("divui", term, n.arith("ori", v, n.constant(n.sum, 1)))
		case i == 0:
			term = n.operate("mulf", "muli", term, v)
		default:
			term = n.operate("subf", "xori", term, v)
		}
	}
	if n.chance(8) {
		term = n.operate("addf", "addi", term, n.position(pick(n.generator, slices.Concat(n.parallel, n.reduced)...)))
	}
	return term
}

// position writes a few low bits of a counter as a number of the sum's type.
func (n *nest) position(c *counter) *value {
	low := n.arith("remui", c.value, n.index(pick[int64](n.generator, 4, 7)))
	if n.sum.IsFloat() {
		return n.convert("sitofp", n.convert("index_cast", low, mlir.I32), n.sum)
	}
	return n.convert("index_cast", low, n.sum)
}

// accumulate writes one step of the reduction.
func (n *nest) accumulate(sum *value) *value {
	term := n.term()
	next := n.join(sum, term)
	if n.trail != nil {
		n.write(n.trail, pick(n.generator, term, term, next))
	}
	return next
}

// join adds a term to a sum. Some of its ops may not be regrouped.
func (n *nest) join(sum, term *value) *value {
	switch {
	case n.chance(8):
		return n.operate("subf", "subi", term, sum)
	case n.sum.IsFloat() && n.chance(8):
		return n.temp(n.sum, "math.fma %s, %s, %s %s : %s", term, n.read(n.inputs[0]), sum, n.fastMath, n.sum)
	}
	float, integer := pick(n.generator, "addf", "addf", "addf", "maximumf", "minimumf", "maxnumf"), pick(n.generator, "addi", "addi", "maxsi", "minsi", "minui", "maxui", "xori", "andi", "ori", "muli")
	operands := []*value{sum, term}
	first := n.IntN(2)
	return n.operate(float, integer, operands[first], operands[1-first])
}

// finish may add to a result what its element held, or an input that only its point decides.
func (n *nest) finish(result *value) *value {
	switch n.IntN(6) {
	case 0:
		return n.operate("addf", "addi", result, n.read(n.out))
	case 1:
		return n.operate("addf", "addi", result, n.read(n.newInput(n.some(n.parallel))))
	}
	return result
}

// reduceInMemory is the form that linalg's loops have.
func (n *nest) reduceInMemory() {
	if n.chance(4) {
		n.write(n.out, n.constant(n.sum, 0))
	}
	n.loops(n.reduced, nil, func([]*value) []*value {
		n.write(n.out, n.accumulate(n.read(n.out)))
		return nil
	})
	if n.chance(4) {
		n.write(n.out, n.finish(n.operate("addf", "addi", n.read(n.out), n.constant(n.sum, 3))))
	}
}

func (n *nest) reduceInValues() {
	initial := repeated(pick(n.generator, 1, 1, 2), func() *value { return n.finish(n.constant(n.sum, 1)) })
	sums := n.loops(n.reduced, initial, func(sums []*value) []*value { return mapped(sums, n.accumulate) })
	n.write(n.out, n.finish(sums[0]))
	for _, sum := range sums[1:] {
		n.write(n.newOutput(n.sum), sum)
	}
}

// reduceWithPlace finds the greatest element and where it first is, so that any change of order shows.
func (n *nest) reduceWithPlace() {
	greater := "sgt"
	if n.sum.IsFloat() {
		greater = "ogt"
	}
	found := n.loops(n.reduced, []*value{n.read(n.out), n.constant(mlir.I32, -1)}, func(best []*value) []*value {
		v := n.read(n.inputs[0])
		wins := n.compare(greater, v, best[0])
		return []*value{n.choose(wins, v, best[0]), n.choose(wins, n.convert("index_cast", pick(n.generator, n.reduced...).value, mlir.I32), best[1])}
	})
	n.write(n.out, found[0])
	n.write(n.newOutput(mlir.I32), found[1])
}

// scan has a loop whose iterations store to different elements, and yet depend on each other.
func (n *nest) scan() {
	if product(extents(n.parallel))*n.reduced[0].extent > 1<<16 {
		n.reduceInMemory()
		return
	}
	along := n.reduced[0]
	sums := n.newArray("sums", n.sum, append(mapped(n.parallel, plainly), subscript{terms: []multiple{{along, 1}}, offset: 1}))
	before := *sums
	before.subscripts = append(mapped(n.parallel, plainly), plainly(along))
	n.loops(n.reduced, nil, func([]*value) []*value {
		n.write(sums, n.accumulate(n.read(&before)))
		return nil
	})
}
