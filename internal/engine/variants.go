package engine

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/verdict"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// An element is an outlier if the device is more than 4 times as far from the reference as the farthest variant, plus 2
// ulps; a subnormal number may always be flushed. Elements that atomics may have permuted are also compared in sorted
// order, and as records of the rows of such buffers. Variants stop as soon as there is no outlier.
//
// After 63 variants:
//
//   - Some variant has as many outliers against the others: the device is like any variant.
//   - Only the schedule is open, and all variants give the same: mismatch.
//   - The device has the most outliers: the round is repeated on three more seeds, with new variants. If it has the
//     most in all four, on other values each time: mismatch. In some: inconclusive.
//   - The same, but the inputs are fixed or the launch too large to repeat: mismatch if at least 16 elements and a
//     quarter of all are outliers; otherwise they count as not judged.
//
// Why a false alarm is rarer than one in a million runs: take a conforming device to be no wilder than the variants. It
// is then no more likely than any of them to be the farthest out: 1 in 64, whatever the distribution of the errors and
// however the elements depend on each other. Four rounds on independent inputs make that 64⁻⁴, or 6 in 100 million, and
// a run confirms only one suspicion. The factor of 4 is a further margin. The two rules that need no repetition have no
// such proof. They need a choice that the device makes and all 63 variants miss, and for floats one that moves a
// quarter of the buffer.

// The budgets of a run's variants, in counted processor time.
const (
	// screenBudget is for narrowing bounds by which the device passes already.
	screenBudget = 1500 * time.Millisecond
	// proofBudget is for a run that cannot pass without more variants.
	proofBudget = 40 * time.Second
	// variantWork is the most for one variant, where some of the workgroups can stand for all.
	variantWork = 150 * time.Millisecond
	// variantOverhead is what a variant costs beside its ops and its bytes.
	variantOverhead = 100 * time.Microsecond
	// largeOutputs is the size past which a launch is not copied only to narrow its bounds.
	largeOutputs = 8 << 20
)

// An ensemble is the variants of the reference that one launch's results are compared with.
type ensemble struct {
	// surveys has one for each operand, or nil.
	surveys []*compare.Survey
	// initial has the contents that the written buffers began with. It is nil if no variant is to be run.
	initial map[*value.Buffer][]byte
	// twin is the launch on the variants' own copies.
	twin   *exec.Launch
	copies map[*value.Buffer]*value.Buffer
	sample []int64
	// cost is the counted time of one variant.
	cost time.Duration
	runs int
	// rest covers what the reference has not run, if anything.
	rest *rest
	// trial can say who is to blame for what they accuse.
	trial trial
}

// newEnsemble surveys what the reference has computed. It comes before the device changes the buffers.
func (r *run) newEnsemble(l *exec.Launch, want compare.Reference) *ensemble {
	t := &ensemble{surveys: want.Surveys(operandsOf(l), r.tolerance()), sample: want.Sample}
	var size int64
	for b := range want.Buffers {
		size += int64(len(b.Data))
	}
	loose := t.any(func(s *compare.Survey) bool { return s.IsLoose() })
	r.report.loose = r.report.loose || loose
	needed := t.any(func(s *compare.Survey) bool { return s.Unbounded() > verdict.MaxUnjudged })
	if !loose || !needed && size > largeOutputs || memlimit.Reserve("the variants' buffers", 2*size) != nil {
		return t
	}
	t.initial, t.cost = map[*value.Buffer][]byte{}, want.Work
	for b := range want.Buffers {
		t.initial[b] = bytes.Clone(b.Data)
	}
	if every := int(t.cost/variantWork) + 1; t.sample != nil && every > 1 {
		all := t.sample
		t.sample = nil
		for i := 0; i < len(all); i += every {
			t.sample = append(t.sample, all[i])
		}
		t.cost = t.cost * time.Duration(len(t.sample)) / time.Duration(len(all))
	}
	t.cost += variantOverhead + time.Duration(size)
	return t
}

func (t *ensemble) any(is func(*compare.Survey) bool) bool {
	return slices.ContainsFunc(t.surveys, func(s *compare.Survey) bool { return s != nil && is(s) })
}

// worst returns the operand with the worst Standing, and that.
func (t *ensemble) worst() (operand int, standing verdict.Standing) {
	for i, s := range t.surveys {
		if s != nil && s.IsLoose() {
			if now := s.Standing(); now > standing {
				operand, standing = i, now
			}
		}
	}
	return operand, standing
}

// hold has the surveys take the values that the launch's buffers have now.
func (t *ensemble) hold() {
	for _, s := range t.surveys {
		if s != nil {
			s.Hold()
		}
	}
}

