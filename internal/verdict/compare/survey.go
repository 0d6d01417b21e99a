package compare

import (
	"math"
	"math/bits"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/value/input"
)

const (
	// maxSurveyed bounds the scalars of a buffer that a survey looks at. A larger one is sampled.
	maxSurveyed = 1 << 17
	// minWritten is how many written scalars a sample should find, if there are so many.
	minWritten = 1 << 12
	// tightUlps is a bound that no variant could narrow by much.
	tightUlps = 16
)

// A Survey says how much the reference's bounds on one written operand are worth. It
// follows the scalars whose bounds are loose through the variants of the launch.
type Survey struct {
	operand Operand
	scalar  *value.Type
	// scattered says that other bytes than the operand's lie within its extent, and are not to be looked at.
	scattered bool
	// want is the reference's buffer, and outcome its bounds.
	want    []byte
	outcome *machine.Outcome
	// stride is how many scalars each surveyed one stands for.
	stride int64
	// written counts the surveyed scalars that the reference wrote, and typical is the root of their mean square.
	written int64
	typical float64

	// loose lists the scalars that are tainted or have a wide bound, and inPlace has their values.
	loose   []looseScalar
	inPlace series
	// permuted lists where the order of atomics decides the value, and sorted has those values in rising order.
	permuted []int64
	sorted   series
	// fields lists the surveys whose rows make up records with this one's, and records has their hash.
	fields  []*Survey
	records series
}

type looseScalar struct {
	at        int64
	bound     float64
	certainty machine.Certainty
	written   bool
}

// Surveys returns one for each operand that the launch wrote, and nil for the others. It needs no device's results.
func (r Reference) Surveys(operands []Operand, given *Tolerance) []*Survey {
	surveys := make([]*Survey, len(operands))
	for i, o := range operands {
		want, outcome := r.Of(o.View.Buffer)
		if !o.Written || !outcome.Written() && outcome.Plain() || !o.Member && isOutranked(operands, i) {
			continue
		}
		s := &Survey{operand: o, scalar: o.View.Elem.Scalar(), outcome: outcome}
		whole := r.whole(o.View, given)
		low, high := s.extent()
		_, dense := value.Contiguous(o.View)
		s.scattered = o.Member && !dense
		count := s.count()
		if outcome.Plain() {
			s.stride, s.written = 1, count
			if !isZero(want.Data[low:high]) {
				s.typical = 1 // any number will do, since there is no bound to hold against it
			}
		} else {
			for s.stride = count/maxSurveyed + 1; s.scan(whole) < minWritten && s.stride > 1; {
				s.stride = (s.stride + 15) / 16
			}
		}
		s.begin(want.Data)
		surveys[i] = s
	}
	linkRecords(surveys, r)
	return surveys
}

// isOutranked reports whether another operand has a better claim to all of an operand's bytes.
func isOutranked(operands []Operand, i int) bool {
	o := operands[i]
	low, high := value.Extent(o.View)
	for j, other := range operands {
		from, to := value.Extent(other.View)
		if other.View.Buffer == o.View.Buffer && from <= low && high <= to && (other.claim() > o.claim() || other.claim() == o.claim() && j < i) {
			return true
		}
	}
	return false
}

func isZero(data []byte) bool {
	for _, b := range data {
		if b != 0 {
			return false
		}
	}
	return true
}

func (s *Survey) size() int64 { return int64(s.scalar.Size()) }

// extent returns the bytes of the operand that lie within its buffer.
func (s *Survey) extent() (low, high int64) {
	low, high = value.Extent(s.operand.View)
	end := int64(len(s.operand.View.Buffer.Data))
	return min(max(low, 0), end), min(max(high, 0), end)
}

// count returns how many scalars the survey is about.
func (s *Survey) count() int64 {
	if s.scattered {
		return value.Count(s.operand.View.Sizes)
	}
	low, high := s.extent()
	return (high - low) / s.size()
}

// place returns the byte offset of the i-th of them. The extent starts at low.
func (s *Survey) place(low, i int64) int64 {
	if s.scattered {
		return value.OffsetOf(s.operand.View, i*s.size())
	}
	return low + i*s.size()
}

func (s *Survey) load(data []byte, at int64) uint64 { return value.Load(data[at:], int(s.size())) }

