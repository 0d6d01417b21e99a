package machine

import (
	"math/bits"
	"math/rand/v2"
)

// A launch that would take more than a few seconds is sampled, and the report says so. The first and the last workgroup
// stand for themselves, and an even sample that --seed picks stands for the rest. If workgroups read atomics, the
// sample is the first ones. Bytes needed are then only a rough figure. Later launches of a host program see only the
// sample's results; if the program then has a fault, the profile is inconclusive.

// runProfile runs the whole launch, or else a sample, and fills r.tally. The checker's sample favours
// the faces of the grid, where faults are. This one is even, so that its counts can be scaled up.
func (r *launchRun) runProfile(p *profilePlan) {
	r.planned, r.tally = r.groups, p.newTally()
	if r.options.Budget == 0 || r.batches <= 4 {
		r.runBatches(r.batches, func(i int64) int64 { return i })
		r.collectTallies(p, 1, 1)
		return
	}
	// The ends of the grid are often unlike the rest, so they stand only for themselves. But a workgroup
	// that reads an atomic may wait for any before it, and then only the first ones can run without the rest.
	inOrder, pilot := r.communicates && r.observes, []int64{0, r.batches - 1}
	if inOrder {
		pilot = pilot[:1]
	}
	r.runList(pilot)
	r.collectTallies(p, 1, 1)
	if r.failure != nil {
		return
	}
	for i := range r.current {
		r.current[i].Store(0) // no batch of the rest has begun
	}
	done, rest := r.checked.Load(), r.batches-int64(len(pilot))
	affordable := r.options.Budget.Nanoseconds() / (r.work()/int64(len(pilot)) + 1)
	if affordable >= rest {
		r.runBatches(rest, func(i int64) int64 { return 1 + i })
		r.collectTallies(p, 1, 1)
		return
	}
	// A power of two keeps the sample the same when the kernel changes a little.
	list := make([]int64, 1<<(bits.Len64(uint64(max(affordable/2, 2)))-1))
	random, stratum := rand.New(rand.NewPCG(r.options.Seed, 0)), rest/int64(len(list))
	r.planned = done
	for i := range list {
		if list[i] = 1 + int64(i); !inOrder {
			start := int64(i)*stratum + int64(i)*(rest%int64(len(list)))/int64(len(list))
			list[i] = 1 + start + random.Int64N(stratum)
		}
		r.planned += r.groupsIn(list[i])
	}
	r.runList(list)
	r.collectTallies(p, r.planned-done, r.groups-done)
}