// accuses reports whether the variants speak against the results of a twin of their launch.
func (t *ensemble) accuses(l, twin *exec.Launch) bool {
	own := map[*value.Buffer][]byte{}
	for i, o := range l.Operands {
		if b := o.View.Buffer; own[b] == nil {
			own[b], b.Data = b.Data, twin.Operands[i].View.Buffer.Data
		}
	}
	t.hold()
	_, standing := t.worst()
	for b, data := range own {
		b.Data = data
	}
	t.hold()
	return standing >= verdict.Suspect
}

// runVariants runs variants until they explain the device's results, or until they or their budget are used up.
func (r *run) runVariants(ctx context.Context, record *Launch, l *exec.Launch, t *ensemble) error {
	t.hold()
	i, standing := t.worst()
	for ; (standing == verdict.Unexplained || standing == verdict.Distant) && r.affords(t, standing); i, standing = t.worst() {
		if err := r.runVariant(ctx, l, t); errors.Is(err, machine.ErrWorkLimit) {
			break
		} else if err != nil {
			return err
		}
	}
	r.judge(record, t)
	switch standing {
	case verdict.Wrong:
		record.accuse(i, t.surveys[i].Accusation())
	case verdict.Suspect, verdict.Gross:
		if r.report.suspect == nil {
			accused := t.trial
			accused.wrong = make([]*compare.Buffer, len(t.surveys))
			accused.wrong[i] = t.surveys[i].Accusation()
			r.report.suspect = &suspect{record, i, accused.wrong[i], standing == verdict.Gross, t.surveys[i].Digest(), t.cost, ""}
			if !r.round.confirms {
				r.report.suspect.blame = accused.blame(ctx) // now, while the inputs last
			}
		}
	case verdict.Distant:
		if !r.shared.suspected { // else the variants were spared on purpose
			r.report.undecided(record, record.Buffers[i].Name, diag.Errorf(l.Pos(), diag.Inconclusive,
				"%s is far from what %d other conforming runs of the reference give, and the launch is too large for the %d that could prove it wrong",
				record.Buffers[i].Name, t.runs, verdict.Variants).Hint("run a smaller size"))
		}
	}
	return nil
}

// affords reports whether to run another variant.
func (r *run) affords(t *ensemble, standing verdict.Standing) bool {
	if t.initial == nil || r.clock.isLate() || r.shared.suspected && !r.round.confirms && standing == verdict.Distant {
		return false
	}
	spent := r.shared.variants + t.cost
	switch {
	case spent <= screenBudget:
		return true
	case standing == verdict.Distant || r.round.confirms:
		return spent+t.cost*time.Duration(verdict.Variants-1-t.runs) <= proofBudget || t.runs < 8 && spent <= proofBudget
	}
	// Past the screening budget, only a first round that would be inconclusive gets more.
	return r.round.number == 1 && spent <= proofBudget && t.any(func(s *compare.Survey) bool { return 1-s.Judge().Judged > verdict.MaxUnjudged })
}

func (r *run) runVariant(ctx context.Context, l *exec.Launch, t *ensemble) (err error) {
	if t.twin == nil {
		if t.twin, t.copies, err = l.OnCopies(); err != nil {
			return err
		}
	}
	for b, copied := range t.copies {
		copy(copied.Data, t.initial[b])
	}
	t.runs++
	r.shared.variants += t.cost
	in := exec.Interpreter{Seed: r.spec.Seed.Value, Allowed: r.allowedIn(l), Variant: r.round.firstVariant + t.runs, Only: t.sample, MaxWork: widenedWork(t.cost)}
	if t.sample == nil && t.cost > variantWork {
		in.Budget = variantWork
	}
	result, err := in.Run(ctx, t.twin)
	if r.report.Total.Reference += result.Interpreting; err != nil {
		return err
	}
	if found := result.Interpreted; t.sample == nil && found.Sample != nil {
		t.sample, t.cost = found.Sample, t.cost*time.Duration(found.Checked)/time.Duration(found.Workgroups)+variantOverhead
	}
	for _, s := range t.surveys {
		if s != nil && s.IsLoose() {
			s.Add(compare.Reference{Result: result.Interpreted, Buffers: t.copies})
		}
	}
	return nil
}

// accuse replaces the comparison of an operand by one that has found it wrong.
func (l *Launch) accuse(operand int, accusation *compare.Buffer) {
	accusation.Judgement = l.Buffers[operand].Judgement
	*l.Buffers[operand] = *accusation
}
