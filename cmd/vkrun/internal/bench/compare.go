package bench

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/verdict"
)

// TimeInTurn times those that passed their checks, interleaved, for Options.Time each. It gives each result
// its time over the first's, if the first passed. For each that passed it returns a time from every turn.
func (b *Bench) TimeInTurn(ctx context.Context, all []*Checked) (times [][]float64, err error) {
	passed := slices.DeleteFunc(slices.Clone(all), func(c *Checked) bool { return !c.Run.Succeeded() })
	if len(passed) == 0 {
		return nil, nil
	}
	var timers []*timer
	limit := 4 * maxRamp
	for _, c := range passed {
		if first := passed[0]; c.Run.Program.Spec.Selector() != first.Run.Program.Spec.Selector() {
			return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s and %s differ in %s", first.Result.Name, c.Result.Name, diag.Flag("--device")).Hint("give it once, for all")
		}
		timers, limit = append(timers, b.newTimer(c.Run)), limit+c.Run.Program.Spec.TimeLimit()+4*b.options.Time
	}
	ctx, cancel := withLimit(ctx, limit)
	defer cancel()
	defer unload(timers...)
	if err := upload(ctx, timers...); err != nil {
		return nil, err
	}
	var taken []turns
	speed, err := b.atFullSpeed(ctx, timers, func() (err error) {
		var samplers []*sampler
		for _, t := range timers {
			samplers = append(samplers, t.sampler())
		}
		taken, err = inTurn(ctx, samplers, b.options.Time, func(turns int, spent time.Duration) bool {
			return turns >= verdict.LeastPairs && spent >= b.options.Time*time.Duration(len(timers))
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, t := range timers {
		result := passed[i].Result
		if err := t.describe(ctx, result, &Score{Timing: summarize(meanOf(taken[i].repeats, nil)), Speed: speed}); err != nil {
			return nil, err
		}
		times = append(times, taken[i].medians)
	}
	if passed[0] == all[0] && !b.options.Brief {
		b.report.setRatios(passed, times)
	}
	return times, nil
}

func (r *Report) setRatios(all []*Checked, times [][]float64) {
	for i, c := range all {
		ratio, ok := verdict.PairedRatio(times[0], times[i])
		if !ok {
			r.Undecided = append(r.Undecided, c.Result.Name+": the times are too short for the device's clock to give a ratio; use a larger size")
			continue
		}
		c.Result.Ratio, c.Result.Against, c.Result.Tie = &ratio, all[0].Result.Name, i > 0 && ratio.IsTie()
	}
}

// ratioText is a ratio and its interval, for a table's cell.
func (r *Result) ratioText() string {
	switch {
	case r.Ratio == nil:
		return ""
	case r.Against == r.Name:
		return "1"
	}
	return fmt.Sprintf("%s (%s to %s)", formatRatio(r.Ratio.Median), formatRatio(r.Ratio.Low), formatRatio(r.Ratio.High))
}

func formatRatio(x float64) string {
	if x < 0.1 {
		return fmt.Sprintf("%.3g", x)
	}
	return figure(x)
}

// comparison says in a sentence what the ratio shows, or is "".
func (r *Result) comparison() string {
	switch {
	case r.Ratio == nil || r.Against == r.Name:
		return ""
	case r.Tie:
		return fmt.Sprintf("no difference is shown between %s and %s: the ratio's interval, %s to %s, includes 1",
			r.Name, r.Against, formatRatio(r.Ratio.Low), formatRatio(r.Ratio.High))
	case r.Ratio.Median < 1:
		return fmt.Sprintf("%s is faster than %s: it takes %s times as long", r.Name, r.Against, formatRatio(r.Ratio.Median))
	}
	return fmt.Sprintf("%s is slower than %s: it takes %s times as long", r.Name, r.Against, formatRatio(r.Ratio.Median))
}
