package machine

import (
	"math"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/value"
)

// Some functions have no result outside a domain. If the user chose the inputs, that is poison.
// Otherwise the fault may be the generator's, and the result only has no bound. Its taint is
// then of the kind unbounded, and holds its origin plus one for the warning.

func (t taint) outsideDomain() bool { return t.kind() == unbounded && t != unbounded }

// Domain is the set of operands for which a function of floats has a result.
type Domain struct {
	// Why follows "which" in a message.
	Why string
	// Excludes tests operands. It has to be monotonic in each, since only the corners of their error bounds are tried.
	Excludes func(x, y float64) bool
}

// Within returns the result of a function of one or two floats, undefined where they are outside its domain.
func (b *Builder) Within(d Domain, typ *value.Type, result Reg, operands ...Reg) Reg {
	f, outside := formatOf(typ), b.undefined(poison, d.Why)
	if b.kernel().options.Generated {
		outside = unbounded | taint(outside.origin()+1)
	}
	result, x, y := b.copyOf(result), operands[0], operands[len(operands)-1]
	b.emit(4, func(w *worker, ls lanes) {
		r, p, q := w.reg(result), w.reg(x), w.reg(y)
		ep, eq := w.errsOf(p), w.errsOf(q)
		for _, l := range ls {
			u, v := f.decode(p.bits[l]), f.decode(q.bits[l])
			switch t := r.get(l).taint; {
			case !d.Excludes(u, v) || t.undefined():
			case t == 0 && d.excludesAll(f, approx{u, ep[l]}, approx{v, eq[l]}):
				r.raise(l, outside)
			default: // a device may have other operands
				r.raise(l, unbounded)
			}
		}
	})
	return result
}

func (d Domain) excludesAll(f *format, x, y approx) bool {
	if !finite(x.e + y.e) {
		return false
	}
	// The open sign of a zero counts as an error, which grows to this in a sum of products of zeros.
	ofZeros := 16 * f.minNormal
	reach := func(x approx) float64 {
		if x.v == 0 && x.e <= ofZeros {
			return 0
		}
		return math.Max(x.e-single.tiny, 0)
	}
	for _, dx := range [2]float64{-reach(x), reach(x)} {
		for _, dy := range [2]float64{-reach(y), reach(y)} {
			if !d.Excludes(x.v+dx, y.v+dy) {
				return false
			}
		}
	}
	return true
}

// warnOfDomain warns, once for each function, that a result from outside its domain is used.
func (w *worker) warnOfDomain(l uint16, t taint) {
	from := w.origins[t-unbounded-1]
	key := findingKey{kind: diag.Warning, site: from.site}
	if w.outsideDomain = true; w.isNew(key, l) {
		d := w.diagnose(key, l, "%s, so its result is undefined", from.why)
		d.Kind = diag.UndefinedBehavior
		w.findings[key] = finding{d, w.batch}
	}
}
