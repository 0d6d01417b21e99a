package engine

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/vkrun/vkrun/internal/args"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/verdict"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// A kernel may have preconditions, so a further round is dropped if it has a finding, meets a limit of the device, or
// does more than eight times the first round's work. That is a warning, with the --arg that repeats it. Its arguments
// are then tried one by one, so that an index buffer does not keep the others tame. A dropped round never reaches the
// device with its fault.
//
// Rounds go on while all of them fit in three seconds of counted work and in half of --timeout, so a large launch has
// only one. So has a run with over 32 MiB of arguments, or with --atol or --rtol, which are meant for values of one
// size. --rounds N sets the number, and goes through the list again with the next seed if it has to, or with every
// argument named, just changes the seed. Vulkan lets a binary lose infinities, NaNs and the sign of zero unless it asks
// for them, so in further rounds another compiler's binary is not held to those.

const (
	// roundsBudget is the counted processor time of all a run's rounds, past which no more start unless --rounds asks.
	roundsBudget = 3 * time.Second
	// roundBytes is the size of the arguments past which none start either: the first round's stay in memory.
	roundBytes = 32 << 20
	// launchOverhead is what a launch is counted to cost beside its ops and its bytes.
	launchOverhead = 300 * time.Microsecond
	// aimed is the kind of round whose values lie on and around the constants that the program compares with.
	aimed = "aimed"
	// withNaN and withInfinity are those that mix such values into the floats.
	withNaN, withInfinity = "nan", "infinity"
	// extreme is the one whose integers lie at the ends of their range.
	extreme = "extreme"
)

var specialValues = map[string][]float64{withNaN: {math.NaN(), math.NaN(), 1, -2}, withInfinity: {math.Inf(1), math.Inf(-1), 0, 1}}

// The generators of the further rounds, the most telling first. For integers, whole covers what floatKinds do.
// Those of looseKinds follow if the first round had loose bounds: on them, even a long sum in a narrow type is exact.
var (
	roundKinds = []string{"whole", "wide", "negative", "large", aimed}
	floatKinds = []string{"tiny", "ties"}
	looseKinds = []string{"sparse", "ones"}
	// domainKinds are inside the domains of the root, the logarithm and the power: the first also of asin, and the second of acosh.
	domainKinds = []string{"fraction", "positive"}
)

// widenedWork is how much a run on other inputs may do, if the first did so much.
func widenedWork(first time.Duration) time.Duration { return 8*first + 20*time.Millisecond }

// round says which of a program's runs on some inputs this one is.
type round struct {
	number int
	// workLeft is what a round after the first may still do.
	workLeft time.Duration
	// confirms says that it repeats one that has suspected the device, with the variants after firstVariant.
	confirms     bool
	firstVariant int
	// blames says that it repeats one that has failed, to find who is to blame.
	blames bool
}

// shared is what the rounds of a run have in common.
type shared struct {
	// rounds and variants are the counted time that each have taken.
	rounds, variants time.Duration
	// suspected says that some round suspects the device.
	suspected bool
}

// A suspect is an operand of a launch in which the device is farther from the reference than any variant.
type suspect struct {
	launch     *Launch
	operand    int
	accusation *compare.Buffer
	gross      bool
	digest     uint64
	// cost is that of one variant.
	cost  time.Duration
	blame verdict.Blame
}

// Round names the further round whose launches a report has, in place of the first's, because it failed.
type Round struct {
	Number int
	// Inputs are the flags that make it the first.
	Inputs spec.Spec
	Args   args.List
}

// errDropped is the error of a round whose inputs the program does not take.
var errDropped = errors.New("the round is dropped")

