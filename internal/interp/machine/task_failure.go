package machine

import "github.com/vkrun/vkrun/internal/diag"

// A failed assertion in a task's own body ends the task and leaves its token in the error state.
// That spreads to the tasks that await the token, and is a fault where other code does.

// taskFailure is the panic that ends a task's body.
type taskFailure struct{ cause *diag.Diagnostic }

// TaskBody emits the code of the innermost coroutine, which returns n registers. Its steps that can
// fail it stand in no branch or loop of its own, so that there is nothing to unwind.
func (b *Builder) TaskBody(n int, build func() []Reg) []Reg {
	results := b.Temps(n)
	body := b.arm(results, build)
	b.emit(0, func(w *worker, ls lanes) {
		defer func() {
			switch stop := recover().(type) {
			case nil:
			case taskFailure:
				w.host.async.tasks[len(w.host.async.tasks)-1].failure = stop.cause
			default:
				panic(stop)
			}
		}()
		body(w, ls)
	})
	return results
}

// AssertInTask emits an assertion that stands directly in a [Builder.TaskBody].
func (b *Builder) AssertInTask(s *Statement, cond Reg) {
	b.OnHost(func(h Host) error {
		if h.Words([]Reg{cond})[0] != 0 {
			return nil
		}
		cause := diag.Errorf(h.site.Pos, diag.Assertion, "%s failed: %s; its task ends in the error state", h.site.Name, s.Message)
		h.w.host.warn(cause)
		panic(taskFailure{cause})
	})
}

// failureOf returns why a token is in the error state, or nil.
func (h Host) failureOf(token Reg) *diag.Diagnostic {
	n := int(h.Words([]Reg{token})[0])
	if c := h.cellOf(token); c != nil {
		n = c.link
	}
	if n == 0 {
		return nil
	}
	return h.w.host.async.op(n).failure
}

// RequireSuccess emits the check of a token that has been awaited. inTask says that it stands directly in a [Builder.TaskBody].
func (b *Builder) RequireSuccess(token Reg, inTask bool) {
	b.OnHost(func(h Host) error {
		cause := h.failureOf(token)
		switch {
		case cause == nil:
			return nil
		case inTask:
			panic(taskFailure{cause})
		}
		return diag.Errorf(h.site.Pos, diag.Assertion, "%s waits for a task that has failed", h.site.Name).Note(cause.Pos, "%s", cause.Text())
	})
}

// HasFailed returns the register that says whether a token is in the error state.
func (b *Builder) HasFailed(token Reg) Reg {
	failed := b.temp()
	b.OnHost(func(h Host) error {
		var word int64
		if h.failureOf(token) != nil {
			word = -1
		}
		h.SetWords([]Reg{failed}, []int64{word})
		return nil
	})
	return failed
}
