package compare

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/value/input"
	"github.com/vkrun/vkrun/internal/verdict"
)

// A survey looks at its loose scalars in two ways: each in its place, and those that
// atomics may have permuted in rising order. A buffer that is too large to sort for
// every variant has a hash of its values, which ignores their order, in place of that.

// begin takes the reference's values.
func (s *Survey) begin(want []byte) {
	for _, l := range s.loose {
		if l.certainty == machine.AtomicOrder {
			s.permuted = append(s.permuted, l.at)
		}
	}
	s.want = want
	s.inPlace = series{scalar: s.scalar, want: s.gather(want)}
	if s.sorted = (series{scalar: s.scalar, want: s.sort(want)}); s.isHashed() {
		s.sorted.scalar = value.I64
	}
}

func (s *Survey) isHashed() bool { return s.stride > 1 && len(s.permuted) > 0 }

func (s *Survey) gather(data []byte) []uint64 {
	values := make([]uint64, len(s.loose))
	for i, l := range s.loose {
		values[i] = s.load(data, l.at)
	}
	return values
}

func (s *Survey) sort(data []byte) []uint64 {
	if s.isHashed() {
		var hash uint64
		low, _ := s.extent()
		for i := range s.count() {
			hash += input.Random(0, s.canonical(s.load(data, s.place(low, i))))
		}
		return []uint64{hash}
	}
	values := make([]uint64, len(s.permuted))
	for i, at := range s.permuted {
		values[i] = s.load(data, at)
	}
	slices.SortFunc(values, func(a, b uint64) int {
		return cmp.Or(cmp.Compare(s.scalar.Number(a), s.scalar.Number(b)), cmp.Compare(a, b))
	})
	return values
}

// Hold takes the device's values, which the operand's buffer now has.
func (s *Survey) Hold() {
	got := s.operand.View.Buffer.Data
	s.inPlace.hold(s.gather(got))
	s.sorted.hold(s.sort(got))
	s.records.hold(s.hashRecords(Reference{}))
}

// Add takes the values of a variant of the launch.
func (s *Survey) Add(variant Reference) {
	buffer, outcome := variant.Of(s.operand.View.Buffer)
	// A scalar that the survey has left out can vary too.
	s.inPlace.varies = s.inPlace.varies || !bytes.Equal(buffer.Data, s.want)
	open := false // whether some permuted scalar is not settled even in the variant
	for i, x := range s.gather(buffer.Data) {
		switch bound, certainty := outcome.At(int(s.loose[i].at)); certainty {
		case machine.Unchecked:
		case machine.Certain:
			s.inPlace.enter(i, s.inPlace.distance(i, x)+bound)
		default:
			s.inPlace.enter(i, math.Inf(1))
			open = open || s.loose[i].certainty == machine.AtomicOrder
		}
	}
	for i, x := range s.sort(buffer.Data) {
		distance := s.sorted.distance(i, x)
		if open || s.isHashed() && distance > 0 {
			distance = math.Inf(1)
		}
		s.sorted.enter(i, distance)
	}
	s.inPlace.variants++
	s.sorted.variants++
	s.addRecords(variant)
}

// isPermutation reports whether the permuted scalars are those of the reference, within bounds that mean something.
func (s *Survey) isPermutation() bool {
	for i, want := range s.sorted.want {
		if !s.sorted.agrees(i) && (s.sorted.isOutlier(i) || !s.means(s.sorted.tolerance(i), want)) {
			return false
		}
	}
	return true
}

// standings holds those of the scalars in place, in order and as records.
type standings struct{ inPlace, sorted, records verdict.Standing }

func (s standings) worst() verdict.Standing { return max(s.inPlace, s.sorted, s.records) }

func (s standings) isSuspect() bool { return s.worst() >= verdict.Distant }

func (s *Survey) standing() standings {
	scheduleOnly := !slices.ContainsFunc(s.loose, func(l looseScalar) bool { return l.certainty != machine.AtomicOrder || l.bound != 0 })
	of := func(values *series) verdict.Standing {
		f := values.figures()
		f.Unanimous = scheduleOnly && !values.varies
		return f.Standing()
	}
	return standings{of(&s.inPlace), of(&s.sorted), of(&s.records)}
}

// Standing says where the device stands among the variants so far.
func (s *Survey) Standing() verdict.Standing { return s.standing().worst() }

// Digest tells one set of outliers from another.
func (s *Survey) Digest() (hash uint64) {
	for _, values := range []*series{&s.inPlace, &s.sorted, &s.records} {
		for i, want := range values.want {
			if values.isOutlier(i) {
				hash = input.Random(hash, want)
			}
		}
	}
	return hash
}

// Accusation returns the operand's comparison with the outliers as its mismatches.
func (s *Survey) Accusation() *Buffer {
	b, values, all := s.operand.Uncompared(), &s.inPlace, s.standing()
	b.Variants = values.variants
	switch all.worst() {
	case all.inPlace:
	case all.sorted:
		values = &s.sorted
	default:
		values = &s.records
	}
	for i := range values.want {
		if !values.isOutlier(i) {
			continue
		}
		if b.Mismatches++; len(b.Differences) < MaxDifferences {
			b.Differences = append(b.Differences, s.describe(values, i))
		}
		if values != &s.inPlace {
			continue
		}
		if len(b.First) < MaxDifferences {
			b.First = append(b.First, Difference{int(s.loose[i].at), values.got[i], values.want[i], values.tolerance(i)})
		}
		if b.MaxAbsError = max(b.MaxAbsError, values.deviation[i]); b.Writer == nil {
			if writer, ok := s.outcome.Writer(int(s.loose[i].at)); ok {
				b.Writer = &writer
			}
		}
	}
	_, lanes := s.operand.View.Elem.Leaf()
	b.Mismatches = min(b.Mismatches*s.stride, (b.Mismatches*s.stride+int64(lanes)-1)/int64(lanes), b.Elements)
	return b
}

func (s *Survey) describe(values *series, i int) Described {
	d := Difference{Got: values.got[i], Want: values.want[i], Tolerance: values.tolerance(i)}
	switch {
	case values == &s.inPlace:
		d.At = int(s.loose[i].at)
		return describe(s.operand.View, s.scalar, d)
	case values == &s.records:
		var names []string
		for _, field := range s.fields {
			names = append(names, field.Name())
		}
		return Described{Where: "the rows of " + strings.Join(names, " and ") + ", in any order", Want: "the reference's", Got: "others"}
	case s.isHashed():
		return Described{Where: "in any order", Want: "the reference's values", Got: "others"}
	}
	return Described{Where: fmt.Sprintf("[%d] once sorted", i), Got: s.scalar.Format(d.Got), Want: s.scalar.Format(d.Want), Tolerance: d.Tolerance}
}
