package hostlib

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"weak"

	"github.com/vkrun/vkrun/internal/interp/mlirfront"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/value"
)

func printText(text string) func(call) ([]value.Value, error) {
	return func(c call) ([]value.Value, error) {
		_, err := io.WriteString(c.Stdout, text)
		return nil, err
	}
}

func printScalar(c call) ([]value.Value, error) {
	t, arg := typeNamed(c.suffix), c.args[0]
	if t.IsFloat() && t != arg.Type || t.IsFloat() != arg.Type.IsFloat() {
		return nil, misuse("cannot print " + arg.Type.String())
	}
	return printText(formatNumber(t, arg.Bits[0]))(c)
}

func printFlops(c call) ([]value.Value, error) {
	_, err := fmt.Fprintf(c.Stderr, "%f GFLOPS\n", number(c.args[0])/1e9)
	return nil, err
}

// formatNumber writes a number as a C++ stream does.
func formatNumber(t *value.Type, bits uint64) string {
	if t.IsFloat() {
		return mlirfront.FormatScalar(t, bits)
	}
	return t.Format(bits)
}

// formatElement writes the element at the start of data. As in C++, an 8-bit
// integer is a character.
func formatElement(t *value.Type, data []byte) string {
	switch {
	case t == value.I8:
		return string(data[:1])
	case t.Kind == value.KindWide:
		text, _ := value.Show(value.Value{View: value.NewView(&value.Buffer{Data: data}, t, nil)})
		return text
	case t.Kind == value.KindComplex:
		return "(" + formatElement(t.Elem, data) + "," + formatElement(t.Elem, data[t.Elem.Bits/8:]) + ")"
	case t.Kind == value.KindVector:
		item := t.Elem
		if len(t.Shape) > 1 {
			item = value.Vector(t.Shape[1:], t.Elem)
		}
		var items []string
		for i := range int(t.Shape[0]) {
			// Rows are indented by two, the last by one.
			indent := 2 * (len(t.Shape) - 1) * min(i, 1)
			if i == int(t.Shape[0])-1 {
				indent /= 2
			}
			items = append(items, strings.Repeat(" ", indent)+formatElement(item, data[i*item.Size():]))
		}
		return "(" + strings.Join(items, ", ") + ")"
	}
	return formatNumber(t, value.Load(data, t.Size()))
}

// elemNamed returns the type that the function's name gives to a memref's elements.
func (c call) elemNamed(view *value.View) (*value.Type, error) {
	t := typeNamed(cutRank(c.suffix))
	if t.Size() != view.Elem.Size() {
		return nil, misuse("cannot take a memref of " + view.Elem.String())
	}
	return t, nil
}

// metadata describes a memref. Addresses are made up, so that output repeats.
func (c call) metadata(view *value.View) string {
	if c.addresses == nil {
		c.addresses = map[weak.Pointer[value.Buffer]]int{}
	}
	buffer := weak.Make(view.Buffer) // printing must not keep freed memory alive
	if c.addresses[buffer] == 0 {
		c.addresses[buffer] = len(c.addresses) + 1
	}
	return fmt.Sprintf("base@ = %#x rank = %d offset = %d sizes = %s strides = %s",
		int64(c.addresses[buffer])<<36+view.ByteShift, len(view.Sizes), view.Offset,
		value.FormatIndex(view.Sizes), value.FormatIndex(view.Strides))
}

func (c call) heading() string {
	heading := "Memref " + c.metadata(c.args[0].View)
	if c.site.Operands[0].Type.IsUnranked() {
		return "Unranked " + heading
	}
	return heading
}

func printShape(c call) ([]value.Value, error) { return printText(c.heading() + "\n")(c) }

func printMemref(c call) ([]value.Value, error) {
	view := c.args[0].View
	elem, err := c.elemNamed(view)
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriter(c.Stdout)
	fmt.Fprint(out, c.heading(), " data = \n")
	sizes := view.Sizes
	if len(sizes) == 0 {
		sizes = []int64{1}
	}
	rank := len(sizes)
	index := make([]int64, rank)
	before := strings.Repeat("[", rank)
	for at := range value.OffsetsUntil(c.ctx, view) {
		if _, err := out.WriteString(before + formatElement(elem, view.Buffer.Data[at:])); err != nil {
			return nil, err
		}
		d := rank - 1
		for ; d > 0 && index[d] == sizes[d]-1; d-- {
			index[d] = 0
		}
		index[d]++
		before = separator(d, rank)
	}
	if value.Count(sizes) == 0 {
		fmt.Fprint(out, before)
	}
	fmt.Fprintln(out, strings.Repeat("]", rank))
	return nil, out.Flush()
}