// furtherRounds runs the program again on other values for the arguments that no flag gives.
func (r *run) furtherRounds(ctx context.Context) error {
	first := r.report
	suspicious := []*Report{first}
	r.shared.rounds, r.shared.suspected = first.cost(), first.suspect != nil
	inside, err := r.roundsInsideDomain(ctx)
	if suspicious = append(suspicious, inside...); err != nil {
		return err
	}
	open := first.Args.Open(first.Entry)
	for pass := uint64(0); len(open) > 0 && r.wantsRound() && (pass < r.passesOver(open) || r.spec.Rounds > 0 && pass <= uint64(r.spec.Rounds)); pass++ {
		kinds := roundKinds
		if slices.ContainsFunc(open, func(arg *args.Argument) bool { return arg.Scalar().IsFloat() }) {
			kinds = slices.Concat(kinds, floatKinds)
		}
		if r.later != nil && first.Device.API == device.Reference { // a device need not keep NaN or infinity
			kinds = slices.Concat(kinds, []string{withNaN, withInfinity, extreme})
		}
		if first.loose {
			kinds = slices.Concat(kinds, looseKinds)
		}
		for _, kind := range kinds {
			inputs := spec.Spec{Args: r.flagsFor(kind, open), Seed: spec.Some(r.spec.Seed.Value + pass)}
			reports, err := r.widen(ctx, inputs)
			if suspicious = append(suspicious, reports...); err != nil {
				return err
			}
		}
	}
	for pass := uint64(1); len(open) == 0 && first.Args.AnyRandom() && pass < uint64(r.spec.Rounds) && r.wantsRound(); pass++ {
		report, err := r.runRound(ctx, spec.Spec{Seed: spec.Some(r.spec.Seed.Value + pass)}, round{number: first.Rounds + 1})
		if errors.Is(err, errDropped) {
			first.warn(report.Warnings...)
			continue
		}
		if r.adopt(report); err != nil {
			return err
		}
		suspicious = append(suspicious, report)
	}
	if r.loaded.IsShader() && len(inside) > 0 && !first.metDomain && !first.mismatched() {
		first.undecided(&Launch{}, "", diag.Errorf(first.Entry.Pos, diag.Inconclusive, "a function is given a value outside its domain in every round, as the warning shows").
			Hint("mend the call%s", diag.Optional(", or give inputs that it takes with %s", diag.Flag("--arg"))))
	}
	for _, report := range suspicious {
		if report.suspect != nil && !first.mismatched() {
			return r.confirm(ctx, report)
		}
	}
	return nil
}

// passesOver returns how often to go through the kinds of round. One value of a kind tells little, so two forms that take few get more.
func (r *run) passesOver(open args.List) uint64 {
	const enough, most = 32, 16
	if r.request.Later == nil {
		return 1
	}
	var scalars int64
	for _, arg := range open {
		view := value.ViewOf(arg.Value)
		scalars += value.Count(view.Sizes) * int64(view.Elem.Size()/view.Elem.Scalar().Size())
	}
	return uint64(min(max(enough/max(scalars, 1), 1), most))
}

// roundsInsideDomain follows a first round that gave a function a value outside its domain, and so left results
// without a bound. It tries values that most functions take until a round is inside. These rounds have no budget: a pass needs them.
func (r *run) roundsInsideDomain(ctx context.Context) (reports []*Report, err error) {
	first := r.report
	for _, kind := range domainKinds {
		if !first.outsideDomain || first.mismatched() || r.spec.Rounds > 0 && first.Rounds >= r.spec.Rounds {
			break
		}
		inputs := spec.Spec{Seed: spec.Some(r.spec.Seed.Value)}
		for _, arg := range first.Args.Generated(first.Entry) {
			if arg.Scalar().IsFloat() {
				inputs.Args = append(inputs.Args, arg.Flag(kind))
			}
		}
		if len(inputs.Args) == 0 {
			break
		}
		report, err := r.runRound(ctx, inputs, round{number: first.Rounds + 1})
		if errors.Is(err, errDropped) {
			first.warn(report.Warnings...)
			continue
		}
		r.adopt(report)
		if reports = append(reports, report); err != nil || !report.outsideDomain {
			first.metDomain = true
			return reports, err
		}
	}
	return reports, nil
}

// cost returns the counted time of a round.
func (r *Report) cost() time.Duration {
	const perByte = 2
	return r.Total.Work + time.Duration(r.Total.Launches)*launchOverhead + time.Duration(perByte*r.Args.Bytes())
}

// wantsRound reports whether to start another.
func (r *run) wantsRound() bool {
	first := r.report
	wanted := first.Rounds < r.spec.Rounds
	if r.spec.Rounds == 0 { // a tolerance that is given is meant for values of the first round's size
		wanted = r.tolerance() == nil && first.Args.Bytes() <= roundBytes && r.shared.rounds+first.cost() <= roundsBudget
	}
	if !wanted || first.mismatched() || first.Total.Checked == 0 && r.later == nil {
		return false
	}
	if r.clock.isLate() { // the one reason that hangs on the machine's load
		first.note(diag.Errorf(diag.Pos{}, diag.Warning, "half of %s has passed, so no round follows round %d", diag.Flag("--timeout"), first.Rounds).Hint("raise %s",
			diag.Flag("--timeout")))
		return false
	}
	return true
}