// scan looks at one scalar of every stride, and returns how many of those were written.
func (s *Survey) scan(whole Buffers) int64 {
	s.written, s.loose = 0, s.loose[:0]
	var squares float64
	low, _ := s.extent()
	var unwritten int
	for first, count := int64(0), s.count(); first < count; first += s.stride {
		// A fixed place in each stride could fall into step with the rows.
		skip, _ := bits.Mul64(input.Random(0, uint64(s.place(low, first))), uint64(min(s.stride, count-first)))
		at := s.place(low, first+int64(skip))
		want := s.load(whole.Want, at)
		bound, certainty := whole.Allowed(int(at), want)
		if certainty == machine.Unchecked {
			continue
		}
		_, written := s.outcome.Writer(int(at))
		if written {
			s.written++
			if x := math.Abs(s.scalar.Number(want)); x < math.Inf(1) {
				squares += float64(min(x, 1e150) * min(x, 1e150))
			}
		} else if unwritten++; unwritten > maxSurveyed {
			continue
		}
		if certainty != machine.Certain || written && whole.Given == nil && bound > tightUlps*ulp(s.scalar, want) {
			s.loose = append(s.loose, looseScalar{at, bound, certainty, written})
		}
	}
	s.typical = math.Sqrt(squares / float64(max(s.written, 1)))
	return s.written
}

// ulp returns the distance from a float to the next one away from zero, and 0 for an integer.
func ulp(t *value.Type, x uint64) float64 {
	if d := math.Abs(t.Number(x+1) - t.Number(x)); t.IsFloat() && d < math.Inf(1) {
		return d
	}
	return 0
}

// means reports whether a tolerance tells a value from zero, or else is small beside the buffer's other values.
func (s *Survey) means(tolerance float64, want uint64) bool {
	return tolerance <= math.SmallestNonzeroFloat64 || tolerance < max(math.Abs(s.scalar.Number(want)), s.typical/4) && tolerance < math.Inf(1)
}

// bounded reports whether the worst-case bound of the i-th loose scalar means something.
func (s *Survey) bounded(i int) bool {
	return s.loose[i].certainty == machine.Certain && s.means(s.loose[i].bound, s.inPlace.want[i])
}

// Name returns that of the operand.
func (s *Survey) Name() string { return s.operand.Name }

// Arg returns the operand's position, or -1 for a global.
func (s *Survey) Arg() int { return s.operand.Arg }

// IsLoose reports whether variants could say more of any scalar than its bound does.
func (s *Survey) IsLoose() bool { return len(s.loose) > 0 }

// Unbounded returns the share of the written scalars that have no bound which means something.
func (s *Survey) Unbounded() float64 {
	var n float64
	for i, l := range s.loose {
		if l.written && !s.bounded(i) {
			n++
		}
	}
	return n / float64(max(s.written, 1))
}

// Judgement says how many of a buffer's elements were judged.
type Judgement struct {
	// Written counts the scalars that were written or that differ, or estimates them for a large buffer.
	Written int64
	// Judged is the share of those that were held to a bound that means something, or
	// that agree to the last bits. The rest differ, and Reason says why most cannot be judged.
	Judged float64
	Reason machine.Certainty
	// Zero says that the reference has nothing but zeros there.
	Zero bool
}

// Judge sums the survey up. Before Hold, it goes by the bounds alone.
func (s *Survey) Judge() Judgement {
	j := Judgement{Written: s.written * s.stride, Judged: 1 - s.Unbounded(), Zero: s.typical == 0}
	if s.inPlace.got == nil {
		return j
	}
	permutation := s.isPermutation()
	suspect := s.standing().isSuspect()
	counted, unjudged, reasons := s.written, 0, map[machine.Certainty]int{}
	for i, l := range s.loose {
		if s.inPlace.isUnseen(i) {
			if l.written && !s.bounded(i) {
				counted-- // the scalars that the variants did reach stand for it
			}
			continue
		}
		if !l.written && s.inPlace.deviation[i] > 0 {
			counted++
		}
		switch outlier := s.inPlace.isOutlier(i); {
		case s.inPlace.agrees(i):
		case !outlier && s.means(s.inPlace.tolerance(i), s.inPlace.want[i]):
		case (!outlier || !suspect) && (s.bounded(i) || l.certainty == machine.AtomicOrder && permutation):
		default:
			unjudged++
			if reasons[l.certainty]++; reasons[l.certainty] > reasons[j.Reason] {
				j.Reason = l.certainty
			}
		}
	}
	j.Written, j.Judged = max(j.Written, counted*s.stride), 1-float64(unjudged)/float64(max(counted, 1))
	return j
}
