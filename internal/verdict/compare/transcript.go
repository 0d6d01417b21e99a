package compare

import (
	"bytes"
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/value"
)

// Transcript is what a program prints, as its numbers and the text around them. Printed numbers lose
// digits, and a memref's address and strides are no part of its value, so the plain text would not do.
type Transcript struct {
	// Reserve may refuse to let it grow.
	Reserve machine.Reserver

	numbers []printedNumber
	text    []byte
	marks   []printMark
	// shows is what the current op is given.
	shows []value.Value
}

type printedNumber struct {
	machine.Promise
	scalar *value.Type
	bits   uint64
}

// printMark is where the numbers and the text of an op begin.
type printMark struct {
	site         *machine.Site
	number, text int
}

// printedNumberBytes is about the memory that a number takes, while its list grows.
const printedNumberBytes = 96

// Begin enters the values that an op is about to print. A kernel's have no bounds, and are only known to be exact or not.
func (t *Transcript) Begin(site *machine.Site, values []value.Value, exact bool) error {
	t.BeginShapes(site, values)
	for _, v := range values {
		view, promised := value.ViewOf(v), machine.Promises(v)
		scalar, lanes := view.Elem.Leaf()
		if err := t.Reserve("comparing what is printed", printedNumberBytes*int64(lanes)*value.Count(view.Sizes)); err != nil {
			return err
		}
		for element := range value.Offsets(view) {
			for at := element; at < element+int64(lanes*scalar.Size()); at += int64(scalar.Size()) {
				n := printedNumber{promised(at), scalar, value.Load(view.Buffer.Data[at:], scalar.Size())}
				if !exact {
					n.Certainty = machine.Unbounded
				}
				t.numbers = append(t.numbers, n)
			}
		}
	}
	return nil
}

// Write takes the text of the current op. Of numbers and vectors only the punctuation is kept, and of arrays nothing.
func (t *Transcript) Write(p []byte) (int, error) {
	switch {
	case len(t.shows) == 0:
		t.text = append(t.text, p...)
	case t.shows[0].View == nil:
		t.text = append(t.text, slices.DeleteFunc(slices.Clone(p), func(c byte) bool { return !bytes.ContainsRune([]byte("(), \n"), rune(c)) })...)
	}
	return len(p), nil
}

// BeginShapes is Begin for an op that looks at no element.
func (t *Transcript) BeginShapes(site *machine.Site, values []value.Value) {
	t.marks, t.shows = append(t.marks, printMark{site, len(t.numbers), len(t.text)}), values
	for _, v := range values {
		if v.View != nil {
			t.text = append(t.text, "an array of "+value.FormatShape(v.View.Sizes)+"\n"...)
		}
	}
}

// IsEmpty reports whether nothing was printed.
func (t *Transcript) IsEmpty() bool { return len(t.numbers)+len(t.text) == 0 }

// siteOf returns the last op whose mark is not after a place.
func (t *Transcript) siteOf(isAfter func(printMark) bool) *machine.Site {
	if i := sort.Search(len(t.marks), func(i int) bool { return isAfter(t.marks[i]) }); i > 0 {
		return t.marks[i-1].site
	}
	return nil
}

// Refines holds what a later form has printed to the original's. The differences' places are phrases.
func (t *Transcript) Refines(original *Transcript, a Allowance) Refinement {
	r := Refinement{Buffer: &Buffer{Arg: -1, Name: "what is printed", Elements: int64(len(original.numbers))}}
	differs := func(where, want, got string, tolerance float64, isAfter func(printMark) bool) {
		if r.Mismatches++; r.Mismatches == 1 {
			r.Stores = [2]*machine.Site{original.siteOf(isAfter), t.siteOf(isAfter)}
		}
		if len(r.Differences) < MaxDifferences {
			r.Differences = append(r.Differences, Described{Where: where, Want: want, Got: got, Tolerance: tolerance})
		}
	}
	zero := true
	for i, want := range original.numbers[:min(len(original.numbers), len(t.numbers))] {
		got := t.numbers[i]
		zero = zero && want.bits == 0
		switch tolerance, certainty, met := want.admits(got, a); {
		case met:
		case certainty != machine.Certain:
			r.undecided(certainty, 1)
		default:
			differs("number "+strconv.Itoa(i+1), want.String(), got.String(), tolerance, func(m printMark) bool { return m.number > i })
		}
	}
	at := 0
	for at < min(len(original.text), len(t.text)) && original.text[at] == t.text[at] {
		at++
	}
	switch common := min(len(original.numbers), len(t.numbers)); {
	case len(original.numbers) == len(t.numbers) && bytes.Equal(original.text, t.text):
	case a.Varies:
		r.Elements = max(r.Elements, 1)
		r.Undecided = map[machine.Certainty]int64{machine.NearBranch: r.Elements}
	case len(original.numbers) != len(t.numbers):
		differs("in all", strconv.Itoa(len(original.numbers))+" numbers", strconv.Itoa(len(t.numbers)), 0, func(m printMark) bool { return m.number > common })
	default:
		differs("the text", lineAround(original.text, at), lineAround(t.text, at), 0, func(m printMark) bool { return m.text > at })
	}
	r.judge(r.Elements, zero)
	return r
}

func lineAround(text []byte, at int) string {
	const longest = 80
	line, _, _ := bytes.Cut(text[max(bytes.LastIndexByte(text[:at], '\n')+1, at-longest/2):], []byte("\n"))
	return strconv.Quote(string(line[:min(len(line), longest)]))
}

func (n printedNumber) String() string {
	if n.Undefined {
		return "memory that was never written"
	}
	return n.scalar.Format(n.bits)
}

// admits reports whether a later form may print a number in n's place. A lowering may widen it first.
func (n printedNumber) admits(got printedNumber, a Allowance) (tolerance float64, certainty machine.Certainty, met bool) {
	tolerance, certainty = n.Tolerance, a.certainty(n.Promise)
	switch {
	case n.Undefined || got.Undefined || n.scalar.IsFloat() != got.scalar.IsFloat():
		return 0, certainty, n.Undefined
	case !n.scalar.IsFloat():
		return 0, certainty, n.scalar.Number(n.bits) == got.scalar.Number(got.bits) && n.scalar.Normalize(n.bits) == n.scalar.Normalize(got.bits)
	}
	x, y := n.scalar.Number(n.bits), got.scalar.Number(got.bits)
	if a.Given != nil {
		tolerance = a.Given.Abs + float64(a.Given.Rel*math.Abs(x))
	}
	want, have := math.Float64bits(x), math.Float64bits(y)
	distance, same := Distance(value.F64, want, have)
	switch {
	case same || a.Given != nil && distance == 0:
		return tolerance, certainty, true
	case tolerance == 0 || !within(n.scalar, n.scalar.FromNumber(y), n.bits, distance, tolerance):
		return tolerance, certainty, false
	}
	// A bound that would pass a zero in the number's place vouches for nothing.
	return tolerance, machine.Unbounded, a.Given != nil || tolerance < math.Abs(x) || x == 0 && y == 0
}
