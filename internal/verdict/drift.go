package verdict

import (
	"math"

	"github.com/vkrun/vkrun/internal/diag"
)

// A machine's speed differs from one run to the next. The drift is what a fixed probe kernel takes
// now, over what it took for the baseline. Another kernel may follow all of that drift or none.
//
// On a GPU the probe counts clock cycles. The change is judged with the drift and without. Where the two disagree,
// the kinder verdict stands if the drift is within 10%, and else the result is unsure.
//
// On a software device, such as lavapipe, other work multiplies elapsed time, and by different amounts for different
// kernels. So the gate judges the processor time of a repeat (its 20th percentile) over that of a probe of about the
// same length, which takes turns with it. The result then has processor_time set, and the verdict is:
//
//   - same, faster: within the threshold, widened by both runs' noise, by the probe's drift, and by 5%, or 10% if
//     either run was busy. It is never widened past 30%.
//   - slower: past that by the noise and 5% more, or past 40%; and past the threshold by the noise. On a quiet machine,
//     also 40% more elapsed time.
//   - unsure: in between, or the noise is too large to tell.
//
// Also on such a device:
//
//   - With --out or --baseline, sampling goes on for up to four times --time, or a second, to get 20 turns.
//   - The cost of restoring inputs and of --cold is measured and subtracted. If it drowns the kernel's, a busy machine
//     gives unsure.
//   - A busy machine hides a loss of parallelism. A launch with fewer workgroups than both the baseline and the cores
//     is unsure there.
//   - A program's launches are judged by elapsed time, at 40%, and only on a quiet machine.
//
// The probe is left out where it would hide a slowdown: under another driver, and when vkrun compiles it to another
// binary.

const (
	// smallDrift is the most that a GPU's clock may drift for a kernel to get the benefit of the doubt.
	smallDrift = 1.1
	// maxPass bounds the ratio that noise lets pass, and gross is one that noise does not excuse, unless the threshold
	// is higher. Gross is about √2, which leaves a doubled time as much room for error as an unchanged one.
	maxPass, gross = 1.3, 1.4
	// A kernel's processor time depends on where its memory lies and on who shares the caches, in ways that no probe follows.
	// These allow for that on a quiet machine and on a busy one.
	quietDoubt, busyDoubt = 1.05, 1.1
	// BeyondNoise is a slowdown that no other work on the machine explains.
	BeyondNoise = 10
	// leastTurns is the fewest samples of processor time that say anything of its noise.
	leastTurns = 3
)

func (t Timing) over(drift float64) Timing {
	scaled := Timing{Median: t.Median / drift, Min: t.Min / drift, Low: t.Low / drift, High: t.High / drift}
	for _, round := range t.Rounds {
		scaled.Rounds = append(scaled.Rounds, round/drift)
	}
	return scaled
}

// Judgement is a verdict on speed, with the figures behind it.
type Judgement struct {
	Speed Speed
	// Reason says why it is Unsure, and what to do.
	Reason diag.Text
	// Ratio is the time over the baseline's, as it was judged.
	Ratio float64
	// ByProcessor says that the ratio is of processor time.
	ByProcessor bool
	// Margin is the share by which it could have been slower and passed.
	Margin float64
}

// CompareDrifted is CompareSpeed for a device whose clock has drifted. A result is slower only if it is so both
// as measured and with the drift taken out.
func CompareDrifted(old, now Timing, drift, threshold float64) Judgement {
	plain := Judgement{Ratio: now.Median / old.Median, Margin: threshold}
	plain.Speed, plain.Reason = CompareSpeed(old, now, threshold)
	corrected := Judgement{Ratio: plain.Ratio / drift, Margin: threshold}
	corrected.Speed, corrected.Reason = CompareSpeed(old, now.over(drift), threshold)
	kinder := plain
	if drift > 1 {
		kinder = corrected
	}
	switch {
	case plain.Speed == corrected.Speed:
		return plain
	case plain.Speed.Status() == corrected.Speed.Status():
		plain.Speed = Same
		return plain
	case max(drift, 1/drift) <= smallDrift && kinder.Speed != Slowdown:
		if kinder.Margin = (1+threshold)*max(drift, 1/drift) - 1; kinder.Speed == Faster {
			kinder.Speed = Same
		}
		return kinder
	}
	plain.Speed, plain.Reason = Unsure, diag.Textf("the change is %+.1f%%, or %+.1f%% if it follows the probe kernel's drift; save a new baseline with %s",
		100*(plain.Ratio-1), 100*(corrected.Ratio-1), diag.Flag("--out"))
	return plain
}

