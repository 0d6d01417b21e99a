package verdict

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func upTo(n int) (values []float64) {
	for i := range n {
		values = append(values, float64(n-i))
	}
	return values
}

// The ranks are those of the tables for the sign test.
func TestAMediansIntervalHasTheTextbookRanks(t *testing.T) {
	for n, want := range map[int]Estimate{
		1: {1, 1, 1}, 5: {3, 1, 5}, 6: {3.5, 1, 6}, 9: {5, 2, 8}, 20: {10.5, 6, 15}, 100: {50.5, 40, 61},
	} {
		assert.Equal(t, want, Quantile(upTo(n), 0.5), n)
	}
}

func TestAQuantilesIntervalCoversIt(t *testing.T) {
	random, covered := rand.New(rand.NewPCG(1, 0)), 0
	const trials, share = 2000, 0.2
	for range trials {
		samples := make([]float64, 40)
		for i := range samples {
			samples[i] = random.ExpFloat64()
		}
		if e, want := Quantile(samples, share), -math.Log(1-share); e.Low <= want && want <= e.High {
			covered++
		}
	}
	assert.InDelta(t, 0.97, float64(covered)/trials, 0.025)
}

// A machine gives the factor by which it delays the i-th submission.
type machine func(random *rand.Rand, i int) float64

func jitter(random *rand.Rand, _ int) float64 { return math.Exp(0.05 * random.NormFloat64()) }

var machines = map[string]machine{
	"jitter":      jitter,
	"heavy tails": func(random *rand.Rand, _ int) float64 { return 1 / (1 - random.Float64()) }, // Pareto, with no mean
	"drift":       func(random *rand.Rand, i int) float64 { return (1 + float64(i)/40) * jitter(random, i) },
	"a new load":  func(random *rand.Rand, i int) float64 { return float64(1+2*min(i/91, 1)) * jitter(random, i) },
	"a period":    func(random *rand.Rand, i int) float64 { return float64(1+i%2) * jitter(random, i) },
}

func TestARatiosIntervalCoversTheTruth(t *testing.T) {
	const trials = 1000
	for name, delay := range machines {
		for _, pairs := range []int{LeastPairs, 20, 100} {
			random, covered, found := rand.New(rand.NewPCG(2, uint64(pairs))), 0, 0
			for range trials {
				var times [2][]float64
				for turn := range pairs {
					for place, who := range random.Perm(2) {
						times[who] = append(times[who], float64(1+3*who)*delay(random, 2*turn+place))
					}
				}
				ratio, ok := PairedRatio(times[0], times[1])
				require.True(t, ok)
				if ratio.Low <= 4 && 4 <= ratio.High {
					covered++
				}
				if !ratio.IsTie() && ratio.Median > 1 {
					found++
				}
			}
			assert.InDelta(t, 0.965, float64(covered)/trials, 0.03, "%s, %d pairs", name, pairs)
			if pairs == 100 {
				assert.Equal(t, trials, found, name)
			}
		}
	}
}

func TestDriftCancelsInARatio(t *testing.T) {
	var first, other []float64
	for _, slowness := range upTo(60) {
		first, other = append(first, slowness), append(other, 2*slowness)
	}
	ratio, ok := PairedRatio(first, other)
	assert.True(t, ok)
	assert.Equal(t, Ratio{2, 2, 2}, ratio)
}

func TestARatioNeedsTimes(t *testing.T) {
	for _, times := range [][]float64{nil, upTo(LeastPairs - 1), make([]float64, 50), append(upTo(10), make([]float64, 40)...)} {
		_, ok := PairedRatio(times, times)
		assert.False(t, ok)
	}
}

func steadyAt(time float64) Timing {
	return Timing{Median: time, Min: time, Low: time * 0.999, High: time * 1.001, Rounds: slices.Repeat([]float64{time}, 20)}
}

func TestAClocksDriftIsAllowedFor(t *testing.T) {
	for name, c := range map[string]struct {
		ratio, drift float64
		want         Speed
	}{
		"unchanged":                          {1, 1, Same},
		"slower":                             {1.05, 1, Slowdown},
		"follows a slower clock":             {1.08, 1.08, Same},
		"ignores a slower clock":             {1, 1.08, Same},
		"follows a faster clock":             {0.93, 0.93, Same},
		"ignores a faster clock":             {1, 0.93, Same},
		"slower than a slower clock":         {1.2, 1.08, Slowdown},
		"faster either way":                  {0.5, 0.93, Faster},
		"doubled, or the clock is halved":    {2, 2, Unsure},
		"doubled on a clock twice as fast":   {1, 0.5, Unsure},
		"doubled on a clock half as fast":    {4, 2, Slowdown},
		"doubled on a somewhat faster clock": {1.6, 0.8, Slowdown},
	} {
		j := CompareDrifted(steadyAt(1), steadyAt(c.ratio), c.drift, 0.03)
		assert.Equal(t, c.want, j.Speed, name)
		assert.Equal(t, c.want == Unsure, j.Reason.String() != "", name)
	}
}

