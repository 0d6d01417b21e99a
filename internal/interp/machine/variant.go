package machine

import (
	"hash/fnv"
	"math"
)

// Monte Carlo arithmetic. Under Options.Variant an op computes its result and its latitude as
// always, and then takes one value from within that latitude in place of a bound. Every float
// result goes through a rounder, so an op needs no code of its own for this. Only sums in
// any order, fusion and matrix products have some, since their worst case is far from any device.
//
// The periods of the choices have no common factor, so that any run of variants mixes them.
//
// The variant's number alone makes every choice, on any number of cores:
//
//   - An op's error: most take a share of the latitude from a hash of the kind of op and its operands, so equal
//     operands give equal results. In 2, 10, 18… the hash also covers the op's place. The biased ones take all of it: 3
//     upward, 4 downward, 7 towards zero, 11 away from it, and each multiple of 8 one way at each place.
//   - Reductions and scans: in turn, reversed, pairwise, as a butterfly, or by subgroups; from 15 on, reductions
//     shuffle their terms first. A biased variant moves a sum by about five standard deviations of its rounding errors,
//     within the worst case.
//   - fma, contract: fused everywhere, nowhere, or at some places. Some variants instead round a contractible product
//     up or down, which brackets a fusion across a loop or a call.
//   - Matrix products: blocks of 1 to 16 products are added exactly, and then rounded or truncated.
//   - Subnormals: flushed never, always, for f32 and bf16 only, or by some ops.
//   - A zero of either sign: one of the two.
//
// A variant still taints what no choice stands for: a broken nnan or ninf, how lanes share a matrix, an infinite
// latitude, and the bits of a computed NaN.

// lean is how a variant's errors are distributed.
type lean uint8

const (
	byOperands lean = iota // a hash of the kind of op and its operands, as in a real device
	bySite                 // also of the site, as if each were compiled differently
	// The rest err by the whole latitude.
	upward
	downward
	inward // towards zero
	outward
	oneWayPerSite
)

func leanOf(variant int) lean {
	switch {
	case variant == 3:
		return upward
	case variant == 4:
		return downward
	case variant == 7:
		return inward
	case variant == 11:
		return outward
	case variant%8 == 0:
		return oneWayPerSite
	case variant%8 == 2:
		return bySite
	}
	return byOperands
}

// choices is how one variant runs one op.
type choices struct {
	variant  int
	lean     lean
	subgroup int
	// key seeds the errors, and siteKey the choices that a compiler makes for each site.
	key, siteKey uint64
}

func newChoices(variant, subgroup int, site *Site) *choices {
	name := fnv.New64a()
	_, _ = name.Write([]byte(site.Name)) // a hash takes any bytes
	c := &choices{variant: variant, lean: leanOf(variant), subgroup: subgroup, key: scramble(name.Sum64(), uint64(variant))}
	c.siteKey = scramble(scramble(c.key, uint64(site.Order)), uint64(site.Pos.Offset))
	if c.lean == bySite || c.lean == oneWayPerSite {
		c.key = c.siteKey
	}
	return c
}

// scramble adds a word to a hash, by the finalizer of SplitMix64.
func scramble(hash, word uint64) uint64 {
	x := hash + (word+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func (c *choices) biased() bool { return c.lean >= upward }

// share returns the part of its latitude, from -1 to 1, by which a result v errs. operands is a digest of them.
func (c *choices) share(v float64, operands uint64) float64 {
	switch c.lean {
	case upward:
		return 1
	case downward:
		return -1
	case inward:
		return -math.Copysign(1, v)
	case outward:
		return math.Copysign(1, v)
	case oneWayPerSite:
		return float64(c.key&2) - 1
	case byOperands, bySite:
	}
	return float64(int64(scramble(c.key, operands))) * 0x1p-63
}

// flush returns a subnormal operand or result as the variant has it.
func (c *choices) flush(f *format, v float64, result bool) float64 {
	zero := math.Copysign(0, v)
	switch c.variant % 5 {
	case 1: // as most GPUs do
		if f.bias == single.bias {
			return zero
		}
	case 2:
	case 3:
		return zero
	default: // each kind of op in its own way
		switch scramble(c.key, uint64(f.fraction)^boolean(result)) % 4 {
		case 0:
			return zero
		case 1:
			return 0
		}
	}
	return v
}

// pick returns the unrounded value that the variant takes from a finite result's latitude.
func (c *choices) pick(f *format, t approx, operands uint64) float64 {
	if t.e != 0 {
		share := c.share(t.v, operands)
		if t.v == 0 && t.e <= f.tiny {
			return math.Copysign(0, share)
		}
		t.v += float64(share * t.e)
	}
	if t.v != 0 && math.Abs(t.v) < f.minNormal {
		return c.flush(f, t.v, true)
	}
	return t.v
}
