package amber

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
)

// A comparator says, in a message's words, how a number has to stand to the one expected.
type comparator string

const (
	equal          comparator = ""
	near           comparator = "about "
	notEqual       comparator = "anything but "
	less           comparator = "less than "
	lessOrEqual    comparator = "at most "
	greater        comparator = "more than "
	greaterOrEqual comparator = "at least "
)

type tolerance struct {
	amount  float64
	percent bool // of the expected value
}

// defaultTolerance is what Amber allows floats that are to be equal.
var defaultTolerance = tolerance{1e-6, true}

func (t tolerance) covers(got, want float64) bool {
	if math.IsNaN(want) || math.IsInf(want, 0) {
		return got == want || math.IsNaN(got) && math.IsNaN(want)
	}
	bound := t.amount
	if t.percent {
		bound = t.amount / 100 * math.Abs(want)
	}
	return math.Abs(got-want) <= bound
}

func (t tolerance) String() string {
	if t.percent {
		return fmt.Sprintf("%g%%", t.amount)
	}
	return fmt.Sprint(t.amount)
}

// A probe holds the numbers from an offset of a buffer to some values.
type probe struct {
	pos        diag.Pos
	buffer     *buffer
	format     *format
	offset     int64
	comparator comparator
	tolerance  tolerance
	values     []number
}

func (p *probe) holds(s scalar, got, want number) bool {
	same := got == want
	if s.class == float || p.comparator == near {
		same = p.tolerance.covers(s.float64(got), s.float64(want))
	}
	switch sign, ordered := s.order(got, want); p.comparator {
	case equal, near:
		return same
	case notEqual:
		return !same
	case less:
		return ordered && sign < 0
	case lessOrEqual:
		return ordered && sign <= 0
	case greater:
		return ordered && sign > 0
	default:
		return ordered && sign >= 0
	}
}

// differences tallies the numbers that are not as expected.
type differences struct {
	count int
	first []string
}

func (d *differences) add(offset int64, want, got string) {
	const listed = 5
	if d.count++; len(d.first) < listed {
		d.first = append(d.first, fmt.Sprintf("byte %d: expected %s, got %s", offset, want, got))
	}
}

func (d *differences) report(r *runner, pos diag.Pos, format string, args ...any) {
	if d.count == 0 {
		return
	}
	mismatch := diag.Errorf(pos, diag.Input, format, args...)
	for _, line := range d.first {
		mismatch = mismatch.Note(diag.Pos{}, "%s", line)
	}
	r.mismatch(mismatch)
}

func (p *probe) execute(_ context.Context, r *runner) error {
	data := p.buffer.data
	if end := p.offset + p.format.reach(len(p.values)); end > int64(len(data)) {
		return diag.Errorf(p.pos, diag.Input, "this reads up to byte %d of %s, which has %d", end, p.buffer.name, len(data))
	}
	var wrong differences
	for i, want := range p.values {
		c := p.format.nth(i)
		c.offset, want = c.offset+p.offset, c.expected(want)
		if got := c.load(data[c.offset:]); !p.holds(c.scalar, got, want) {
			text := string(p.comparator) + c.show(want)
			if p.comparator == near {
				text += " ± " + p.tolerance.String()
			}
			wrong.add(c.offset, text, c.show(got))
		}
	}
	wrong.report(r, p.pos, "%s is not as expected in %d of %d numbers", p.buffer.name, wrong.count, len(p.values))
	return nil
}

// The measures by which two buffers are compared.
const (
	sameBytes         = "EQ_BUFFER"
	rootMeanSquare    = "RMSE_BUFFER"
	histogramDistance = "EQ_HISTOGRAM_EMD_BUFFER"
)

// A comparison holds one buffer to another.
type comparison struct {
	pos       diag.Pos
	measure   string
	got, want *buffer
	tolerance float64
}

func (c *comparison) execute(_ context.Context, r *runner) error {
	f, got, want := c.got.format, c.got.data, c.want.data
	isTexel := len(f.components) == 4 && !slices.ContainsFunc(f.components, func(c component) bool { return c.scalar != scalar{unsigned, 1} })
	var distance float64
	var what string
	switch {
	case !f.equal(c.want.format):
		return diag.Errorf(c.pos, diag.Input, "%s and %s are of different types", c.got.name, c.want.name)
	case len(got) != len(want) || len(got) == 0:
		return diag.Errorf(c.pos, diag.Input, "%s has %d bytes, and %s has %d", c.got.name, len(got), c.want.name, len(want))
	case c.measure == sameBytes:
		c.compareBytes(r)
		return nil
	case c.measure == rootMeanSquare:
		what, distance = "root mean square error", rootMeanSquareError(f, got, want)
	case !isTexel:
		return diag.Errorf(c.pos, diag.Input, "%s takes elements of four unsigned bytes", c.measure)
	default:
		what, distance = "earth mover's distance of the histograms", earthMoversDistance(f, got, want)
	}
	if math.IsNaN(distance) || distance > float64(float32(c.tolerance)) {
		r.mismatch(diag.Errorf(c.pos, diag.Input, "the %s of %s and %s is %.6g, and the tolerance %g", what, c.got.name, c.want.name, distance, c.tolerance))
	}
	return nil
}

func (c *comparison) compareBytes(r *runner) {
	f, got, want := c.got.format, c.got.data, c.want.data
	if bytes.Equal(got, want) {
		return
	}
	var wrong differences
	for i := range f.numbers(got) {
		n := f.nth(i)
		if x, y := got[n.offset:][:n.bytes], want[n.offset:][:n.bytes]; !bytes.Equal(x, y) {
			wrong.add(n.offset, n.show(n.load(y)), n.show(n.load(x)))
		}
	}
	if wrong.count == 0 {
		r.mismatch(diag.Errorf(c.pos, diag.Input, "%s differs from %s in the padding between its numbers", c.got.name, c.want.name))
	}
	wrong.report(r, c.pos, "%s differs from %s in %d of %d numbers", c.got.name, c.want.name, wrong.count, f.numbers(got))
}

func rootMeanSquareError(f *format, a, b []byte) float64 {
	var sum float64
	for i := range f.numbers(a) {
		c := f.nth(i)
		if x, y := c.load(a[c.offset:]), c.load(b[c.offset:]); x != y {
			difference := c.float64(x) - c.float64(y)
			sum += float64(difference * difference)
		}
	}
	return math.Sqrt(sum / float64(f.numbers(a)))
}

// earthMoversDistance returns the largest, over the channels, of the mean distance
// that a value has to move for the two histograms to agree, as a share of their width.
func earthMoversDistance(f *format, a, b []byte) (largest float64) {
	elements := int64(len(a)) / f.size
	for _, channel := range f.components {
		var surplus [256]int64
		for i := range elements {
			surplus[a[i*f.size+channel.offset]]++
			surplus[b[i*f.size+channel.offset]]--
		}
		var carried, moved int64
		for _, n := range surplus {
			carried += n
			moved += max(carried, -carried)
		}
		largest = max(largest, float64(moved)/float64(elements)/float64(len(surplus)))
	}
	return largest
}
