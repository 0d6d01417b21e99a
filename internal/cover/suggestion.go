package cover

import (
	"math"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

const (
	// A difference within usualMargin times those seen in the sample is accepted.
	usualMargin = 4
	// One beyond unusualMargin times those, or boundMargin times the sample's bounds, has to be settled.
	// Between the two, it is settled if the budget allows.
	unusualMargin, boundMargin = 64, 2
	// A difference of more than grossShare of the value is gross.
	grossShare = 1.0 / 8
	// maxProbes bounds the scalars of a buffer at which the sample's bounds are looked up.
	maxProbes = 1 << 21
)

// A suggestion says how far apart two right results are likely to be outside the sample,
// from the bounds within it and from how far apart they are there.
type suggestion struct {
	scalar       *value.Type
	given        *compare.Tolerance
	bounds, seen envelope
	// precision is the relative distance between neighbouring floats.
	precision float64
}

func (r *Rest) suggestionFor(o *output, v *view) *suggestion {
	if v.suggestion == nil {
		v.suggestion = r.newSuggestion(o, v)
	}
	return v.suggestion
}

func (r *Rest) newSuggestion(o *output, v *view) *suggestion {
	s := &suggestion{scalar: v.scalar}
	if v.scalar.IsFloat() {
		s.given, s.precision = r.Given, v.scalar.Number(v.scalar.FromNumber(1)+1)-1
	}
	want, outcome := r.Sample.Of(o.host)
	size, end := int64(v.size), min(v.high, int64(len(want.Data)))
	step := ((end-v.low)/size/maxProbes | 1) * size // odd, so as not to fall into step with the rows
	for at := max(v.low, 0); at+size <= end; at += step {
		if bound, certainty := outcome.At(int(at)); certainty == machine.Certain && bound > 0 {
			s.bounds.add(v.scalar.Number(value.Load(want.Data[at:], v.size)), bound)
		}
	}
	return s
}

// observe notes the distance between two results for a scalar of the sample.
func (s *suggestion) observe(bits uint64, distance float64) {
	s.seen.add(s.scalar.Number(bits), distance)
}

// ulp returns about how far a value is from the next.
func (s *suggestion) ulp(x float64) float64 {
	if s.scalar.IsFloat() {
		return s.precision * x
	}
	return 1
}

// limits returns the distances from a value that are usual, and that can pass at most.
func (s *suggestion) limits(x float64) (usual, most float64) {
	if s.given != nil {
		most = s.given.Abs + float64(s.given.Rel*x)
		return most, most
	}
	bound, seen := s.bounds.at(x), s.seen.at(x)
	return min(bound, usualMargin*seen), min(boundMargin*bound, unusualMargin*max(seen, s.ulp(x)))
}

// rate returns the urgency of a difference from a scalar outside the sample, or 0 for none.
func (s *suggestion) rate(bits uint64, distance float64) uint8 {
	x := math.Abs(s.scalar.Number(bits))
	if !(x <= math.MaxFloat64 && distance <= math.MaxFloat64) {
		return gross
	}
	usual, most := s.limits(x)
	switch {
	case distance <= usual && (usual > 0 || s.given != nil):
		return 0
	case distance <= most && most > 0:
		return unusual
	case distance <= unusualMargin*max(most, s.ulp(x)):
		return slight
	case distance <= grossShare*x:
		return large
	}
	return gross
}

// binades is how many exponents a float64 has.
const binades = 2048

// An envelope is an upper bound on an error, as a function of the exponent of the value that has it.
// It is monotone, and doubles with each exponent past the largest that was sampled.
type envelope struct {
	byBinade [binades]float64
	closed   bool
}

func binade(x float64) int { return int(math.Float64bits(x) >> 52 & (binades - 1)) }

func (e *envelope) add(x, quantity float64) {
	if i := binade(x); i < binades-1 && quantity <= math.MaxFloat64 {
		e.byBinade[i] = max(e.byBinade[i], quantity)
	}
}

// at must come after every add.
func (e *envelope) at(x float64) float64 {
	if !e.closed {
		e.close()
	}
	return e.byBinade[binade(x)]
}

func (e *envelope) close() {
	e.closed = true
	first, last := -1, -1
	for i, quantity := range e.byBinade {
		if quantity > 0 {
			if last = i; first < 0 {
				first = i
			}
		}
	}
	if first < 0 {
		return
	}
	running := e.byBinade[first]
	for i, quantity := range e.byBinade {
		if running = max(running, quantity); i > last && last > 0 {
			running *= 2
		}
		e.byBinade[i] = running
	}
}