// separator stands between two elements whose indices first differ in dimension d.
func separator(d, rank int) string {
	inner, indent := rank-1-d, strings.Repeat(" ", d+1)
	if inner == 0 {
		return ", " + indent
	}
	return strings.Repeat("]", inner) + ", \n" + indent + strings.Repeat("[", inner)
}

// verify counts the elements that differ, or returns -1 if the layouts do.
func verify(c call) ([]value.Value, error) {
	actual, expected := c.args[0].View, c.args[1].View
	elem, err := c.elemNamed(actual)
	if err == nil {
		_, err = c.elemNamed(expected)
	}
	if err != nil {
		return nil, err
	}
	if actual.Offset != expected.Offset || !slices.Equal(actual.Sizes, expected.Sizes) || !slices.Equal(actual.Strides, expected.Strides) {
		fmt.Fprint(c.Stderr, c.metadata(actual), c.metadata(expected))
		return c.returning(-1), nil
	}
	const maxPrinted = 10
	differing := 0
	for at := range value.OffsetsUntil(c.ctx, actual) {
		at -= actual.ByteShift
		a, b := actual.Buffer.Data[actual.ByteShift+at:], expected.Buffer.Data[expected.ByteShift+at:]
		if verifies(elem, a, b) {
			continue
		}
		if differing++; differing <= maxPrinted {
			offset := strconv.FormatInt(at/int64(elem.Size()), 10)
			fmt.Fprintln(c.Stderr, formatElement(elem, a), "!=", formatElement(elem, b), "offset =", offset)
		}
	}
	return c.returning(float64(differing)), nil
}

// verifies allows f32 and f64 a relative error, and nothing else.
func verifies(elem *value.Type, actual, expected []byte) bool {
	scalar, lanes := elem.Leaf()
	size := scalar.Size()
	for lane := range lanes {
		a, b := value.Load(actual[lane*size:], size), value.Load(expected[lane*size:], size)
		x, y := scalar.Number(a), scalar.Number(b)
		equal := a == b
		switch {
		case elem == value.F32:
			equal = !math.IsInf(y, 0) && math.Abs(x-y) <= 1e-6*math.Abs(y)
		case elem == value.F64:
			equal = !math.IsInf(y, 0) && math.Abs(x-y) <= 1e-12*math.Abs(y)
		case scalar.IsFloat():
			equal = x == y
		}
		if !equal {
			return false
		}
	}
	return true
}

// printAllclose follows Intel's MLIR extensions: NumPy's allclose, with
// atol 1e-4 and rtol 1e-3.
func printAllclose(c call) ([]value.Value, error) {
	a, b := c.args[0].View, c.args[1].View
	if !a.Elem.IsScalar() || !b.Elem.IsScalar() || value.Count(a.Sizes) != value.Count(b.Sizes) {
		return nil, misuse("needs two memrefs of equally many numbers")
	}
	if err := memlimit.Reserve("comparing two memrefs", value.GatherBytes(a)+value.GatherBytes(b)); err != nil {
		return nil, err
	}
	left, right := value.Gather(a), value.Gather(b)
	leftSize, rightSize := a.Elem.Size(), b.Elem.Size()
	for i := range len(left) / leftSize {
		if err := c.ctx.Err(); err != nil {
			return nil, err
		}
		x := a.Elem.Number(value.Load(left[i*leftSize:], leftSize))
		y := b.Elem.Number(value.Load(right[i*rightSize:], rightSize))
		if near := x == y || !math.IsInf(y, 0) && math.Abs(x-y) <= 1e-4+float64(1e-3*math.Abs(y)); !near {
			return printText("[ALLCLOSE: FALSE]\n")(c)
		}
	}
	return printText("[ALLCLOSE: TRUE]\n")(c)
}
