package generate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/mlir"
)

// An array is an argument of a nest, with the subscripts that it is accessed at.
type array struct {
	*param
	elem       *mlir.Type
	subscripts []subscript
	// padded says that it is read only where its first subscript is not 0, as at an image's border.
	padded bool
	// table, if set, holds its first subscript, before that is cut to the array's size.
	table *array
}

// A subscript is an offset plus multiples of counters.
type subscript struct {
	terms  []multiple
	offset int64
	// group, unless 0, divides it, as for the scales of quantized weights.
	group int64
}

type multiple struct {
	*counter
	by int64
}

func plainly(c *counter) subscript { return subscript{terms: []multiple{{c, 1}}} }

// size returns one more than the subscript's greatest value.
func (s subscript) size() int64 {
	size := s.offset + 1
	for _, t := range s.terms {
		size += max(t.by, 0) * (t.extent - 1)
	}
	return (size-1)/max(s.group, 1) + 1
}

// some returns about two in three of the counters.
func (n *nest) some(counters []*counter) []*counter {
	return slices.DeleteFunc(slices.Clone(counters), func(*counter) bool { return n.chance(3) })
}

// chooseArrays makes the output and the inputs. For a contraction, each of the first two has parallel counters that the other lacks.
func (n *nest) chooseArrays(contracts bool) {
	n.out = n.newOutput(n.sum)
	all := slices.Concat(n.parallel, n.reduced)
	if contracts {
		first := n.between(0, len(n.parallel)-2) / 2
		cut := n.between(first+1, len(n.parallel)-1)
		n.inputs = append(n.inputs, n.newInput(slices.Concat(n.parallel[:cut], n.reduced)), n.newInput(slices.Concat(n.parallel[:first], n.reduced, n.parallel[cut:])))
	} else {
		n.inputs = append(n.inputs, n.newInput(all))
	}
	for len(n.inputs) < 3 && product(extents(all)) < 1<<18 && n.chance(3) {
		n.inputs = append(n.inputs, n.newInput(n.some(all)))
	}
}

// subscriptsOf gives each counter a subscript of its own, mostly plain, and shuffles them one time in so many.
func (n *nest) subscriptsOf(counters []*counter, odds int) []subscript {
	subscripts := mapped(counters, func(c *counter) subscript {
		switch n.IntN(24) {
		case 0:
			return subscript{terms: []multiple{{c, -1}}, offset: c.extent - 1}
		case 1:
			return subscript{terms: []multiple{{c, 2}}}
		case 2:
			return subscript{terms: []multiple{{c, 1}}, offset: pick[int64](n.generator, 1, 4)}
		}
		return plainly(c)
	})
	if n.chance(odds) {
		n.Shuffle(len(subscripts), func(i, j int) { subscripts[i], subscripts[j] = subscripts[j], subscripts[i] })
	}
	return subscripts
}

func (n *nest) newOutput(elem *mlir.Type) *array {
	return n.newArray("out", elem, n.subscriptsOf(n.parallel, 4))
}

func (n *nest) newInput(counters []*counter) *array {
	subscripts := n.subscriptsOf(counters, 2)
	if last := len(subscripts) - 1; last > 0 && n.chance(4) { // a sliding window
		into := &subscripts[n.IntN(last)]
		into.terms, into.offset = append(into.terms, subscripts[last].terms...), into.offset+subscripts[last].offset
		subscripts = subscripts[:last]
	}
	if len(subscripts) > 0 && n.chance(12) {
		subscripts[n.IntN(len(subscripts))].group = pick[int64](n.generator, 3, 4, 32)
	}
	elem := n.sum
	if narrow := n.oneOf(mlir.F16, mlir.BF16); n.sum == mlir.F32 && n.chance(4) {
		elem = narrow
	} else if n.sum == mlir.I32 && n.chance(3) {
		elem = n.oneOf(mlir.I8, mlir.I16, mlir.I8, mlir.IntType(4))
	}
	a := n.newArray("in", elem, subscripts)
	if a.padded = len(subscripts) > 0 && n.chance(16); len(subscripts) > 0 && n.chance(24) {
		a.table = n.newArray("table", mlir.I32, subscripts[:1])
	}
	return a
}

func (n *nest) newArray(kind string, elem *mlir.Type, subscripts []subscript) *array {
	var shape, sizes strings.Builder
	for _, s := range subscripts {
		fmt.Fprint(&sizes, s.size(), "x")
		if n.dynamic && !n.chance(4) {
			shape.WriteString("?x")
		} else {
			fmt.Fprint(&shape, s.size(), "x")
		}
	}
	p := n.param(n.name(kind), func() (string, string) {
		return fmt.Sprintf("memref<%s%s>", &shape, elem), strings.TrimPrefix(strings.TrimSuffix(sizes.String(), "x")+":random", ":")
	})
	return &array{param: p, elem: elem, subscripts: subscripts}
}

// indices writes the subscripts of an array.
func (n *nest) indices(a *array) []*value {
	at := mapped(a.subscripts, func(s subscript) *value {
		sum := n.index(s.offset)
		for _, t := range s.terms {
			sum = n.arith("addi", sum, n.arith("muli", t.value, n.index(t.by)))
		}
		if s.group != 0 {
			return n.arith("divui", sum, n.index(s.group))
		}
		return sum
	})
	if a.table != nil {
		listed := n.arith("remui", n.load(a.table, n.indices(a.table)), n.constant(mlir.I32, a.subscripts[0].size()))
		at[0] = n.convert("index_cast", listed, mlir.Index)
	}
	return at
}

func (n *nest) load(a *array, at []*value) *value {
	return n.temp(a.elem, "memref.load %s[%s] : %s", a.name, list(at), a.typ)
}

// read writes a load, and widens it to the sum's type.
func (n *nest) read(a *array) (v *value) {
	at := n.indices(a)
	if a.padded {
		zero := n.constant(a.elem, 0)
		v = n.temp(a.elem, "scf.if %s -> %s {", n.compare("ne", at[0], n.index(0)), a.elem)
		at[0] = n.arith("subi", at[0], n.index(1))
		n.line("scf.yield %s\n} else {\nscf.yield %s\n}", typed(n.load(a, at)), typed(zero))
	} else {
		v = n.load(a, at)
	}
	switch {
	case a.elem == n.sum:
		return v
	case a.elem.IsFloat():
		return n.convert("extf", v, n.sum)
	}
	return n.convert(pick(n.generator, "extsi", "extui"), v, n.sum)
}

func (n *nest) write(a *array, v *value) {
	n.line("memref.store %s, %s[%s] : %s", v, a.name, list(n.indices(a)), a.typ)
}
