package generate

import (
	"fmt"
	"slices"

	"github.com/vkrun/vkrun/internal/mlir"
)

// These statements compute on several values of one word, which a compiler may do with one
// instruction: dot products of bytes, and arithmetic on pairs of f16. Many miss the pattern narrowly.

func packedStatements() []statement {
	return []statement{
		{"packed", 8, (*generator).scalarDot, 0},
		{"packed", 4, (*generator).vectorDot, 0},
		{"packed", 3, (*generator).loopDot, inKernel},
		{"packed", 10, (*generator).halfPairs, 0},
	}
}

// scalarDot sums the products of the fields of two words.
func (g *generator) scalarDot() {
	sumType := g.oneOf(mlir.I32, mlir.I32, mlir.I32, mlir.I32, mlir.I64, mlir.I16)
	productType := pick(g, sumType, sumType, g.oneOf(mlir.I16))
	x, y, extension := g.fields(productType), g.fields(productType), pick(g, "extsi", "extui")
	if g.chance(5) {
		least := pick(g, -128, 0, -130)
		y = func(int) *value { return g.constant(productType, int64(least+g.IntN(260))) }
	}
	terms := []*value{g.get(sumType)}
	for _, lane := range g.Perm(4)[:pick(g, 4, 4, 4, 3)] {
		factors := []*value{x(lane), y(lane)}
		if g.chance(4) {
			slices.Reverse(factors)
		}
		terms = append(terms, g.resized(extension, g.arith("muli", factors[0], factors[1]), sumType))
	}
	for len(terms) > 1 {
		i := pick(g, 0, g.IntN(len(terms)-1))
		terms = slices.Replace(terms, i, i+2, g.arith("addi", terms[i], terms[i+1]))
		if g.chance(12) {
			g.pool = append(g.pool, terms[i])
		}
	}
	g.pool = append(g.pool, terms[0])
}

func (g *generator) resized(extension string, v *value, to *mlir.Type) *value {
	switch from := v.typ.Scalar(); {
	case from == to:
		return v
	case from.Bits > to.Bits:
		return g.convert("trunci", v, to)
	}
	return g.convert(extension, v, to)
}

// fields returns a function that cuts one of four fields out of a word, and extends it to a type.
func (g *generator) fields(to *mlir.Type) func(lane int) *value {
	t := g.oneOf(mlir.I32, mlir.I32, mlir.I32, mlir.I64)
	word, signed, style := g.get(t), g.chance(2), g.IntN(4)
	width, start := pick(g, 8, 8, 8, 8, 8, 4, 7, 9), pick(g, 0, 0, 0, 0, 4, 8, t.Bits-32)
	by := func(op string, x *value, n int) *value { return g.arith(op, x, g.constant(t, int64(n))) }
	return func(lane int) *value {
		low, signed := min((start+8*lane)%t.Bits, t.Bits-width), signed != g.chance(24)
		shift, extension := "shrui", "extui"
		if signed {
			shift, extension = "shrsi", "extsi"
		}
		var field *value
		switch {
		case style == 0 && width == 8 && g.oneOf(mlir.I8) == mlir.I8:
			field = g.convert("trunci", by("shrui", word, low), mlir.I8)
		case style == 1 || signed:
			field = by(shift, by("shli", word, t.Bits-width-low), t.Bits-width)
		case style == 2:
			field = by("shrui", by("andi", word, (1<<width-1)<<low<<(64-t.Bits)>>(64-t.Bits)), low)
		default:
			field = by("andi", by(pick(g, "shrui", "shrsi"), word, low), 1<<width-1)
		}
		return g.resized(extension, field, to)
	}
}

// vectorDot multiplies vectors or matrices of bytes.
func (g *generator) vectorDot() {
	elem := g.oneOf(mlir.I8)
	if g.chance(4) {
		a, b, sum := g.bytesOf(elem, 4, 4), g.bytesOf(elem, 4, 4), g.get(vector(mlir.I32, 4, 4))
		maps := []string{affineMap(3, "d0", "d2"), pick(g, affineMap(3, "d1", "d2"), affineMap(3, "d2", "d1")), affineMap(3, "d0", "d1")}
		g.define(sum.typ, `vector.contract {indexing_maps = [%s], iterator_types = ["parallel", "parallel", "reduction"]} %s, %s, %s : %s, %s into %s`,
			list(maps), a, b, sum, a.typ, b.typ, sum.typ)
		return
	}
	n := pick[int64](g, 4, 4, 8)
	factor := func() *value { return g.resized(pick(g, "extsi", "extui"), g.bytesOf(elem, n), mlir.I32) }
	products := func() *value { return g.arith("muli", factor(), factor()) }
	terms := products()
	if g.chance(2) { // each lane has a sum of its own
		sums, iterations := g.fresh(terms.typ), g.below(4)
		terms = g.temp(sums.typ, "scf.for %s = %s to %s step %s iter_args(%s = %s) -> %s {", g.fresh(mlir.Index), g.index(0), iterations, g.index(1), sums, terms, sums.typ)
		values, next := len(g.pool), g.arith("addi", sums, products())
		if g.chance(6) {
			g.observe([]*value{pick(g, sums, next)})
		}
		g.line("scf.yield %s\n}", typed(next))
		if g.pool = g.pool[:values]; g.chance(6) {
			g.pool = append(g.pool, terms)
		}
	}
	g.define(mlir.I32, "vector.reduction <add>, %s, %s : %s into i32", terms, g.get(mlir.I32), terms.typ)
}

