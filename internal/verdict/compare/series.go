package compare

import (
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/verdict"
)

const (
	// spreadMargin is how many times as far from the reference as the farthest variant a device may be.
	spreadMargin = 4
	// slackUlps allows for a last rounding that goes the other way on the device, and in no variant.
	slackUlps = 2
)

// series follows some scalars through the reference, the device and the variants.
type series struct {
	scalar    *value.Type
	want, got []uint64
	// deviation is how far the device's is from the reference's.
	deviation []float64
	spreads   []spread
	variants  int
	// varies says that some variant differs from the reference somewhere.
	varies bool
}

// spread holds the two greatest distances of the variants' values from the reference's.
type spread struct {
	farthest, second float64
	// by is the farthest variant, and seen counts those that have a value here.
	by, seen int32
}

func (s *series) hold(got []uint64) {
	if s.got, s.deviation = got, make([]float64, len(got)); s.spreads == nil {
		s.spreads = make([]spread, len(got))
	}
	for i := range got {
		s.deviation[i] = s.distance(i, got[i])
	}
}

func (s *series) distance(i int, x uint64) float64 {
	d, _ := Distance(s.scalar, x, s.want[i])
	return d
}

// enter notes the current variant's distance from the i-th scalar.
func (s *series) enter(i int, distance float64) {
	p := &s.spreads[i]
	p.seen++
	if s.varies = s.varies || distance > 0; distance > p.farthest {
		p.farthest, p.second, p.by = distance, p.farthest, int32(s.variants)
	} else {
		p.second = max(p.second, distance)
	}
}

// isUnseen reports whether there are variants, and all ran other workgroups than the scalar's.
func (s *series) isUnseen(i int) bool { return s.variants > 0 && s.spreads[i].seen == 0 }

// slack also covers the subnormal numbers, which each op of a device may keep or flush as it likes.
func (s *series) slack(i int) float64 {
	if s.scalar.IsFloat() && s.scalar.Bits > 8 && math.Abs(s.scalar.Number(s.want[i])) < s.scalar.LeastNormal() {
		return s.scalar.LeastNormal()
	}
	return slackUlps * ulp(s.scalar, s.want[i])
}

func (s *series) agrees(i int) bool { return s.deviation[i] <= s.slack(i) }

func (s *series) tolerance(i int) float64 {
	return float64(spreadMargin*s.spreads[i].farthest) + s.slack(i)
}

func (s *series) isOutlier(i int) bool { return s.deviation[i] > s.tolerance(i) && !s.isUnseen(i) }

// figures counts the device's outliers, and those that each variant has against the others.
func (s *series) figures() verdict.Spread {
	f := verdict.Spread{Variants: s.variants}
	rivals := make([]int, s.variants+1)
	for i, p := range s.spreads {
		if s.isUnseen(i) {
			continue
		}
		if f.Elements++; s.isOutlier(i) {
			f.Outliers++
		}
		if p.second < math.Inf(1) && p.farthest > float64(spreadMargin*p.second)+s.slack(i) {
			rivals[p.by]++
		}
	}
	f.Rival = slices.Max(rivals)
	return f
}