func (r *run) flagsFor(kind string, open args.List) (flags []spec.Assignment) {
	var thresholds []entry.Thresholds
	if kind == aimed {
		if thresholds = append(thresholds, r.report.Entry.Thresholds(r.report.executed)); r.later != nil {
			thresholds = append(thresholds, r.later.written.Entry.Thresholds(nil))
		}
	}
	for _, arg := range open {
		var choices []string
		switch scalar := arg.Scalar(); {
		case kind == aimed:
			for _, t := range thresholds {
				choices = append(choices, t.Aim(scalar))
			}
		case kind == extreme:
			if scalar.IsInt() && scalar.Bits > 1 && scalar.Bits <= 64 {
				sign := uint64(1) << (scalar.Bits - 1)
				choices = []string{scalar.Format(sign), scalar.Format(sign - 1), scalar.Format(sign | (sign - 1)), "0"}
			}
		case specialValues[kind] == nil:
			choices = []string{kind}
		case scalar.IsFloat() && !arg.IsComplex(): // lowerings of complex arithmetic differ on them, as C allows
			for _, x := range specialValues[kind] {
				choices = append(choices, scalar.Format(scalar.FromNumber(x)))
			}
		}
		if choices = slices.DeleteFunc(choices, func(text string) bool { return text == "" }); len(choices) > 0 {
			flags = append(flags, arg.Flag(strings.Join(choices, "|")))
		}
	}
	return flags
}

// widen runs a round, and returns the reports of those that counted. If the program does not take
// all its values at once, it tries each argument's alone, and then those that it takes together.
func (r *run) widen(ctx context.Context, inputs spec.Spec) (reports []*Report, err error) {
	var refusals []*diag.Diagnostic
	attempt := func(flags ...spec.Assignment) (taken bool) {
		if len(flags) == 0 || err != nil || !r.wantsRound() {
			return false
		}
		report, failure := r.runRound(ctx, spec.Spec{Args: flags, Seed: inputs.Seed}, round{number: r.report.Rounds + 1})
		if errors.Is(failure, errDropped) {
			if refusals = append(refusals, report.Warnings...); len(flags) == 1 {
				if pinned := r.report.Args.Pinned(flags[0].Arg); !slices.Contains(r.report.Dropped, pinned) {
					r.report.Dropped = append(r.report.Dropped, pinned)
				}
			}
			return false
		}
		r.adopt(report)
		reports, err = append(reports, report), failure
		return true
	}
	if !attempt(inputs.Args...) && len(inputs.Args) > 1 {
		together := refusals
		refusals = nil
		taken := slices.DeleteFunc(slices.Clone(inputs.Args), func(flag spec.Assignment) bool { return !attempt(flag) })
		if len(taken) > 1 && len(taken) < len(inputs.Args) {
			attempt(taken...)
		}
		refusals = append(refusals, together...) // the fewest flags that reach a fault come first
	}
	r.report.warn(refusals...)
	return reports, err
}

// runRound runs the program with more flags for its inputs, and prints nothing.
// With errDropped, the report's warnings say why.
func (r *run) runRound(ctx context.Context, inputs spec.Spec, which round) (*Report, error) {
	first, flags := r.report, *r.spec
	flags.Expects, flags.Trace, flags.Timing = nil, spec.Optional[spec.Dims]{}, spec.Optional[bool]{}
	next := *r
	next.spec, next.round, next.memory, next.stdout = &flags, which, exec.Memory{}, &limitedWriter{to: io.Discard}
	next.request.Stderr, next.request.Progress = nil, nil
	next.round.workLeft = widenedWork(first.cost())
	report := &Report{Program: first.Program, Device: first.Device, Entry: first.Entry}
	next.report = report

	list, err := first.Args.Again(ctx, first.Entry, inputs)
	if err == nil {
		report.Args = list
		if next.written.Args, err = list.Build(ctx, nil); err == nil {
			err = next.execute(ctx)
		}
	}
	if inputs.Seed.Value == r.spec.Seed.Value {
		inputs.Seed = spec.Optional[uint64]{}
	}
	report.Round = &Round{which.number, inputs, list}
	r.shared.rounds += max(report.cost(), widenedWork(first.cost())-next.round.workLeft)
	r.shared.suspected = r.shared.suspected || report.suspect != nil
	first.Total.addTimes(report.Total)
	switch first.DeviceFailed = report.DeviceFailed; {
	case err == nil || report.mismatched() && errors.Is(err, errFault):
		return report, nil
	case ctx.Err() != nil || report.DeviceFailed || diag.KindOf(err) == diag.Internal:
		return report, diag.From(err, diag.Device).Note(diag.Pos{}, "this was in round %d, on the inputs of %s", which.number, inputs.Setting())
	case report.mismatched():
		return report, nil // what came of it afterwards is no reason to drop it
	}
	report.Warnings = whyDropped(report, err)
	return report, errDropped
}