// Work is what a kernel cost on a device that the processor emulates. There, other work on the machine can
// multiply the time that passes, and changes the processor time little.
type Work struct {
	// Kernel and Probe are the processor times of a repeat of each, from this many Turns.
	Kernel, Probe Estimate
	Turns         int
	// Elapsed is the kernel's time by the device's clock, and ProbeElapsed the probe's median.
	Elapsed      Timing
	ProbeElapsed float64
	// Busy says that other work delayed some of the turns.
	Busy bool
}

// noise is the logarithm of the factor by which the kernel's processor time may be off.
func (w Work) noise() float64 {
	if w.Kernel.Low <= 0 {
		return math.Inf(1)
	}
	noise := math.Log(w.Kernel.High/w.Kernel.Low) / 2
	if w.Turns < leastTurns {
		return max(noise, math.Log(maxPass))
	}
	return noise
}

// WithoutProbe returns the work for a comparison in which the probes differ, so that no drift is known.
func (w Work) WithoutProbe() Work {
	w.Probe, w.ProbeElapsed = Estimate{1, 1, 1}, 1
	return w
}

// CompareWork judges processor time, with the drift taken out. The noisier the two runs are, the more
// it allows past the threshold, up to a bound.
func CompareWork(old, now Work, threshold float64) Judgement {
	busy := old.Busy || now.Busy
	if elapsed := CompareElapsed(old, now, threshold); elapsed.Speed == Slowdown && !busy {
		return elapsed // the same work, on fewer cores
	}
	noise, limit, drift := math.Exp(math.Hypot(old.noise(), now.noise())), 1+threshold, now.Probe.Value/old.Probe.Value
	if noise > gross && !busy || math.IsInf(noise, 1) {
		return compareQuiet(old, now, threshold)
	}
	doubt := noise * max(drift, 1/drift) * quietDoubt
	if busy {
		doubt *= busyDoubt / quietDoubt
	}
	pass, alarm := max(limit, min(limit*doubt, maxPass)), max(limit*noise, min(limit*doubt*noise*quietDoubt, gross))
	j := Judgement{Ratio: now.Kernel.Value / old.Kernel.Value / drift, ByProcessor: true, Margin: pass - 1}
	switch {
	case j.Ratio > alarm:
		j.Speed = Slowdown
	case j.Ratio*alarm < 1:
		j.Speed = Faster
	case j.Ratio <= pass && j.Ratio*noise <= pass*maxPass:
		j.Speed = Same
	default:
		j.Speed, j.Reason = Unsure, diag.Textf("its processor time changed by %+.1f%%, and noise may be %.0f%%; %s",
			100*(j.Ratio-1), 100*(max(pass/limit, noise)-1), againstNoise())
	}
	return j
}

// compareQuiet is for a kernel whose processor time is lost in that of restoring inputs or emptying caches.
func compareQuiet(old, now Work, threshold float64) Judgement {
	j := CompareDrifted(old.Elapsed, now.Elapsed, now.ProbeElapsed/old.ProbeElapsed, threshold)
	if (old.Busy || now.Busy) && max(j.Ratio, 1/j.Ratio) < BeyondNoise {
		j.Speed, j.Reason = Unsure, diag.Textf("the machine is busy, and its processor time cannot be told from that of preparing each repeat; use a quieter machine")
	}
	return j
}

// CompareElapsed finds only a gross slowdown in the time that passes. It means nothing if either run was busy.
func CompareElapsed(old, now Work, threshold float64) Judgement {
	ratio, limit := now.Elapsed.Median/old.Elapsed.Median, max(1+threshold, gross)
	j := Judgement{Speed: Same, Ratio: ratio, Margin: limit - 1}
	if speed, _ := CompareSpeed(old.Elapsed, now.Elapsed, limit*max(now.ProbeElapsed/old.ProbeElapsed, 1)-1); speed == Slowdown {
		j.Speed = Slowdown
	}
	return j
}
