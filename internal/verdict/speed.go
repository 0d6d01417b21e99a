package verdict

import (
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
)

// Timing is the times of one kernel in one benchmark run, in seconds.
type Timing struct {
	Median, Min float64
	// Low and High bound the median with 95% confidence.
	Low, High float64
	// Rounds are the medians of stretches of the run, which are nearly independent.
	Rounds []float64
}

// Speed is the verdict on a timing against its baseline.
type Speed string

// The verdicts on speed.
const (
	Same     Speed = "same"
	Faster   Speed = "faster"
	Slowdown       = Speed(Slower)
	// Unsure means that a slowdown past the threshold is neither shown nor ruled out.
	Unsure Speed = "unsure"
)

// Status returns what a verdict on speed makes of a run that passed its check.
func (s Speed) Status() Status {
	return map[Speed]Status{Same: Pass, Faster: Pass, Slowdown: Slower, Unsure: Inconclusive}[s]
}

const (
	// leastRounds is the fewest rounds that say anything of a run's noise.
	leastRounds = 3
	// unknownNoise is the factor by which a time from fewer may be off.
	unknownNoise = 2
	// slack is how far past the threshold the interval of a passing ratio may reach.
	// With none, a device with a few percent of noise could never pass.
	slack = 0.03
	// contended is a median, over the fastest repeat, that a quiet device does not show.
	contended = 1.25
)

// noise holds the factors by which a true median may lie below and above the measured one.
type noise struct{ below, above float64 }

func (t Timing) noiseBetween(low, high float64) noise {
	const shortest = 1e-15 // less than any clock's tick
	return noise{t.Median / max(low, shortest), high / t.Median}
}

func noiseOf(old, now Timing) (before, after noise) {
	before, after = noise{unknownNoise, unknownNoise}, noise{unknownNoise, unknownNoise}
	if len(now.Rounds) >= leastRounds {
		// A baseline cannot be sampled again, so a short one takes the whole range of this run.
		before, after = now.noiseBetween(slices.Min(now.Rounds), slices.Max(now.Rounds)), now.noiseBetween(now.Low, now.High)
	}
	if len(old.Rounds) >= leastRounds {
		before = old.noiseBetween(old.Low, old.High)
	}
	return before, after
}

// CompareSpeed judges a timing against its baseline, which it may exceed by a share
// of threshold. If it is Unsure, the reason says why and what to do.
func CompareSpeed(old, now Timing, threshold float64) (_ Speed, reason diag.Text) {
	if now.Median == 0 {
		return Unsure, diag.Textf("its time is too short for the device's clock; use a larger size")
	}
	ratio, limit := now.Median/old.Median, 1+threshold
	before, after := noiseOf(old, now)
	// Independent errors add in quadrature. An alarm takes the worst case instead,
	// since other work on the machine shifts a whole run.
	high := ratio * math.Exp(math.Hypot(math.Log(after.above), math.Log(before.below)))
	low := ratio / after.below / before.above
	// Such work also leaves some repeats nearly alone, where a slower kernel delays them all.
	disturbed := now.Median > contended*now.Min && now.Min <= contended*limit*min(old.Min, slices.Min(old.Rounds))
	switch {
	case low > limit && !disturbed:
		return Slowdown, diag.Text{}
	case ratio*limit < 1 && high < 1:
		return Faster, diag.Text{}
	case ratio <= limit && high <= limit+slack:
		return Same, diag.Text{}
	case len(now.Rounds) < leastRounds:
		return Unsure, diag.Textf("there are too few samples; raise %s", diag.Flag("--time"))
	}
	return Unsure, diag.Textf("noise puts the change anywhere from %+.1f%% to %+.1f%%; %s", 100*(low-1), 100*(high-1), againstNoise())
}

func againstNoise() diag.Text {
	return diag.Textf("raise %s or %s, or use a quieter machine", diag.Flag("--time"), diag.Flag("--threshold"))
}