// whyDropped returns the warnings for a round that has ended with an error.
func whyDropped(report *Report, err error) []*diag.Diagnostic {
	reasons := report.Findings
	switch d := diag.From(err, diag.Input); {
	case errors.Is(err, errFault):
	case d.Kind.IsFinding():
		reasons = append(reasons, d)
	case errors.Is(err, machine.ErrWorkLimit) || errors.Is(err, context.DeadlineExceeded):
		reasons = append(reasons, diag.Errorf(report.Entry.Pos, diag.Warning, "%s runs far longer than on the first inputs", report.Entry))
	default:
		reasons = append(reasons, diag.Errorf(report.Entry.Pos, diag.Warning, "%s", d.Text()))
	}
	for _, d := range reasons {
		d.Reword("with %s, %s; that round is dropped", report.Round.Inputs.Setting(), d.Text()).Hints = nil
	}
	return reasons
}

// adopt enters what a further round has found.
func (r *run) adopt(further *Report) {
	first := r.report
	first.Rounds++
	// Where rounding decides whether a value is inside, or all is zero, nothing has been judged.
	first.metDomain = first.metDomain || !further.outsideDomain && !slices.ContainsFunc(further.outputs, func(o *output) bool { return !o.nonzero || o.share() < 0.5 })
	first.warn(further.Warnings...)
	first.cover(further.executed)
	first.improve(further)
	first.Undecided = append(first.Undecided, further.Undecided...)
	if further.mismatched() {
		first.show(further)
	}
}

// show puts the launches of a round that has failed in the place of the first's.
func (r *Report) show(failed *Report) {
	times := r.Total
	r.Round, r.Launches, r.Kept, r.Total = failed.Round, failed.Launches, failed.Kept, failed.Total
	r.Findings, r.faultInBinary, r.blame, r.lacksInputs = failed.Findings, failed.faultInBinary, failed.blame, failed.lacksInputs
	if r.Diff = failed.Diff; !r.faultInBinary && (r.Diff == nil || !r.Diff.NewFault) {
		r.Findings = nil // they came of the wrong results
	}
	r.Total.Compile, r.Total.Pipeline, r.Total.Reference = times.Compile, times.Pipeline, times.Reference
}

// confirm repeats a round that suspects the device on other random values, and accuses the device if all suspect it.
func (r *run) confirm(ctx context.Context, report *Report) error {
	first, s := r.report, report.suspect
	suspicion, digests := verdict.Suspicion{Gross: s.gross}, []uint64{s.digest}
	var inputs spec.Spec
	if report.Round != nil {
		inputs = report.Round.Inputs
	}
	for i := 1; i <= verdict.Confirmations && report.Args.AnyRandom(); i++ {
		if r.shared.variants+verdict.Variants*s.cost > proofBudget || r.clock.isLate() {
			break
		}
		inputs.Seed = spec.Some(inputs.Seed.Or(r.spec.Seed.Value) + 1)
		again, err := r.runRound(ctx, inputs, round{number: first.Rounds + 1, confirms: true, firstVariant: i * (verdict.Variants + 1)})
		switch {
		case errors.Is(err, errDropped):
			continue
		case err != nil:
			return err
		case again.mismatched():
			r.adopt(again)
			return nil
		case again.suspect == nil:
			suspicion.Tried++
		case !slices.Contains(digests, again.suspect.digest): // else the random values play no part in it
			suspicion.Tried, suspicion.Repeated, digests = suspicion.Tried+1, suspicion.Repeated+1, append(digests, again.suspect.digest)
		}
	}
	switch suspicion.Status() {
	case verdict.Mismatch:
		s.launch.accuse(s.operand, s.accusation)
		report.blame = s.blame
		report.Total.Failed, report.Total.Elements.Mismatches = report.Total.Failed+1, report.Total.Elements.Mismatches+s.accusation.Mismatches
		if !slices.Contains(report.Launches, s.launch) {
			report.Launches = append(report.Launches, s.launch)
		}
		if report != first {
			first.show(report)
		}
	case verdict.Inconclusive:
		first.undecided(s.launch, s.accusation.Name, diag.Errorf(s.launch.Kernel.Pos, diag.Inconclusive,
			"%s is far from what %d other conforming runs of the reference give, but not on all inputs", s.accusation.Name, verdict.Variants).
			Hint("%sstore an earlier step too", diag.Optional("try other values of %s, or ", diag.Flag("--seed"))))
	}
	return nil
}
