// Package cover checks the workgroups of a launch that the reference's sample has left out.
//
// A plain, bounds-checked build of the kernel runs on the device, and the sample vouches for
// it. The binary under test is then compared with it in every byte. Where the plain build has
// a fault, or the two disagree, the reference runs the workgroups concerned and settles it.
// settle.go states the rules.
package cover

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/vkrun/vkrun/internal/codegen"
	"github.com/vkrun/vkrun/internal/compile/instrument"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// Request is a launch of which the reference has run a sample, with the means to cover the rest.
type Request struct {
	Launch   *exec.Launch
	Operands []compare.Operand
	Sample   compare.Reference
	// Given is the tolerance that replaces the reference's bounds, or nil.
	Given *compare.Tolerance

	// Compile makes a plain build, which runs on Device.
	Compile func(context.Context, *exec.Launch, *instrument.Report) (codegen.Plain, error)
	Device  exec.Device
	// Reference settles workgroups, within Budget of counted processor time.
	Reference exec.Interpreter
	Budget    time.Duration
}

// Found is what covering a launch adds to a run's report.
type Found struct {
	// Findings and Warnings are the reference's, in the workgroups that it has settled.
	Findings, Warnings []*diag.Diagnostic
	// Undecided has the reasons why the launch cannot be vouched for.
	Undecided []*diag.Diagnostic
	// Compile is vkrun's time, Pipeline the driver's, and Interpreting the reference's.
	Compile, Pipeline, Interpreting time.Duration
	// DeviceFailed says that the device was lost or is still at work.
	DeviceFailed bool
}

// Tally counts the scalars of a buffer.
type Tally struct {
	// Written are those that the launch stores to.
	Written int64
	// Open ones differ from the plain build's, and the reference has not settled them.
	Open int64
	// Unjudged ones differ too, and the reference has found that they may, for the Reason.
	Unjudged int64
	Reason   machine.Certainty

	firstOpen int64 // a byte offset
}

// Rest is the covering of one launch.
type Rest struct {
	Request
	// Compared says that the binary under test has been compared with the plain build.
	Compared bool
	// Buffers has, for each operand, what is to be added to its comparison with the sample.
	Buffers []*compare.Buffer
	// Tallies has one for each written buffer, if Compared.
	Tallies map[*value.Buffer]*Tally

	found   Found
	outputs []*output
	layout  instrument.Report
	// marks is the length of a report, and stored the plain build's.
	marks  int64
	stored marks
	// scratch has a copy of each written buffer, once the reference has to run more workgroups.
	scratch map[*value.Buffer]*value.Buffer
	// abandoned says that the plain build's results are of no use.
	abandoned bool
	// spent is the counted time of the reference's further runs.
	spent time.Duration
	// digest is that of the buffers that the launch only reads, as Keep found them.
	digest uint64
}

// Take returns what has been found since it was last called.
func (r *Rest) Take() (found Found) {
	found, r.found = r.found, found
	return found
}

// Begin runs the plain build, and has the reference look into its faults. It comes before
// the binary under test changes the buffers. The Rest is valid even with an error.
func Begin(ctx context.Context, request Request) (*Rest, error) {
	r := &Rest{Request: request}
	return r, r.orUndecided(ctx, r.begin(ctx))
}

func (r *Rest) begin(ctx context.Context) error {
	if err := r.layOut(); err != nil {
		return err
	}
	if err := r.keepInputs(); err != nil {
		return err
	}
	var err error
	if r.stored, err = r.newMarks(); err != nil {
		return err
	}
	// The two binaries mostly agree, and digests show that without a further copy of the buffers.
	err = r.runPlain(ctx, *r.Launch, r.stored, false)
	for _, o := range r.outputs {
		o.digests = digestPages(o.host.Data)
		o.before.restore(o.host.Data)
	}
	if err != nil {
		return err
	}
	return r.settleFaults(ctx)
}

// Compare holds what the binary under test has left in the launch's buffers against the plain build.
// If the sample has shown it wrong already, Compare only looks for a data race that would explain that.
func (r *Rest) Compare(ctx context.Context, knownWrong bool) error {
	if r.abandoned {
		return nil
	}
	err := r.orUndecided(ctx, r.compare(ctx, knownWrong))
	r.scratch = nil
	return err
}

func (r *Rest) compare(ctx context.Context, knownWrong bool) error {
	watch, tallies := &watchlist{rest: r}, map[*value.Buffer]*Tally{}
	for _, o := range r.Operands {
		r.Buffers = append(r.Buffers, o.Uncompared())
	}
	differs := !knownWrong && slices.ContainsFunc(r.outputs, func(o *output) bool { return !slices.Equal(o.digests, digestPages(o.host.Data)) })
	if differs {
		clear(r.stored.data)
		if err := r.rerunPlain(ctx, r.stored, false); err != nil {
			return err
		}
	}
	for _, o := range r.outputs {
		if tallies[o.host] = (&Tally{Written: r.surveyStores(o, watch)}); !differs {
			continue
		}
		if err := r.findDisagreements(o, watch); err != nil {
			return err
		}
	}
	rerun, err := watch.settle(ctx)
	if err != nil || knownWrong {
		return err
	}
	if r.Compared, r.Tallies = true, tallies; rerun.Result != nil {
		for i, b := range rerun.Compare(r.Operands, r.Given) {
			r.Buffers[i].Join(b)
		}
	}
	for _, o := range r.outputs {
		t := tallies[o.host]
		if watch.tally(o, rerun, t); t.Open > 0 {
			v := o.viewAt(t.firstOpen)
			r.undecided(v.Name, "outside the reference's sample, %s differs from a plain build of the kernel at %s, and the reference could not settle %s",
				v.Name, compare.Place(v.View, t.firstOpen), andOthers(t.Open))
		}
	}
	return nil
}

func andOthers(n int64) string {
	if n == 1 {
		return "that"
	}
	return fmt.Sprintf("that and %d other places", n-1)
}

// orUndecided makes an error the reason why the launch is undecided, unless the run cannot go on.
func (r *Rest) orUndecided(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil || r.found.DeviceFailed {
		return err
	}
	r.abandoned, r.scratch = true, nil
	r.undecided("", "the reference ran %d of %d workgroups, and a plain build of the kernel cannot cover the rest: %s", r.Sample.Checked, r.Sample.Workgroups, reason(err))
	return nil
}

func (r *Rest) undecided(subject, format string, args ...any) {
	d := diag.Errorf(r.Launch.Pos(), diag.Inconclusive, format, args...).Hint("%srun a smaller size",
		diag.Optional("have the reference run every workgroup with %s, or ", diag.Flag("--check", "full")))
	d.Subject = subject
	r.found.Undecided = append(r.found.Undecided, d)
}

// reason returns an error's message without its place.
func reason(err error) diag.Text { return diag.From(err, diag.Device).Text() }
