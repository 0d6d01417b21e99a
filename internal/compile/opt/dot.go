package opt

import (
	"cmp"
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

const (
	dotLanes = 4
	// minDotTerms products pay for a dot product, with a shift and a mask of its words.
	minDotTerms = 3
	// gatherCost is the ops that put four bytes into a word.
	gatherCost = 6
)

// FormDots turns sums of products of bytes into dot products of words, of the kinds for
// which fast holds. Integer sums wrap, so their terms may be regrouped at will.
func FormDots(k *core.Kernel, fast func(core.Code) bool) {
	f := dotFinder{kernel: k, facts: core.Analyze(k), fast: fast, uses: core.CountUses(k), dots: map[addend]*dot{}, gathers: map[gather]int{}}
	if f.mergeAccumulators(k.Body) {
		Simplify(k)
		DeadCode(k)
		f.facts, f.uses = core.Analyze(k), core.CountUses(k)
	}
	f.block(k.Body)
	for _, d := range f.scattered {
		if f.cost(d.side(0))+f.cost(d.side(1)) < dotLanes-1 {
			f.accept(d)
		}
	}
	if len(f.dots) == 0 {
		return
	}
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		for i := 0; op.Code == core.Add && i < 2; i++ {
			switch d := f.dots[addend{op, i}]; {
			case d == nil:
			case d.terms[len(d.terms)-1].addend == addend{op, i}:
				op.Args[i] = d.build(b, op.Result().Type)
			default:
				op.Args[i] = b.Int(op.Result().Type, 0)
			}
		}
		return nil, false
	})
	Simplify(k)
}

// addend is an argument of an Add.
type addend struct {
	add *core.Op
	arg int
}

// term is an addend that is the product of two bytes. Only the second may be a constant.
type term struct {
	addend
	factors [2]byteField
}

// lane returns the place of the term's first factor in its word.
func (t term) lane() int { return t.factors[0].low % 32 / 8 }

// dot is some terms of one sum, in program order. It takes the place of the last.
type dot struct {
	terms []term
	// inPlace says that the factors of each side lie in one word, or are constants. Otherwise they are gathered.
	inPlace bool
}

// gather is the values that are put into one word.
type gather [dotLanes]*core.Value

type dotFinder struct {
	kernel *core.Kernel
	facts  *core.Facts
	fast   func(core.Code) bool
	uses   core.UseCounts
	dots   map[addend]*dot
	// scattered has the dots that pay only if others share their words, and gathers counts the uses of those.
	scattered []*dot
	gathers   map[gather]int
}

// sumRoots maps the additions of a block to the roots of their sums: the trees in which only the root has other uses.
func (f *dotFinder) sumRoots(b *core.Block) map[*core.Op]*core.Op {
	roots := map[*core.Op]*core.Op{}
	for _, op := range slices.Backward(b.Ops) {
		if op.Code != core.Add || op.Result().Type.Bits < 8 {
			continue
		}
		if roots[op] == nil {
			roots[op] = op
		}
		for _, arg := range op.Args {
			if inner := arg.From(core.Add); inner != nil && f.uses.Of(arg) == 1 {
				roots[inner] = roots[op]
			}
		}
	}
	return roots
}

func (f *dotFinder) block(b *core.Block) {
	roots, sums := f.sumRoots(b), map[*core.Op][]term{}
	for _, op := range b.Ops {
		for _, inner := range op.Blocks {
			f.block(inner)
		}
		root := roots[op]
		for i := 0; root != nil && i < 2; i++ {
			if factors, ok := f.product(op.Args[i]); ok && roots[op.Args[i].Def] != root {
				sums[root] = append(sums[root], term{addend{op, i}, factors})
			}
		}
		if op == root && len(sums[op]) >= minDotTerms {
			f.sum(sums[op])
		}
	}
}

// product reads a value as the product of two bytes. A byte alone is its product with 1.
func (f *dotFinder) product(v *core.Value) (factors [2]byteField, ok bool) {
	extension := cmp.Or(v.From(core.SExt), v.From(core.ZExt))
	if extension != nil && extension.Args[0].Type.Bits >= 16 {
		v = extension.Args[0]
	} else if extension = nil; v.From(core.Trunc) != nil && v.Def.Args[0].From(core.Mul) != nil {
		v = v.Def.Args[0]
	}
	x, scale := scaled(v)
	y := f.kernel.Const(v.Type, scale)
	if mul := v.From(core.Mul); mul != nil {
		x, y = mul.Args[0], mul.Args[1]
	}
	first, okX := asByte(f.facts, x)
	second, okY := asByte(f.facts, y)
	// Sixteen bits hold the product, but only if they are extended by its own signedness.
	signed := first.signed || second.signed
	exact := extension == nil || (extension.Code == core.SExt) == signed || !signed && v.Type.Bits > 16
	return [2]byteField{first, second}, okX && okY && exact && !x.IsConst()
}

