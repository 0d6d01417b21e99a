// Package reduce shrinks a failing test while it fails in the same way.
//
// An edit need not keep the program's meaning, nor even make a valid one: the
// verifier drops what is malformed, and a run what is no longer the same
// failure. A mismatch thus stays free of faults, since a fault is another failure.
package reduce

import (
	"context"
	"crypto/sha256"
	"slices"
	"time"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/trial"
	"github.com/vkrun/vkrun/internal/mlir"
)

// Reducer holds the smallest test so far.
type Reducer struct {
	Best *Test
	// Result is how Best fails.
	Result trial.Result
	// Runs counts the candidates that were run.
	Runs int
	// Progress, if set, is called after each of them.
	Progress func()

	run trial.Runner
	// patience is a --timeout for candidates, some of which an edit has made endless.
	patience []string
	tried    map[[sha256.Size]byte]bool
	// tidy is set once it is known that dead code plays no part in the failure.
	tidy bool
	// traced holds the values that an invocation that goes wrong computes, by name.
	traced map[string]string
	err    error
}

// New runs a test for the first time. The caller decides whether Result is worth reducing.
func New(ctx context.Context, test *Test, run trial.Runner) (*Reducer, error) {
	start := time.Now()
	result, err := run(ctx, test.source(), test.Outside)
	r := &Reducer{Best: test, Result: result, run: run, tried: map[[sha256.Size]byte]bool{}}
	if result.Outcome != trial.Timeout {
		r.patience = []string{"--timeout", (time.Second + 3*time.Since(start)).String()}
	}
	return r, err
}

// Reduce goes on until no edit helps. If ctx ends first, it returns that error, and Best is still good.
func (r *Reducer) Reduce(ctx context.Context) error {
	for weight := -1; weight != r.Best.weight() && r.err == nil; {
		weight = r.Best.weight()
		if !r.tidy {
			r.try(ctx, func(t *Test) bool { removeDeadCode(t); return true })
			probe := r.Best.clone()
			removeDeadCode(probe)
			r.tidy = probe.weight() == r.Best.weight()
		}
		r.deleteInChunks(ctx)
		r.sweep(ctx, hoistRegion, inlineCall, takeBranch, dropResult, dropWhileValue, dropBlockArgument)
		r.simplifyFlags(ctx)
		r.trace(ctx)
		r.sweep(ctx, r.useTraced, useOperand, useConstant, useEarlierValue, zeroOperand)
	}
	return r.err
}

// try keeps the edit if it gives a smaller test that fails the same.
func (r *Reducer) try(ctx context.Context, edit func(*Test) bool) bool {
	if r.err != nil {
		return false
	}
	candidate := r.Best.clone()
	if !edit(candidate) {
		return false
	}
	if candidate.Module.Finish(); mlir.Verify(candidate.Module) != nil {
		return false
	}
	if r.tidy {
		removeDeadCode(candidate)
	}
	if candidate.weight() >= r.Best.weight() {
		return false
	}
	src := candidate.source()
	key := sha256.Sum256([]byte(src.Text))
	if r.tried[key] {
		return false
	}
	r.tried[key] = true
	var result trial.Result
	result, r.err = r.run(ctx, src, slices.Concat(candidate.Outside, r.patience))
	same := r.err == nil && result.Same(r.Result)
	if r.Runs++; same {
		r.Best, r.Result = candidate, result
	}
	if r.Progress != nil {
		r.Progress()
	}
	return same
}

// deleteInChunks deletes ops whose results nothing uses: half of them at a time, then a quarter, and so on.
func (r *Reducer) deleteInChunks(ctx context.Context) {
	for size := len(deletable(r.Best.Module)); size > 0; size = (size + 1) / 2 {
		for end := len(deletable(r.Best.Module)); end > 0; end -= size {
			r.try(ctx, func(t *Test) bool {
				ops := deletable(t.Module)
				end = min(end, len(ops))
				deleteOps(ops[max(end-size, 0):end])
				return true
			})
			if r.err != nil {
				return
			}
		}
		if size == 1 {
			return
		}
	}
}

// edit changes an op of a test in its n-th way. It reports false once there are no more.
type edit func(t *Test, op *mlir.Op, n int) bool

// sweep tries the edits on each op, last to first, so that one success removes all that fed the op.
func (r *Reducer) sweep(ctx context.Context, edits ...edit) {
	for id := r.Best.Module.NumOps - 1; id > 0 && r.err == nil; id-- {
		before := r.Best.Module.NumOps
		if slices.ContainsFunc(edits, func(e edit) bool { return r.tryAllWays(ctx, e, id) }) {
			// What went stood before the op, so the next op is that much earlier.
			id = min(id-(before-r.Best.Module.NumOps)+1, id, r.Best.Module.NumOps)
		}
	}
}

func (r *Reducer) tryAllWays(ctx context.Context, e edit, id int) bool {
	for n, more := 0, true; more && r.err == nil; n++ {
		if r.try(ctx, func(t *Test) bool { more = e(t, opByID(t.Module, id), n); return more }) {
			return true
		}
	}
	return false
}

func opByID(m *mlir.Module, id int) *mlir.Op {
	for op := range m.Op.Walk() {
		if op.ID == id {
			return op
		}
	}
	return m.Op
}

// simplifyFlags drops flags, and launches one workgroup of one invocation, where the failure stays.
func (r *Reducer) simplifyFlags(ctx context.Context) {
	for i := len(r.Best.flags) - 1; i >= 0; i-- {
		r.try(ctx, func(t *Test) bool {
			if i >= len(t.flags) {
				return false
			}
			switch name := t.flags[i][0]; name {
			case "--arg":
				return false // without it the values would be random, which is no simpler
			case "--grid", "--block":
				t.flags[i] = []string{name, "1"}
			default:
				t.flags = slices.Delete(t.flags, i, i+1)
			}
			return true
		})
	}
}