// bytesOf returns a vector whose elements mostly come from whole words.
func (g *generator) bytesOf(elem *mlir.Type, shape ...int64) *value {
	flat, t := vector(elem, product(shape)), vector(elem, shape...)
	var v *value
	if g.chance(2) {
		v = g.source(flat)
	} else {
		words := g.source(vector(mlir.I32, product(shape)*int64(elem.Bits)/32))
		v = g.temp(flat, "vector.bitcast %s to %s", typed(words), flat)
	}
	return g.temp(t, "vector.shape_cast %s to %s", typed(v), t)
}

// loopDot multiplies bytes that a loop loads one by one. Its length may be known or not.
func (g *generator) loopDot() {
	const length = 128
	elem := g.oneOf(mlir.I8)
	in := g.param("row_"+elem.String(), func() (string, string) { return fmt.Sprintf("memref<%dx%s>", length, elem), "wide" })
	end := pick(g, g.index(pick[int64](g, 4, 7, 16, 68, 80, 83)), g.below(84))
	starts := repeated(2, func() *value { return g.arith("muli", g.below(3), g.index(pick[int64](g, 16, 16, 4, 1))) })
	counter, sum := g.fresh(mlir.Index), g.fresh(mlir.I32)
	head := fmt.Sprintf("scf.for %s = %s to %s step %s iter_args(%s = %s) -> i32 {", counter, g.index(pick[int64](g, 0, 0, 0, 5, 16)), end, g.index(1), sum, g.get(mlir.I32))
	g.region([]*mlir.Type{mlir.I32}, head, func() {
		factors := mapped(starts, func(start *value) *value {
			loaded := g.temp(elem, "memref.load %s[%s] : %s", in.name, g.arith("addi", start, counter), in.typ)
			return g.resized(pick(g, "extsi", "extui"), loaded, mlir.I32)
		})
		g.line("scf.yield %s", typed(g.arith("addi", sum, g.arith("muli", factors[0], factors[1]))))
	})
}

// halfPairs writes a chain of ops on a short vector of f16, perhaps in a loop, and stores it whole or in parts.
func (g *generator) halfPairs() {
	t := vector(g.oneOf(mlir.F16), pick[int64](g, 2, 2, 4))
	nodes := []*value{g.source(t), g.source(t), g.get(t)}
	v := g.halfChain(nodes)
	if g.chance(3) {
		carried, iterations := g.fresh(t), g.below(4)
		v = g.temp(t, "scf.for %s = %s to %s step %s iter_args(%s = %s) -> %s {", g.fresh(mlir.Index), g.index(0), iterations, g.index(1), carried, v, t)
		values := len(g.pool)
		g.line("scf.yield %s\n}", typed(g.halfChain(append(nodes, carried))))
		g.pool = g.pool[:values]
	}
	if g.can&inKernel == 0 || g.chance(3) {
		g.pool = append(g.pool, v)
		return
	}
	const lanes = 4
	out, row := g.rows("pairs", t.Elem, lanes*g.launch.invocations(), func() string { return "ones" })
	g.line("vector.store %s, %s[%s, %s] : %s, %s", v, out.name, g.index(row), g.arith("muli", g.launch.global, g.index(lanes)), out.typ, t)
}

// halfChain applies a few exact ops to the last of some vectors.
func (g *generator) halfChain(nodes []*value) *value {
	v := nodes[len(nodes)-1]
	t, idiom := v.typ, &tree{generator: g}
	other := func() *value {
		switch g.IntN(6) {
		case 0, 1:
			return g.temp(t, "vector.broadcast %s to %s", typed(idiom.notable(t.Elem)), t)
		case 2:
			mask := repeated(int(t.Shape[0]), func() int64 { return g.Int64N(2 * t.Shape[0]) })
			return g.temp(t, "vector.shuffle %s, %s [%s] : %s, %s", v, pick(g, nodes...), list(mask), t, t)
		}
		return pick(g, nodes...)
	}
	for range g.between(1, 4) {
		switch op := pick(g, "addf", "subf", "mulf", "mulf", "minnumf", "maxnumf", "maximumf", "arith.negf", "math.absf", "fma", "select"); op {
		case "arith.negf", "math.absf":
			v = g.temp(t, "%s %s", op, typed(v))
		case "fma":
			v = g.temp(t, "math.fma %s, %s, %s", v, other(), typed(other()))
		case "select":
			v = g.choose(g.compare("olt", v, other()), v, other())
		default:
			v = g.arith(op, v, other())
		}
		nodes = append(nodes, v)
	}
	return v
}
