// Package hostlib provides the external functions that host programs call:
// those of MLIR's runner libraries, and the fill functions of its GPU runners.
package hostlib

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"
	"weak"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/mlirfront"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlirvalue"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/value/input"
)

// Library is the state of the external functions during one program.
type Library struct {
	Stdout, Stderr io.Writer
	Seed           uint64
	// Repeatable makes the clock advance by a millisecond at each reading, whatever the time.
	Repeatable bool

	addresses map[weak.Pointer[value.Buffer]]int
	draws     uint64
	readings  time.Duration
}

// call is one call of an external function, whose signature has been checked.
type call struct {
	*Library
	ctx     context.Context
	site    *mlir.Op
	suffix  string // what follows the function's prefix
	args    []value.Value
	results []*value.Type
}

// function describes a function or, with a family, all that share a prefix.
type function struct {
	name string
	// family reports whether the rest of a name belongs to it; nil means there is no rest.
	family func(suffix string) bool
	// signature has a letter for each argument and result: m is a memref,
	// i an integer, f a float, n either and v anything.
	signature string
	effect    mlirfront.Effect
	run       func(c call) ([]value.Value, error)
}

var functions = []function{
	{"printMemrefShape", isTypeName, "m>", mlirfront.Inspects, printShape},
	{"printMemref", isRankAndType, "m>", mlirfront.Prints, printMemref},
	{"verifyMemRef", isTypeName, "mm>i", mlirfront.Prints, verify},
	{"printAllclose", isTypeName, "mm>", mlirfront.Prints, printAllclose},
	{"fillResource", isRandomFill, "mffi>", mlirfront.Fills, fillRandom},
	{"fillResource", isRankAndType, "mv>", mlirfront.Fills, fill},
	{"fill", isBufferFill, "mv>", mlirfront.Fills, fill},
	{"mgpuMemGetDeviceMemRef", isRankAndType, "m>m", mlirfront.Inspects, sameMemref},
	{"print", isScalarName, "n>", mlirfront.Prints, printScalar},
	{"printNewline", nil, ">", mlirfront.Prints, printText("\n")},
	{"printOpen", nil, ">", mlirfront.Prints, printText("( ")},
	{"printClose", nil, ">", mlirfront.Prints, printText(" )")},
	{"printComma", nil, ">", mlirfront.Prints, printText(", ")},
	{"printFlops", nil, "f>", mlirfront.Prints, printFlops},
	{"mlirAsyncRuntimePrintCurrentThreadId", nil, ">", mlirfront.Prints, printText("Current thread id: 1\n")},
	{"rtclock", nil, ">f", mlirfront.Prints, clock(1e-9)},
	{"nanoTime", nil, ">i", mlirfront.Prints, clock(1)},
}

// commonNames are offered for a misspelt name.
var commonNames = []string{
	"printMemrefF32", "printMemrefI32", "printMemrefF16", "printMemrefI64", "printF32", "printI64",
	"printNewline", "rtclock", "fillResource1DFloat", "fillResource1DInt",
}

// lookup returns the function of a name, and what follows its prefix.
func lookup(name string) (_ function, suffix string, ok bool) {
	for _, f := range functions {
		suffix, ok := strings.CutPrefix(strings.TrimPrefix(name, "_mlir_ciface_"), f.name)
		if ok && (f.family == nil && suffix == "" || f.family != nil && f.family(suffix)) {
			return f, suffix, true
		}
	}
	return function{}, "", false
}

// Effect tells what an external function does with its arguments.
func Effect(name string) mlirfront.Effect {
	f, _, _ := lookup(name)
	return f.effect
}

// Call runs the external function that the func.call at site names.
func (l *Library) Call(ctx context.Context, site *mlir.Op, name string, args []value.Value) ([]value.Value, error) {
	f, suffix, ok := lookup(name)
	if !ok {
		d := diag.Errorf(site.Pos, diag.Input, "the external function @%s is not one that vkrun provides", name)
		if near := diag.Closest(name, commonNames); near != "" {
			return nil, d.Hint("did you mean @%s?", near)
		}
		return nil, d.Hint("give it a body in this file; vkrun loads no shared libraries")
	}
	c := call{Library: l, ctx: ctx, site: site, suffix: suffix, args: args, results: typesOf(site.Results)}
	if err := c.check(name, f.signature); err != nil {
		return nil, err
	}
	results, err := f.run(c)
	if ctx.Err() != nil { // which cuts every walk over a memref short
		return nil, diag.Stopped(site.Pos, ctx.Err(), "@%s was still running", name).Hint("raise %s", diag.Flag("--timeout"))
	}
	if wrong, ok := errors.AsType[misuse](err); ok {
		return nil, diag.Errorf(site.Pos, diag.Input, "@%s %s", name, string(wrong))
	}
	return results, err
}

// misuse completes a sentence that begins with the function's name.
type misuse string

func (m misuse) Error() string { return string(m) }

var kindNames = map[rune]string{'m': "a memref", 'i': "an integer", 'f': "a float", 'n': "a number", 'v': "a value"}

func (c call) check(name, signature string) error {
	inputs, results, _ := strings.Cut(signature, ">")
	if !matches(inputs, typesOf(c.site.Operands)) || !matches(results, c.results) {
		return diag.Errorf(c.site.Pos, diag.Input, "@%s takes %s and returns %s, but is called as %s",
			name, describe(inputs), describe(results), mlir.FunctionType(mlir.TypesOf(c.site.Operands), mlir.TypesOf(c.site.Results)))
	}
	for _, arg := range c.args {
		if arg.View == nil {
			continue
		}
		if low, high := value.Extent(arg.View); low < 0 || high > int64(len(arg.View.Buffer.Data)) {
			return diag.Errorf(c.site.Pos, diag.OutOfBounds, "the memref passed to @%s reaches bytes %d to %d of %s, which has %d",
				name, low, high, arg.View.Buffer.Name, len(arg.View.Buffer.Data))
		}
	}
	return nil
}

