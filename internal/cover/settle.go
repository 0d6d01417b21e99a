package cover

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// The reference runs the first and the last workgroup to learn their cost. It then spends three quarters of its budget
// on the corners of the grid, workgroups on its faces, and others drawn by --seed. Work is counted, not timed, so the
// sample is the same on every machine.
//
// The last quarter of the budget is for settling: the reference runs the workgroups concerned, worst first. Outside the
// sample:
//
//   - The plain build goes out of bounds or fails an assertion: settled, which gives an ordinary finding.
//   - Two workgroups store to one element: settled, which finds a data race if it is one.
//   - The two binaries differ about as much as they do in the sample: passes.
//   - They differ by more, or at all where the sample is exact: settled. A wrong value is a mismatch.
//   - The binary under test changes an element that the plain build does not store to: a mismatch. If rounding can
//     decide where the kernel stores, it is settled instead.
//
// A difference passes unsettled only if it is within twice the sample's largest bound for values of its size, and
// within 64 times the largest difference there, or 64 ULP. The reference also looks at those that pass, from four times
// that difference on, while its budget lasts. --atol and --rtol take the place of both limits.
//
// --expect is judged in the same way: an element that is farther from its expected value than the sample suggests is
// settled.
//
// Of workgroups that store to one element, the first pair in each of three buffers is settled, and a pair whose ids
// differ by a multiple of 31 is missed.
//
// The run is inconclusive if
//
//   - a difference that has to be settled remains: the budget is used up, or the reference has no bound for it and the
//     sample shows none like it;
//   - the plain build cannot be compiled or run, disagrees with the sample, or reports a fault that the reference does
//     not find;
//   - an element has to be settled for --expect, and the host program has changed the launch's inputs since.

// The urgency of a watched cell, as bits; a higher one is more urgent. A run of the plain build
// then ORs into each workgroup's mark the bits of the cells that it stores to.
const (
	// An unusual difference is worth a look, if the budget allows.
	unusual uint8 = 1 << iota
	// nearby marks a cell next to a watched one that the plain build does not store to.
	nearby
	// These differences have to be settled.
	slight
	large
	gross
	// firstShared and the bits above it each stand for one cell that several workgroups store to.
	firstShared

	mustSettle = slight | large | gross
)

const (
	// minBatches is how many the reference runs whatever they cost. A data race takes two.
	minBatches = 2
	// maxFaulty is how many of the workgroups with a fault it looks into.
	maxFaulty = 16
	// maxNearby bounds the cells that are searched for a neighbour, on each side.
	maxNearby = 1 << 10
)

// A watchlist collects the cells that the reference should look at.
type watchlist struct {
	rest    *Rest
	watched marks
	err     error
	// shared is the number of cells with several writers.
	shared int
}

func (d *watchlist) add(mark int64, level uint8) {
	if level == 0 || d.rest.layout.MarkBits == 1 && level&mustSettle == 0 {
		return
	}
	if d.watched.data == nil && d.err == nil {
		d.watched, d.err = d.rest.newMarks()
	}
	if d.err == nil {
		d.watched.add(mark, level)
	}
}

func (d *watchlist) addShared(mark int64) {
	if bit := firstShared << d.shared; bit != 0 {
		d.add(mark, bit)
		d.shared++
	}
}

// addUnowned watches a cell that only the binary under test has stored to. No workgroup is known
// to own it, so the reference gets those that store to the nearest cells on either side.
func (d *watchlist) addUnowned(o *output, mark int64) {
	d.add(mark, gross)
	for _, step := range []int64{-1, 1} {
		for i, n := mark+step, 0; i >= o.firstMark && i < o.firstMark+o.cells && n < maxNearby && d.err == nil; i, n = i+step, n+1 {
			if d.rest.stored.at(i) != 0 {
				d.add(i, nearby)
				break
			}
			if d.watched.at(i) != 0 { // it has searched on from there
				break
			}
		}
	}
}

// settle finds the workgroups that store to the watched cells, and has the reference run the worst.
func (d *watchlist) settle(ctx context.Context) (compare.Reference, error) {
	if d.err != nil || d.watched.data == nil {
		return compare.Reference{}, d.err
	}
	r := d.rest
	if err := r.rerunPlain(ctx, d.watched, true); err != nil {
		return compare.Reference{}, err
	}
	return r.settle(ctx, d.workgroups(r.affordable()))
}