// loaded simulates a run on a software device. Waiting for a core multiplies the elapsed time by load. Sharing caches
// adds up to 40% to processor time, of which the kernel feels between half and all that the probe does.
func loaded(random *rand.Rand, cost, load float64) Work {
	shared := 1 + 0.4*random.Float64()*min(load-1, 1)
	measure := func(cost float64) Estimate {
		samples := make([]float64, 25)
		for i := range samples {
			samples[i] = cost * (1 + 0.01*load*random.ExpFloat64())
			if load > 1 && random.IntN(4) == 0 {
				samples[i] /= 1 - random.Float64()
			}
		}
		return Quantile(samples, 0.2)
	}
	return Work{
		Kernel: measure(cost * math.Pow(shared, 0.5+random.Float64()/2)), Probe: measure(shared), Turns: 25,
		Elapsed: steadyAt(cost * load), ProbeElapsed: math.Pow(load, random.Float64()), Busy: load > 1,
	}
}

func TestTheGateHoldsWhateverTheLoad(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	for _, before := range []float64{1, 2, 8} {
		for _, after := range []float64{1, 2, 8} {
			for range 300 {
				old := loaded(random, 1, before)
				for cost, want := range []Speed{Faster, Same, Slowdown} {
					j := CompareWork(old, loaded(random, math.Pow(2, float64(cost-1)), after), 0.03)
					require.Equal(t, want, j.Speed, "load %v, then %v: %+v", before, after, j)
				}
			}
		}
	}
}

func TestProcessorTimeIsJudgedAsFinelyAsItsNoiseAllows(t *testing.T) {
	work := func(cost, noise float64, edits ...func(*Work)) Work {
		w := Work{Kernel: Estimate{cost, cost / noise, cost * noise}, Probe: Estimate{1, 1, 1}, Turns: 25, Elapsed: steadyAt(cost), ProbeElapsed: 1}
		for _, edit := range edits {
			edit(&w)
		}
		return w
	}
	busy := func(w *Work) { w.Busy = true }
	waits := func(w *Work) { w.Elapsed = steadyAt(2) }
	lost := func(w *Work) { w.Kernel = Estimate{0.1, -5, 5} }
	throttled := func(w *Work) { w.Probe, w.ProbeElapsed = Estimate{2, 2, 2}, 2 }
	for name, c := range map[string]struct {
		old, now Work
		want     Speed
	}{
		"20% on a quiet machine":          {work(1, 1.005), work(1.2, 1.005), Slowdown},
		"15% on a busy one":               {work(1, 1.02), work(1.15, 1.02, busy), Same},
		"at the edge of the noise":        {work(1, 1.05), work(1.3, 1.05, busy), Unsure},
		"45% in much noise":               {work(1, 1.2, busy), work(1.45, 1.2, busy), Slowdown},
		"equal in hopeless noise":         {work(1, 2, busy), work(1, 2, busy), Unsure},
		"a machine half as fast":          {work(1, 1.01), work(2, 1.01, throttled), Same},
		"doubled on one twice as fast":    {work(2, 1.01, throttled), work(2, 1.01), Slowdown},
		"the same work on half the cores": {work(1, 1.01), work(1, 1.01, waits), Slowdown},
		"waiting for a core":              {work(1, 1.01), work(1, 1.01, waits, busy), Same},
		"lost in the set-up, quiet":       {work(1, 1, lost), work(1, 1, lost), Same},
		"lost in the set-up, busy":        {work(2, 1, lost, busy), work(2, 1, lost), Unsure},
		"lost in the set-up, and gross":   {work(1, 1, lost, busy), work(100, 1, busy), Slowdown},
		"one turn each, 100 times slower": {work(1, 1, busy), work(100, 1, busy, func(w *Work) { w.Turns = 1 }), Slowdown},
	} {
		j := CompareWork(c.old, c.now, 0.03)
		assert.Equal(t, c.want, j.Speed, name)
		assert.Equal(t, c.want == Unsure, j.Reason.String() != "", name)
		assert.LessOrEqual(t, j.Margin, 0.4, name)
	}
	assert.Equal(t, Slowdown, CompareWork(work(1, 1.1, busy), work(2, 1.1, busy), 0.5).Speed, "noise is not added to a wide threshold")
}
