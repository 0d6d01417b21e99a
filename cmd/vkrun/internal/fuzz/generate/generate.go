// Package generate writes random kernels whose every run is well defined: no
// access out of bounds, no race, no poison that is used, no endless loop.
//
// A kernel is a list of statements over a growing pool of values. A value that
// nothing uses is stored, so that one kernel checks many ops.
package generate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
)

// Options narrow what is generated. The zero value allows everything.
type Options struct {
	// Size is about how many statements a kernel has; zero means DefaultSize.
	Size int
	// Features are names from Features; none means all.
	Features []string
	// Types are the types to compute in, besides i32 and f32; none means all but the small floats.
	Types []*mlir.Type
	// NoWideAtomics leaves out atomics on 64 bits.
	NoWideAtomics bool
	// Strict keeps to what MLIR 22 verifies. vkrun takes more: a later op, any index
	// as an affine operand, and atomics and collectives on index.
	Strict bool
	// IndexBits and SubgroupSize are fixed if they are not zero.
	IndexBits, SubgroupSize int
}

// DefaultSize is the size of a kernel if Options give none.
const DefaultSize = 24

// Kernel is a generated test.
type Kernel struct {
	Text string
	// Spec gives its launch and its inputs, and for a loop nest the level.
	Spec spec.Spec
}

// statement is one kind of code. Its write function may write nothing.
type statement struct {
	feature string
	weight  int
	write   func(*generator)
	needs   need
}

type need uint8

const (
	inKernel  need = 1 << iota // uses the kernel's buffers, so cannot stand in a helper function
	converged                  // every invocation of the workgroup must reach it
	nests                      // has statements inside
	symbols                    // has affine operands, which MLIR takes only from the top of a function
)

func allStatements() []statement {
	return slices.Concat(elementwiseStatements(), idiomStatements(), packedStatements(), controlStatements(), vectorStatements(), memoryStatements(), collectiveStatements())
}

// Features lists the groups of ops that Options.Features may name.
func Features() []string { return append(statementFeatures(), nestFeature) }

func statementFeatures() []string {
	var names []string
	for _, s := range allStatements() {
		names = append(names, s.feature)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// maxDepth bounds the nesting of statements. With loops of a few iterations it keeps
// a kernel far below the iteration limit of some drivers.
const maxDepth = 3

type generator struct {
	*rand.Rand
	*function
	statements []statement
	// budget is how many statements are still to be written.
	budget int
	names  int

	allowed      []*mlir.Type
	ints, floats []*mlir.Type // the kernel's scalar types
	indexBits    int
	wideAtomics  bool
	strict       bool
	sharesBytes  bool // gpu.dynamic_shared_memory is taken
	launch       launch
	params       []*param
	attributions [2][]string // workgroup, private
	moduleOps    []string
	spec         spec.Spec
}

// function is the state of the function being written.
type function struct {
	body strings.Builder
	// pool holds the values in scope, and memories the memory that this invocation alone uses.
	pool     []*value
	memories []view
	// variable, if not nil, is private memory that blocks update at constant indices, so that it can become registers.
	variable *value
	depth    int
	// can is what statements may need here.
	can need
}

// New returns the kernel of a seed.
func New(seed uint64, opts Options) Kernel {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), function: &function{can: inKernel | converged}, budget: opts.Size, wideAtomics: !opts.NoWideAtomics, strict: opts.Strict}
	if g.budget == 0 {
		g.budget = DefaultSize
	}
	g.chooseTypes(opts)
	if isNest(seed, opts) {
		g.nest()
		return Kernel{g.module(), g.spec}
	}
	g.chooseStatements(opts)
	g.chooseLaunch(opts)
	g.scope(func() {
		if g.has("memory") {
			g.declareVariable()
		}
		for g.budget > 0 {
			g.statement()
		}
		if g.variable != nil {
			for i := range int64(variableSize) {
				g.define(mlir.I32, "memref.load %s[%s] : %s", g.variable, g.index(i), g.variable.typ)
			}
		}
	})
	text := g.module()
	return Kernel{text, g.spec}
}