// workgroups returns those that store to the most urgent cells, within a number of the reference's batches.
func (d *watchlist) workgroups(batches int) (list []int64) {
	perBatch, _ := d.rest.batches()
	taken := map[int64]bool{}
	take := func(bit uint8, most int) {
		for group := int64(0); group < d.rest.Sample.Workgroups && most > 0 && len(taken) < batches; group++ {
			if d.watched.at(group)&bit != 0 {
				list, taken[group/perBatch], most = append(list, group), true, most-1
			}
		}
	}
	all := int(d.rest.Sample.Workgroups)
	if d.watched.bits == 1 {
		take(1, all)
		return list
	}
	for i := range d.shared {
		batches += minBatches
		take(firstShared<<i, minBatches)
	}
	for _, level := range []uint8{gross, large, slight, nearby, unusual} {
		take(level, all)
	}
	return list
}

// isUrgent reports whether a cell has to be settled.
func (d *watchlist) isUrgent(mark int64) bool {
	return d.watched.data != nil && (d.watched.at(mark)&mustSettle != 0 || d.watched.bits == 1 && d.watched.at(mark) != 0)
}

// tally counts the cells of a buffer that had to be settled, and that a run of the reference has not found to be right or wrong.
func (d *watchlist) tally(o *output, rerun compare.Reference, t *Tally) {
	if d.watched.data == nil {
		return
	}
	want, outcome := rerun.Of(o.host)
	for cell := range o.cells {
		if !d.isUrgent(o.firstMark + cell) {
			continue
		}
		at, bound, certainty := cell*o.cell, 0.0, machine.Unchecked
		if outcome != nil {
			if bound, certainty = outcome.At(int(at)); certainty == machine.Unchecked {
				certainty = outcome.Unstored(int(at))
			}
		}
		isGross := d.watched.at(o.firstMark+cell)&gross != 0
		if v := o.viewAt(at); certainty == machine.Certain && isGross && bound > 0 {
			// A bound that admits such a difference means nothing.
			comparison := compare.Buffers{Elem: v.scalar, Got: o.host.Data, Want: want.Data, Bounds: outcome.At, Given: d.rest.Given}
			if comparison.At(int(at)&^(v.size-1)).Mismatches == 0 {
				certainty = machine.Unbounded
			}
		}
		switch {
		case certainty == machine.Certain:
		case certainty == machine.Unchecked, certainty == machine.Unbounded && isGross && !o.chaotic:
			if t.Open++; t.Open == 1 {
				t.firstOpen = at
			}
		default:
			t.Unjudged, t.Reason = t.Unjudged+1, certainty
		}
	}
}

// batches returns how many workgroups the reference runs together, and what they cost.
func (r *Rest) batches() (workgroups int64, cost time.Duration) {
	n := int64(max(len(r.Sample.Sample), 1))
	return max((r.Sample.Checked+n-1)/n, 1), r.Sample.Work/time.Duration(n) + 1
}

// affordable returns how many batches the budget has left.
func (r *Rest) affordable() int {
	_, cost := r.batches()
	return max(int((r.Budget-r.spent)/cost), minBatches)
}

// settle has the reference run some workgroups on the launch's inputs, in the scratch buffers.
func (r *Rest) settle(ctx context.Context, workgroups []int64) (compare.Reference, error) {
	if len(workgroups) == 0 {
		return compare.Reference{}, nil
	}
	l, err := r.onInputs()
	if err != nil {
		return compare.Reference{}, err
	}
	// These workgroups are odd in one way already, and may take much longer than the sample's.
	const overrun = 4
	in := r.Reference
	_, cost := r.batches()
	in.Budget, in.Only, in.MaxWork = 0, workgroups, overrun*max(r.Budget, 2*minBatches*cost)
	result, err := in.Run(ctx, l)
	if r.found.Interpreting += result.Interpreting; errors.Is(err, machine.ErrWorkLimit) {
		return compare.Reference{}, errors.New("the workgroups to be rechecked take the reference far longer than those of its sample")
	} else if err != nil {
		return compare.Reference{}, err
	}
	found := result.Interpreted
	r.spent += found.Work
	r.found.Findings, r.found.Warnings = append(r.found.Findings, found.Findings...), append(r.found.Warnings, found.Warnings...)
	return compare.Reference{Result: found, Buffers: r.scratch, Lax: r.Sample.Lax}, nil
}

// settleFaults has the reference name the faults that the plain build has reported.
func (r *Rest) settleFaults(ctx context.Context) error {
	var faulty []int64
	for group, most := int64(0), min(r.affordable(), maxFaulty); group < r.Sample.Workgroups && len(faulty) < most; group++ {
		if r.stored.at(group) != 0 {
			faulty = append(faulty, group)
		}
	}
	if len(faulty) == 0 {
		return nil
	}
	_, err := r.settle(ctx, faulty)
	if err == nil && len(r.found.Findings) == 0 {
		grid, id := r.Launch.Grid, int(faulty[0])
		return fmt.Errorf("it goes out of bounds or fails an assertion in workgroup (%d,%d,%d), and the reference does not", id%grid[0], id/grid[0]%grid[1], id/(grid[0]*grid[1]))
	}
	return err
}
