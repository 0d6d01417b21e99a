package bench

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/vkrun/vkrun/internal/verdict"
)

// Under --compare the results take turns on the device, about 5 ms at a time and in shuffled order, so that drift and
// other load fall on all alike. Together they get --time for each, and at least six turns. All their buffers are on the
// device at once.
//
// The ratio is the median of the ratios within each turn, so it may differ from the ratio of the two medians. Its
// interval comes from 20 batches of turns, by order statistics, and assumes no distribution. Equal kernels lie outside
// it in about one run in twenty.

// turns holds the submissions of one sampler among several that take turns.
type turns struct {
	repeats [][]time.Duration
	// Each turn has the median time of a repeat, and in seconds for each repeat the host's time and the processor's.
	medians, walls, processor []float64
}

func (t *turns) add(more turns) {
	t.repeats, t.medians = append(t.repeats, more.repeats...), append(t.medians, more.medians...)
	t.walls, t.processor = append(t.walls, more.walls...), append(t.processor, more.processor...)
}

// inTurn warms the samplers up, and then gives each one submission at a time until enough, which is told the
// number of turns and the time spent, says so. Each turn has an order of its own, so that neither drift nor
// a periodic load favours any sampler.
func inTurn(ctx context.Context, samplers []*sampler, warmUp time.Duration, enough func(int, time.Duration) bool) ([]turns, error) {
	for _, s := range samplers {
		if err := s.warmUp(ctx, warmUp); err != nil {
			return nil, err
		}
	}
	all, random := make([]turns, len(samplers)), rand.New(rand.NewPCG(1, 1))
	for turn := 1; ; turn++ {
		spent, full := time.Duration(0), false
		for _, i := range random.Perm(len(samplers)) {
			s := samplers[i]
			before := s.spent
			repeats, err := s.batch(ctx)
			if err != nil {
				return nil, err
			}
			n := float64(len(repeats))
			all[i].add(turns{repeats, []float64{verdict.Median(meanOf(repeats, nil))}, []float64{(s.spent - before).Seconds() / n}, []float64{s.used.Seconds() / n}})
			spent, full = spent+s.spent, full || len(all[i].repeats)*len(repeats[0]) >= maxSamples
		}
		if full || enough(turn, spent) {
			return all, nil
		}
	}
}