// chooseStatements leaves out features at random. Kernels that differ in what
// they hold find more than kernels that all hold a little of everything.
func (g *generator) chooseStatements(opts Options) {
	features := opts.Features
	if len(features) == 0 {
		odds := 2
		if g.budget < DefaultSize/2 { // too few statements for half of the features
			odds = 8
		}
		features = slices.DeleteFunc(statementFeatures(), func(name string) bool { return name != "arith" && g.IntN(odds) != 0 })
	}
	for _, s := range allStatements() {
		if slices.Contains(features, s.feature) {
			g.statements = append(g.statements, s)
		}
	}
}

func (g *generator) statement() {
	g.budget--
	total := 0
	var chosen *statement
	for i := range g.statements {
		s := &g.statements[i]
		if !g.meets(s.needs) {
			continue
		}
		if total += s.weight; g.IntN(total) < s.weight {
			chosen = s
		}
	}
	if chosen != nil {
		chosen.write(g)
	}
}

// meets reports whether a statement with those needs can stand here.
func (g *generator) meets(needs need) bool {
	can := g.can
	if g.depth < maxDepth {
		can |= nests
	}
	if g.depth == 0 || !g.strict {
		can |= symbols
	}
	return needs&^can == 0
}

// scope runs write, stores the values that it left unused, and forgets them.
func (g *generator) scope(write func()) {
	values, memories := len(g.pool), len(g.memories)
	write()
	var seen []*value
	for _, m := range g.memories[memories:] {
		seen = append(seen, g.readBack(m)...)
	}
	for _, v := range g.pool[values:] {
		if !v.used || !v.input && g.chance(4) {
			seen = append(seen, v)
		}
	}
	g.observe(seen)
	g.pool, g.memories = g.pool[:values], g.memories[:memories]
}

// block writes a few statements one level down, and returns values of the given
// types. With diverges, not every invocation need run them.
func (g *generator) block(diverges bool, args []*value, types []*mlir.Type) (results []*value) {
	can := g.can
	if g.depth++; diverges {
		g.can &^= converged
	}
	g.scope(func() {
		g.pool = append(g.pool, args...)
		if g.variable != nil && !g.chance(3) {
			g.updateVariable()
		}
		for n := g.between(1, 3); n > 0 && (g.budget > 0 || n == 1); n-- {
			g.statement()
		}
		results = g.getAll(types)
	})
	g.depth, g.can = g.depth-1, can
	return results
}

func (g *generator) module() string {
	var b strings.Builder
	b.WriteString("gpu.module @kernels {\n")
	for _, op := range g.moduleOps {
		b.WriteString(op + "\n")
	}
	fmt.Fprintf(&b, "gpu.func @fuzz(%s)", list(g.params))
	for i, space := range []string{"workgroup", "private"} {
		if len(g.attributions[i]) > 0 {
			fmt.Fprintf(&b, " %s(%s)", space, strings.Join(g.attributions[i], ", "))
		}
	}
	b.WriteString(" kernel {\n" + g.body.String() + "gpu.return\n}\n}\n")
	return g.finishParams(b.String())
}

func (g *generator) line(format string, args ...any) {
	fmt.Fprintf(&g.body, format, args...)
	g.body.WriteByte('\n')
}

// name returns a name that nothing has.
func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// chance is true one time in n.
func (g *generator) chance(n int) bool { return g.IntN(n) == 0 }

// between includes both ends.
func (g *generator) between(low, high int) int { return low + g.IntN(high-low+1) }

// size returns a number from 1 to most.
func (g *generator) size(most int64) int64 { return 1 + g.Int64N(most) }

// maybe returns text one time in n, and else nothing.
func (g *generator) maybe(n int, text string) string {
	if g.chance(n) {
		return text
	}
	return ""
}

func pick[T any](g *generator, items ...T) T { return items[g.IntN(len(items))] }

// list separates items with commas.
func list[T any](items []T) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = fmt.Sprint(item)
	}
	return strings.Join(parts, ", ")
}

func mapped[T, U any](items []T, f func(T) U) []U {
	result := make([]U, len(items))
	for i, item := range items {
		result[i] = f(item)
	}
	return result
}

func repeated[T any](n int, f func() T) []T {
	return mapped(make([]T, n), func(T) T { return f() })
}
