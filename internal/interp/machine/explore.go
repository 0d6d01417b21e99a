package machine

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/vkrun/vkrun/internal/diag"
)

// The order of atomics decides what happens-before what, and which branches are taken. A lock
// that excludes nobody looks sound if workgroups run one after another. So a launch in which that
// order mattered is run again under other schedules, for their findings alone. Any beginning of
// such a run is something that a device may do, so it can be cut off when its share of work is spent.
//
// The search gets 40 ms of counted work plus half of the launch's own, and at most a second, so of a large launch it
// sees only each schedule's beginning. After some thousands of releases that each publish something new, every acquire
// is taken to order everything. Both limits can hide a race, and neither makes one up. A small grid avoids them.

const (
	maxExplored = 16 // schedules
	// Exploring gets the least work, and a part of what the launch itself took up to the most.
	leastExploring, mostExploring = 40 * time.Millisecond, time.Second
)

// explore adds the findings of other schedules to a run's own. It leaves the buffers and their shadows as they are.
func (r *launchRun) explore(ctx context.Context, p *program, findings map[findingKey]finding) error {
	budget := min(leastExploring+time.Duration(r.work()/2), mostExploring)
	if r.options.MaxWork > 0 {
		budget = min(budget, r.options.MaxWork/2)
	}
	for _, m := range p.memories {
		defer m.setAside()()
	}
	for number, left := 1, int64(budget); number <= maxExplored && left > 0; number++ {
		other := &launchRun{launchFacts: r.launchFacts, interleaved: true, undoable: true, workLimit: int64(budget) / 5}
		other.schedule, other.exploring = r.newSchedule(number), true
		other.options.Trace, other.options.Progress = nil, nil
		err := other.execute(ctx, p)
		p.undo()
		if err != nil {
			return err
		}
		found := other.findings()
		maps.DeleteFunc(found, func(key findingKey, _ finding) bool { return findings[key].Diagnostic != nil })
		for key, f := range found {
			findings[key] = finding{f.Note(diag.Pos{}, "this shows when workgroups and subgroups run in another order than that of their ids"), f.batch}
		}
		if other.failure != nil && !errors.Is(other.failure, ErrWorkLimit) && !diag.KindOf(other.failure).IsFinding() {
			return other.failure
		}
		if r.anyForbidden(found) {
			break
		}
		// Setting up costs about a nanosecond for each word of a worker, and ten for each batch.
		left -= other.work() + int64(len(other.workers)*p.registers*p.width) + 10*r.batches
	}
	return nil
}

// worthExploring reports whether other schedules may show what a run did not.
func (r *launchRun) worthExploring(findings map[findingKey]finding) bool {
	return r.observes && r.contended.Load() && r.detectsRaces() && r.failure == nil && r.checked.Load() == r.groups && !r.anyForbidden(findings)
}

func (r *launchRun) anyForbidden(findings map[findingKey]finding) bool {
	for key, f := range findings {
		if key.kind != diag.Warning && r.forbids(f.Diagnostic) {
			return true
		}
	}
	return false
}
