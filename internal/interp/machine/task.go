package machine

import (
	"cmp"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/value"
)

// An async op may hold host code, which starts and waits for others. Such a task is a chain of asyncOps:
// a new link begins wherever what it is ordered against changes. Its token is the last link.

// task is an async op or a coroutine that is running.
type task struct {
	// detached is false while a coroutine still runs as a part of its caller.
	detached bool
	// resume is the link after which the caller goes on, or 0 for the host.
	resume int
	// failure says why it has ended early, if it has.
	failure *diag.Diagnostic
}

// link ends the link that is running, and starts one that follows some others.
func (w *worker) link(after ...int) {
	w.enterTouched()
	g := &w.host.async
	g.current = w.addAsyncOp(after)
}

func (w *worker) addAsyncOp(after []int) int {
	g := &w.host.async
	after = slices.DeleteFunc(slices.Clone(after), func(n int) bool { return n == 0 || g.op(n).done })
	g.ops = appended(w.reserve, "the async ops", g.ops, asyncOp{after: after})
	return len(g.ops)
}

// following returns the link that is running, and the ops of some tokens.
func (h Host) following(tokens ...Reg) []int {
	after := []int{h.w.host.async.current}
	for _, token := range tokens {
		after = append(after, h.readyAt(token))
	}
	return after
}

// Async emits an op that starts once the ops of some tokens have ended, and returns its own token.
func (b *Builder) Async(after []Reg, build func()) Reg {
	return b.Coroutine(func() {
		b.Suspend(after...)
		build()
	})
}

// Coroutine emits code that runs as a part of its caller until it suspends, and returns the token of its end.
func (b *Builder) Coroutine(build func()) Reg {
	token := b.temp()
	b.OnHost(func(h Host) error {
		g := &h.w.host.async
		g.tasks = append(g.tasks, task{})
		return nil
	})
	build()
	b.OnHost(func(h Host) error {
		g := &h.w.host.async
		ended := g.tasks[len(g.tasks)-1]
		if g.tasks = g.tasks[:len(g.tasks)-1]; !ended.detached {
			ended.resume = g.current
		}
		end := g.current
		if ended.failure != nil {
			end = h.w.addAsyncOp([]int{end})
			g.op(end).failure = ended.failure
		}
		h.SetWords([]Reg{token}, []int64{int64(end)})
		if h.w.enterTouched(); ended.resume == 0 {
			g.current = 0
		} else {
			h.w.link(ended.resume)
		}
		return nil
	})
	return token
}

// Suspend emits the innermost coroutine's wait for the ops of some tokens, during which its caller goes on.
func (b *Builder) Suspend(tokens ...Reg) {
	b.OnHost(func(h Host) error {
		g := &h.w.host.async
		if t := &g.tasks[len(g.tasks)-1]; !t.detached {
			*t = task{detached: true, resume: g.current}
		}
		h.w.link(h.following(tokens...)...)
		return nil
	})
}

// tokenGroup is a set of tokens that is ready once it has its size and all of them are.
type tokenGroup struct {
	size    int64
	members []int
	// failure is that of the first member in the error state.
	failure *diag.Diagnostic
}

// NewGroup emits the making of an empty group, and returns the register that refers to it.
func (b *Builder) NewGroup(size Reg) Reg {
	group := b.temp()
	b.OnHost(func(h Host) error {
		g := &h.w.host.async
		g.groups = appended(h.w.reserve, "the async groups", g.groups, tokenGroup{size: h.Words([]Reg{size})[0]})
		h.SetWords([]Reg{group}, []int64{int64(len(g.groups) - 1)})
		return nil
	})
	return group
}

func (h Host) group(ref Reg) *tokenGroup { return &h.w.host.async.groups[h.Words([]Reg{ref})[0]] }

// AddToGroup emits the adding of a token, and returns the register of its place in the group.
func (b *Builder) AddToGroup(group, token Reg) Reg {
	rank := b.temp()
	b.OnHost(func(h Host) error {
		g := h.group(group)
		if int64(len(g.members)) >= g.size {
			h.Fault(diag.UndefinedBehavior, "adds to a group that already has its size of %d", g.size)
		}
		h.SetWords([]Reg{rank}, []int64{int64(len(g.members))})
		// The group is not ready before this is added, so it also follows the task that adds it.
		g.members = appended(h.w.reserve, "the async groups", g.members, h.w.addAsyncOp(h.following(token)))
		g.failure = cmp.Or(g.failure, h.failureOf(token))
		if current := h.w.host.async.current; current != 0 {
			h.w.link(current)
		}
		return nil
	})
	return rank
}

// GroupToken returns a token that is ready when a group is.
func (b *Builder) GroupToken(group Reg) Reg {
	token := b.temp()
	b.OnHost(func(h Host) error {
		switch g := h.group(group); {
		case int64(len(g.members)) == g.size:
			ready := h.w.addAsyncOp(g.members)
			h.w.host.async.op(ready).failure = g.failure
			h.SetWords([]Reg{token}, []int64{int64(ready)})
		case len(h.w.host.async.tasks) > 0:
			return diag.Errorf(h.site.Pos, diag.Input, "%s waits for a group that has %d of its %d members so far, and vkrun runs each task to its end as it starts",
				h.site.Name, len(g.members), g.size).Hint("fill the group before starting the task that waits for it")
		default:
			h.Fault(diag.UndefinedBehavior, "waits for ever: the group has %d of its %d members", len(g.members), g.size)
		}
		return nil
	})
	return token
}

// touched is what one site has done to a buffer, scalar by scalar, in the link that is running.
type touched struct {
	site   *Site
	buffer *value.Buffer
	kind   AccessKind
}

// touchInTask notes a task's access to one scalar. The accesses of a link are checked together when it ends.
func (w *worker) touchInTask(s *memOp, b *value.Buffer, kind AccessKind, at int64) {
	g := &w.host.async
	if s.kind == atomicUpdate {
		kind = atomicUpdate
	}
	key := touched{s.site, b, kind}
	bytes := g.touched[key]
	if bytes == nil {
		if bytes = new(newByteSet(nil, at, at+s.size)); g.touched == nil {
			g.touched = map[touched]*byteSet{}
		}
		g.touched[key], g.inOrder = bytes, append(g.inOrder, key)
	}
	if low, high := 64*bytes.first, 64*(bytes.first+int64(len(bytes.words))); at < low || at+s.size > high {
		span := high - low
		grown := newByteSet(w.reserve, max(min(at, low-span), 0), min(max(at+s.size, high+span), max(int64(len(b.Data)), high)))
		copy(grown.words[bytes.first-grown.first:], bytes.words)
		*bytes = grown
	}
	bytes.add(at, s.size)
}

// enterTouched checks and records the scalar accesses of the link that is running.
func (w *worker) enterTouched() {
	g := &w.host.async
	for _, key := range g.inOrder {
		w.host.needsOrder(key.buffer) // which forgets what the host has waited for
		w.access(key.site, key.buffer, key.kind, key.kind.verb(), g.touched[key].trimmed())
	}
	g.touched, g.inOrder = nil, nil
}