// placement identifies the terms whose factors lie side by side in the same two words.
type placement [2]struct {
	source *core.Value
	start  int
	signed bool
}

func (t term) placement() (p placement) {
	for side, field := range t.factors {
		if !field.value.IsConst() {
			p[side].source, p[side].start, p[side].signed = field.source, field.low-8*t.lane(), field.signed
		}
	}
	return p
}

// sum groups the terms of a sum by the words that they come from, and what is left in fours.
func (f *dotFinder) sum(terms []term) {
	var groups []*dot
	open := map[placement]*dot{}
	for _, t := range terms {
		if x, y := t.factors[0].source, t.factors[1].source; !y.IsConst() && y.ID < x.ID {
			t.factors[0], t.factors[1] = t.factors[1], t.factors[0]
		}
		d := open[t.placement()]
		if d == nil || slices.ContainsFunc(d.terms, func(other term) bool { return other.lane() == t.lane() }) {
			d = &dot{inPlace: true}
			open[t.placement()], groups = d, append(groups, d)
		}
		d.terms = append(d.terms, t)
	}
	for _, d := range groups {
		if len(d.terms) >= minDotTerms {
			f.accept(d)
		}
	}
	rest := slices.DeleteFunc(terms, func(t term) bool { return f.dots[t.addend] != nil })
	for ; len(rest) >= dotLanes; rest = rest[dotLanes:] {
		d := &dot{terms: rest[:dotLanes]}
		f.scattered = append(f.scattered, d)
		f.gathers[gatherOf(d.side(0))]++
		f.gathers[gatherOf(d.side(1))]++
	}
}

func (f *dotFinder) accept(d *dot) {
	if code, _ := d.kind(); code != core.Invalid && f.fast(code) {
		for _, t := range d.terms {
			f.dots[t.addend] = d
		}
	}
}

func gatherOf(fields []byteField) (g gather) {
	for i, field := range fields {
		g[i] = field.value
	}
	return g
}

// cost returns one dot product's share of the ops that gather some fields.
func (f *dotFinder) cost(fields []byteField) float64 {
	if isWord(fields) || !slices.ContainsFunc(fields, func(field byteField) bool { return !field.value.IsConst() }) {
		return 0
	}
	return gatherCost / float64(f.gathers[gatherOf(fields)])
}

// isWord reports whether fields are the bytes of a word, in order.
func isWord(fields []byteField) bool {
	for i, field := range fields {
		if field.source != fields[0].source || field.low != fields[0].low+8*i {
			return false
		}
	}
	return true
}

// side returns the first or the second factor of each term.
func (d *dot) side(i int) []byteField {
	fields := make([]byteField, len(d.terms))
	for j, t := range d.terms {
		fields[j] = t.factors[i]
	}
	return fields
}

// kind returns the op that computes a dot, or Invalid, and the side that is its first argument.
func (d *dot) kind() (code core.Code, first int) {
	var signed [2]bool
	for i := range signed {
		fields := d.side(i)
		signed[i] = slices.ContainsFunc(fields, func(field byteField) bool { return field.signed })
		if signed[i] && slices.ContainsFunc(fields, func(field byteField) bool { return !field.fitsSigned() }) {
			return core.Invalid, 0
		}
	}
	switch signed {
	case [2]bool{true, true}:
		return core.SDot, 0
	case [2]bool{true, false}:
		return core.SUDot, 0
	case [2]bool{false, true}:
		return core.SUDot, 1
	}
	return core.UDot, 0
}

func (f byteField) fitsSigned() bool {
	n, isConst := f.value.Const()
	return f.signed || f.width < 8 || isConst && n < 128
}

func (d *dot) build(b *core.Builder, t core.Type) *core.Value {
	code, first := d.kind()
	return b.Resize(b.Binary(code, d.word(b, first), d.word(b, 1-first)), t, code != core.UDot)
}

// word returns one side's factors in a word, whose other bits are 0.
func (d *dot) word(b *core.Builder, side int) *core.Value {
	fields := d.side(side)
	lane := func(i int) int {
		if d.inPlace {
			return d.terms[i].lane()
		}
		return i
	}
	if first := fields[0]; !first.value.IsConst() && (d.inPlace || isWord(fields)) {
		var mask int64
		for i, field := range fields {
			mask |= (1<<field.width - 1) << (8 * lane(i))
		}
		start := int64(first.low - 8*lane(0))
		word := b.Resize(b.BinaryInt(core.LShr, first.source, max(start, 0)), core.I32, false)
		return b.BinaryInt(core.And, b.BinaryInt(core.Shl, word, max(-start, 0)), mask)
	}
	word := b.Int(core.I32, 0)
	for i, field := range fields {
		low := b.BinaryInt(core.And, b.Resize(field.value, core.I32, false), 255)
		word = b.Binary(core.Or, word, b.BinaryInt(core.Shl, low, int64(8*lane(i))))
	}
	return word
}
