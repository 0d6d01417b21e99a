package machine

import "github.com/vkrun/vkrun/internal/value"

// To compare with values computed in a wider type, such as NumPy's float64, each op also adds its own rounding to the
// bound. A constant or a scalar argument counts as rounded by half an ulp, unless it is a decimal as short as 2 or
// 0.125. What is loaded from memory counts as exact.

// carried is what a buffer keeps from one launch or host op to the next, as its
// value.Buffer.Shadow. A launch only reads it: [Carry] enters what the launch did.
type carried struct {
	// fresh counts the bytes that were never written, or only with copies of such. While there
	// are any, defined has the others, and from says where they come from.
	fresh   int64
	defined byteSet
	from    origin
	// poison has, by their first byte, the fresh scalars of a host function's stack that hold poison.
	poison map[int64]taint

	// bounds is nil unless error bounds are accumulated for the buffer.
	bounds *carriedBounds

	// pending has the accesses of async ops that the host may not have waited for.
	pending []pendingAccess
	// watched asks launches for their footprint, and footprint is that of the latest.
	watched   bool
	footprint footprint
}

// footprint is the bytes that were touched, by AccessKind.
type footprint [atomicUpdate + 1]byteSet

// carriedBy returns a buffer's state, or nil if it has none.
func carriedBy(b *value.Buffer) *carried {
	c, _ := b.Shadow.(*carried)
	return c
}

// needCarried returns a buffer's state, to be changed.
func needCarried(b *value.Buffer) *carried {
	if b.Shadow == nil {
		b.Shadow = &carried{}
	}
	return carriedBy(b)
}

func makeFresh(b *value.Buffer, from origin, reserve Reserver) {
	size := int64(len(b.Data))
	b.Shadow = &carried{fresh: size, defined: newByteSet(reserve, 0, size), from: from}
}

// Undefine makes a buffer from outside as fresh as one that was allocated at a site.
func Undefine(b *value.Buffer, at *Site, reserve Reserver) error {
	return catch(func() { makeFresh(b, Allocation{Site: at, Name: b.Name}.origin(true), reserve) })
}

// isBlank reports whether the state says no more than having none would.
func (c *carried) isBlank() bool { return c.fresh == 0 && c.bounds == nil && len(c.pending) == 0 }

// isFresh reports whether all the bytes of a scalar are fresh.
func (c *carried) isFresh(at, size int64) bool { return c.fresh > 0 && !c.defined.hasAny(at, size) }

// define notes that n bytes were written.
func (c *carried) define(at, n int64) {
	if c.fresh == 0 {
		return
	}
	if c.fresh -= c.defined.add(at, n); c.fresh == 0 {
		c.defined = byteSet{}
	}
}

// undefine notes that n bytes, of a buffer of a size, were written with copies of fresh ones.
func (c *carried) undefine(reserve Reserver, size, at, n int64, from origin) {
	if c.fresh == 0 {
		c.defined = newByteSet(reserve, 0, size)
		c.defined.add(0, size)
	}
	c.fresh, c.from = c.fresh+c.defined.remove(at, n), from
}

// Carry enters in the state of a view's buffer what a launch did with it. The outcome may be that of a
// copy of the buffer. If it is nil, or of a sample, all of a view that may be written counts as defined.
func Carry(view *value.View, mayWrite bool, outcome *Outcome) {
	var t *tracker
	if outcome != nil {
		t = outcome.memory.tracker
	}
	if t == nil && view.Buffer.Shadow == nil {
		return
	}
	c, size := needCarried(view.Buffer), int64(len(view.Buffer.Data))
	if t != nil && c.watched {
		c.footprint = t.footprint
	}
	if !mayWrite {
		return
	}
	// The set changes hands once, though several views may share the buffer.
	if t != nil && t.defined.words != nil {
		if c.fresh, c.defined, t.defined = size-t.defined.count(), t.defined, (byteSet{}); c.fresh == 0 {
			c.defined = byteSet{}
		}
		if copied := taint(t.copied.Load()); copied != 0 {
			c.from = t.origins[copied.origin()]
		}
	}
	// A device that branches otherwise may write what the reference did not.
	if t == nil || outcome.sampled() || outcome.memory.taint.Load() != 0 {
		low, high := extentOf(view)
		c.define(low, high-low)
	}
}

// extentOf returns the bytes of its buffer between a view's ends.
func extentOf(view *value.View) (low, high int64) {
	low, high = value.Extent(view)
	high = min(max(high, 0), int64(len(view.Buffer.Data)))
	return min(max(low, 0), high), high
}

// freshTaint returns the taint of a value that is read from fresh memory with an origin.
func (p *program) freshTaint(from origin, known map[origin]taint) taint {
	if known[from] == 0 {
		p.origins = append(p.origins, from)
		known[from] = taint(len(p.origins))
	}
	return known[from]
}