func typesOf(values []*mlir.Value) []*value.Type {
	types := make([]*value.Type, len(values))
	for i, v := range values {
		types[i] = mlirvalue.Type(v.Type)
	}
	return types
}

func matches(kinds string, types []*value.Type) bool {
	if len(kinds) != len(types) {
		return false
	}
	for i, t := range types {
		switch kind := kinds[i]; {
		case kind == 'm' && t.Kind != value.KindRanked && t.Kind != value.KindUnranked, kind == 'i' && !t.IsIntOrIndex(), kind == 'f' && !t.IsFloat(),
			kind == 'n' && !t.IsScalar(), kind == 'v' && t.IsBuffer():
			return false
		}
	}
	return true
}

func describe(kinds string) string {
	if kinds == "" {
		return "nothing"
	}
	var words []string
	for _, kind := range kinds {
		words = append(words, kindNames[kind])
	}
	return strings.Join(words, ", ")
}

// typeNamed returns the element type that a function's name ends in, or nil.
func typeNamed(name string) *value.Type {
	switch name {
	case "I1", "Bool":
		return value.I1
	case "I8", "Int8":
		return value.I8
	case "I16", "Int16":
		return value.I16
	case "I32", "Int", "Int32":
		return value.I32
	case "I64", "Int64":
		return value.I64
	case "Ind", "Index", "U64":
		return value.Int(64, value.Unsigned)
	case "F16", "Half":
		return value.F16
	case "BF16":
		return value.BF16
	case "F32", "Float":
		return value.F32
	case "F64", "Double":
		return value.F64
	case "C32":
		return value.Complex(value.F32)
	case "C64":
		return value.Complex(value.F64)
	case "Vector4x4xf32":
		return value.Vector([]int64{4, 4}, value.F32)
	}
	return nil
}

// cutRank removes a leading "2D" or "2d".
func cutRank(suffix string) string {
	if len(suffix) >= 2 && '0' <= suffix[0] && suffix[0] <= '9' && (suffix[1] == 'D' || suffix[1] == 'd') {
		return suffix[2:]
	}
	return suffix
}

func isTypeName(suffix string) bool    { return typeNamed(suffix) != nil }
func isRankAndType(suffix string) bool { return isTypeName(cutRank(suffix)) }
func isScalarName(suffix string) bool  { return isTypeName(suffix) && typeNamed(suffix).IsScalar() }

func isRandomFill(suffix string) bool {
	name, ok := strings.CutPrefix(cutRank(suffix), "Random")
	return ok && isScalarName(name)
}

func isBufferFill(suffix string) bool {
	name, rank, ok := strings.Cut(suffix, "Buffer")
	return ok && isTypeName(name) && cutRank(rank) == ""
}

func fill(c call) ([]value.Value, error) {
	view, filler := c.args[0].View, c.args[1]
	to, lanes := view.Elem.Leaf()
	from, given := filler.Type.Leaf()
	if !from.IsScalar() || from.IsFloat() != to.IsFloat() || given != 1 && given != lanes {
		return nil, misuse(fmt.Sprintf("cannot fill a memref of %s with %s", view.Elem, filler.Type))
	}
	size := to.Size()
	element := make([]byte, lanes*size)
	for lane := range lanes {
		bits := filler.Bits[lane%given]
		if from.IsFloat() && from != to {
			bits = to.FromNumber(from.Number(bits))
		}
		value.Store(element[lane*size:], size, to.Normalize(bits))
	}
	for at := range value.OffsetsUntil(c.ctx, view) {
		copy(view.Buffer.Data[at:], element)
	}
	return nil, nil
}

// fillRandom takes a lower and an upper bound, and whether to draw whole numbers.
func fillRandom(c call) ([]value.Value, error) {
	view := c.args[0].View
	if !view.Elem.IsScalar() {
		return nil, misuse("cannot fill a memref of " + view.Elem.String())
	}
	low, high := number(c.args[1]), number(c.args[2])
	for at := range value.OffsetsUntil(c.ctx, view) {
		c.draws++
		x := low + float64((high-low)*float64(input.Random(c.Seed, c.draws)>>11)/(1<<53))
		if c.args[3].Bits[0] != 0 {
			x = math.Trunc(x)
		}
		value.Store(view.Buffer.Data[at:], view.Elem.Size(), view.Elem.FromNumber(x))
	}
	return nil, nil
}

func number(v value.Value) float64 { return v.Type.Number(v.Bits[0]) }

// sameMemref stands for a device address: host and device memrefs are the same here.
func sameMemref(c call) ([]value.Value, error) {
	if c.site.Result().Type != c.site.Operands[0].Type {
		return nil, misuse("must return the type that it takes")
	}
	return c.args, nil
}

func clock(unitsPerNanosecond float64) func(call) ([]value.Value, error) {
	return func(c call) ([]value.Value, error) {
		now := time.Duration(time.Now().UnixNano())
		if c.readings++; c.Repeatable {
			now = c.readings * time.Millisecond
		}
		return c.returning(float64(now) * unitsPerNanosecond), nil
	}
}

func (c call) returning(x float64) []value.Value {
	return []value.Value{{Type: c.results[0], Bits: []uint64{c.results[0].FromNumber(x)}}}
}
