package mlir

import (
	"slices"
	"strings"
	"sync"
)

//go:generate go test -run TestOpsDocIsCurrent -update

// opDef is a row of the op table. One row drives the parser, the printer, the
// verifier, the fuzzer and docs/reference/ops.md. It holds no semantics.
type opDef struct {
	code Code
	name string
	// types is "operands -> results"; see parseGroups.
	types string
	attrs []attrDef
	// syntax is the custom form; see compileSyntax.
	syntax string
	// custom is used where the syntax has "$".
	custom custom
	traits trait
	// regions and successors are counts, or variadic.
	regions, successors int
	// yields is the terminator that leaves the op's regions.
	yields Code
	// complete fills in the attributes and result types that the custom form leaves implicit.
	complete func(*opState)
	// verify checks what types and attrs cannot express. It runs after both.
	verify func(*checker)

	compiled *compiledDef
}

// compiledDef is what the strings of a row mean. A process compiles only the rows that it uses.
type compiledDef struct {
	once              sync.Once
	operands, results []group
	elements          []element
	// spelt lists the attributes that the custom form writes itself, and so elides from the dictionary.
	spelt []string
}

// custom is a piece of syntax written in Go. An op whose piece has no print
// function is printed in the generic form.
type custom struct {
	parse func(*parser, *opState)
	print func(*printer, *Op)
	spelt []string
}

const variadic = -1

type trait uint8

const (
	pure        trait = 1 << iota // no effect but its results
	elementwise                   // maps over vectors lane by lane
	terminator
	segmented // has operandSegmentSizes
	hostOnly
	deviceOnly
	multiBlock // its regions may hold several blocks
)

var (
	defs   [NumCodes]*opDef
	byName = make(map[string]Code, NumCodes)
)

func init() {
	compiled := make([]compiledDef, NumCodes)
	for _, dialect := range [][]opDef{
		builtinOps, funcOps, arithOps, mathOps, indexOps, complexOps, ubOps, affineOps, scfOps, scfParallelOps, cfOps,
		memrefOps, memrefViewOps, dmaOps, tensorOps, vectorOps, vectorMemoryOps, vectorMaskOps, gpuOps, gpuWarpOps, gpuMMAOps, gpuHostOps, llvmOps,
		asyncOps, asyncRuntimeOps, deallocOps, bufferizationOps, linalgOps,
	} {
		for i := range dialect {
			def := &dialect[i]
			def.compiled = &compiled[def.code]
			defs[def.code], byName[def.name] = def, def.code
		}
	}
}

// row gives a shared form a code and a name.
func row(code Code, name string, form opDef) opDef {
	form.code, form.name = code, name
	return form
}

// def returns the op's row, compiled.
func (c Code) def() *opDef { return defs[c].compile() }

func (d *opDef) compile() *opDef {
	c := d.compiled
	c.once.Do(func() {
		c.operands, c.results = parseGroups(d.types)
		c.spelt = slices.Clone(d.custom.spelt)
		c.elements, _ = d.compileSyntax(strings.Fields(d.syntax))
	})
	return d
}

// String returns the op's full name.
func (c Code) String() string {
	if c == Invalid || c >= NumCodes {
		return "invalid"
	}
	return defs[c].name
}

func (c Code) has(t trait) bool { return defs[c].traits&t != 0 }

// IsTerminator reports whether the op ends a block.
func (c Code) IsTerminator() bool { return c.has(terminator) }

// IsPure reports whether the op does nothing but compute its results from its operands.
func (c Code) IsPure() bool { return c.has(pure) }

// IsElementwise reports whether the op maps over vectors element by element.
func (c Code) IsElementwise() bool { return c.has(elementwise) }

// InKernel reports whether the op may appear in a kernel.
func (c Code) InKernel() bool { return !c.has(hostOnly) }

// OnHost reports whether the op means anything in a host function.
func (c Code) OnHost() bool { return !c.has(deviceOnly) }

// Group returns the operands of that name in docs/reference/ops.md, such as "indices".
// The op must have such a group.
func (op *Op) Group(name string) []*Value {
	def := op.Code.def()
	i := groupIndex(def.compiled.operands, name)
	if i < 0 {
		panic(def.name + " has no operand " + name)
	}
	return op.operandGroup(def, i)
}

// Operand returns the operand of that name, or nil for an optional one that is absent.
func (op *Op) Operand(name string) *Value {
	if values := op.Group(name); len(values) > 0 {
		return values[0]
	}
	return nil
}

func (op *Op) operandGroup(def *opDef, i int) []*Value {
	if def.traits&segmented != 0 {
		return op.Segment(i)
	}
	return sliceGroup(op.Operands, def.compiled.operands, i)
}

// group returns the values of a group by its number; results follow operands.
func (op *Op) group(def *opDef, i int) []*Value {
	if n := len(def.compiled.operands); i >= n {
		return sliceGroup(op.Results, def.compiled.results, i-n)
	}
	return op.operandGroup(def, i)
}

// sliceGroup cuts group i from values, of which at most one group has a free size.
func sliceGroup(values []*Value, groups []group, i int) []*Value {
	free := len(values) - len(groups) + 1
	switch {
	case groups[i].count != one:
		return values[i : i+free]
	case slices.ContainsFunc(groups[:i], func(g group) bool { return g.count != one }):
		i += free - 1
	}
	return values[i : i+1]
}
