package machine

import "github.com/vkrun/vkrun/internal/diag"

// A cell is a token that a program makes and later sets by itself. Its register numbers it from -1 downwards.
type cell struct {
	// link is the op after which it is ready, once it is set.
	link  int
	isSet bool
	value []scalar
	// references counts the program's and, until it is set, the runtime's.
	references int64
}

// cellOf returns the cell that a token is, or nil. One that has been freed is a fault.
func (h Host) cellOf(token Reg) *cell {
	n := h.Words([]Reg{token})[0]
	if n >= 0 {
		return nil
	}
	c := &h.w.host.async.cells[-n-1]
	if c.references <= 0 {
		h.Fault(diag.UndefinedBehavior, "uses a token or a value whose last reference may have been dropped")
	}
	return c
}

// readyAt returns the op after which a token is ready.
func (h Host) readyAt(token Reg) int {
	switch c := h.cellOf(token); {
	case c == nil:
		return int(h.Words([]Reg{token})[0])
	case c.isSet:
		return c.link
	}
	panic(abort{diag.Errorf(h.site.Pos, diag.Input, "%s needs a token that nothing has set so far, and vkrun runs each task to its end as it starts", h.site.Name).
		Hint("look for a path with no async.runtime.set_available, or set the token before starting the task that waits for it")})
}

// NewCell emits the making of a token that is not ready, and returns its register.
func (b *Builder) NewCell() Reg {
	token := b.temp()
	b.OnHost(func(h Host) error {
		g := &h.w.host.async
		g.cells = appended(h.w.reserve, "the async tokens", g.cells, cell{references: 2})
		h.SetWords([]Reg{token}, []int64{-int64(len(g.cells))})
		return nil
	})
	return token
}

// unsetCell returns the cell that a token has to be.
func (h Host) unsetCell(token Reg) *cell {
	c := h.cellOf(token)
	if c == nil || c.isSet {
		h.Fault(diag.UndefinedBehavior, "is given a token or a value that is already set, or that its own task sets")
	}
	return c
}

// SetCell emits the step that makes a cell ready, perhaps in the error state.
func (b *Builder) SetCell(token Reg, failed bool) {
	b.OnHost(func(h Host) error {
		c, g := h.unsetCell(token), &h.w.host.async
		if c.link, c.isSet, c.references = g.current, true, c.references-1; failed {
			c.link = h.w.addAsyncOp([]int{g.current})
			g.op(c.link).failure = diag.Errorf(h.site.Pos, diag.Assertion, "%s puts it in the error state", h.site.Name)
		}
		if g.current != 0 { // what follows is not ordered by it
			h.w.link(g.current)
		}
		return nil
	})
}

// StoreCell emits the step that gives a cell its value.
func (b *Builder) StoreCell(token Reg, value []Reg) {
	b.OnHost(func(h Host) error {
		h.unsetCell(token).value = h.w.snapshot(value)
		return nil
	})
}

// ValueOf returns the registers of the value that goes with a token. If that is no cell, it is in own.
func (b *Builder) ValueOf(token Reg, own []Reg) []Reg {
	results := b.Temps(len(own))
	b.OnHost(func(h Host) error {
		c, g := h.cellOf(token), &h.w.host.async
		switch {
		case c == nil || len(own) == 0:
			h.w.restore(results, h.w.snapshot(own))
		case c.value == nil:
			h.Fault(diag.Uninitialized, "reads an async value to which nothing was stored")
		case c.link != 0 && !g.op(c.link).done && !g.precedes(&pendingAccess{op: c.link}):
			h.Fault(diag.DataRace, "reads an async value without waiting for it")
		default:
			h.w.restore(results, c.value)
		}
		return nil
	})
	return results
}

// CountReferences emits a change in a token's references. Only a cell's are counted.
func (b *Builder) CountReferences(token Reg, change int64) {
	b.OnHost(func(h Host) error {
		if c := h.cellOf(token); c != nil {
			c.references += change
		}
		return nil
	})
}
