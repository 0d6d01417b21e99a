package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/args"
	"github.com/vkrun/vkrun/internal/codegen"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/exec/bind"
	"github.com/vkrun/vkrun/internal/foreign"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/verdict"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// MaxLaunches bounds Report.Launches. Past it, as many again that failed are kept.
const MaxLaunches = 10_000

// Report is all that a run found. Fields that the run did not reach are zero.
type Report struct {
	verdict.Run
	// Warnings are the findings that do not fail the run, and Notes the other warnings and the remarks.
	Warnings, Notes []*diag.Diagnostic
	// Undecided says why the run cannot vouch for its result.
	Undecided []Undecided

	Program *load.Program
	Device  device.Info

	// Entry is the kernel or host function that was run.
	Entry *entry.Entry
	// Args are its arguments, as the run left them, and Results what it returned in the first round.
	Args, Results args.List

	// Rounds counts the rounds of inputs that were not dropped. The launches are those of the first, or else of Round.
	Rounds int
	Round  *Round
	// Dropped has, for each argument whose values alone have made a round drop, the --arg that keeps it out of further rounds.
	Dropped  []string
	Launches []*Launch
	// Total sums over all launches, listed or not.
	Total Totals
	// Expectations has a result for each --expect.
	Expectations []*compare.Buffer

	// Diff is set if two forms of a program were compared.
	Diff *Diff
	// Functions names those that were compared in turn, for want of @main. The rest of the report is that of the one which decided it.
	Functions []string
	// Pipeline is set for --passes. The rest of the report is that of the stage which decided it.
	Pipeline *Pipeline
	// Lowering is set for --lower.
	Lowering *Lowering

	// Renewed lists the files that Request.Renew has replaced.
	Renewed []string

	// Stdout is what the program printed, if Request.Stdout was nil.
	Stdout string
	// Kept has the buffers' contents, if Request.Keep was set.
	Kept []*Kept

	executed map[diag.Pos]bool
	outputs  []*output
	// loose says that some launch had bounds that variants might narrow.
	loose bool
	// outsideDomain says that a shader has given a function a value outside its domain.
	outsideDomain bool
	// metDomain says that a further round has stayed inside.
	metDomain bool
	// sourceFaults counts the findings in the source of the current launch, allowed or not.
	sourceFaults  int
	faultInBinary bool
	// blame is that for the first launch that failed, and lacksInputs says that it could not be run again to find out.
	blame       verdict.Blame
	lacksInputs bool
	suspect     *suspect
	recording   *bind.Recording
	compiler    *foreign.Compiler
	// rests extends those that come from a sample.
	rests map[*value.Buffer]*rest
}

// IsHost reports whether a host function was run, not one kernel.
func (r *Report) IsHost() bool { return r.Entry != nil && r.Entry.Host }

// Values returns the arguments, and then the results.
func (r *Report) Values() args.List { return slices.Concat(r.Args, r.Results) }

// KeepCompiled saves the IR of --lower, and the input and the output of --compiler, if the run has failed
// and was not interrupted. It adds notes that say where, and returns them.
func (r *Report) KeepCompiled() (notes []*diag.Diagnostic) {
	if r.compiler == nil || r.Succeeded() || r.Err != nil && errors.Is(r.Err, context.Canceled) {
		return nil
	}
	var module *mlir.Op
	if i := slices.IndexFunc(r.Launches, (*Launch).Failed); i >= 0 && r.Err == nil && r.Entry.Op() != nil {
		module = r.Launches[i].Kernel.Op().Parent()
	}
	notes = slices.DeleteFunc([]*diag.Diagnostic{r.Lowering.keep(), r.compiler.Keep(module)}, func(d *diag.Diagnostic) bool { return d == nil })
	r.note(notes...)
	return notes
}

// mismatched reports whether a result is wrong, or the binary of a sound source has a fault.
func (r *Report) mismatched() bool {
	return r.Total.Failed > 0 || r.faultInBinary || compare.AnyMismatch(r.Expectations) || r.Diff.failed()
}

// add enters a launch that has ended.
func (r *Report) add(l *Launch) {
	t := &r.Total
	t.Launches++
	t.Workgroups, t.Checked, t.Covered = t.Workgroups+l.Workgroups, t.Checked+l.Checked, t.Covered+l.Covered
	t.Bytes, t.Flops, t.Device = t.Bytes+l.Bytes, t.Flops+l.Flops, t.Device+l.Time
	for _, b := range l.Buffers {
		t.Compared++
		t.Elements.Add(b.Result)
	}
	if l.Failed() {
		t.Failed++
	}
	if len(r.Launches) < MaxLaunches || l.Failed() && len(r.Launches) < 2*MaxLaunches {
		r.Launches = append(r.Launches, l)
	}
}

// Totals are sums over launches.
type Totals struct {
	Launches, Failed             int64
	Workgroups, Checked, Covered int64
	Bytes, Flops                 int64
	// Unchecked counts the workgroups outside the sample of a shader, whose results are not compared.
	Unchecked int64
	// Compared counts the buffers that were compared, and Elements what was found in them.
	Compared int64
	Elements compare.Result
	// Compile is vkrun's or upstream's time, and Pipeline the driver's. Device is on the device's clock.
	Compile, Pipeline, Reference, Device time.Duration
	// Work is the time that the reference is counted to have taken, without its variants.
	Work time.Duration
}

// addTimes adds the host's time for a further round.
func (t *Totals) addTimes(further Totals) {
	t.Compile, t.Pipeline, t.Reference = t.Compile+further.Compile, t.Pipeline+further.Pipeline, t.Reference+further.Reference
}

// Launch is one dispatch.
type Launch struct {
	// Number counts the launches of a run from 1.
	Number int64
	Kernel *entry.Entry
	// Site is the gpu.launch_func, or nil for a kernel that was run by itself.
	Site        *mlir.Op
	Grid, Block spec.Dims // as written
	// ABI describes the code that ran; it is nil for the reference alone.
	ABI *abi.Kernel
	// Reshapable says that -O2 would reshape the launch, if Request.Advise was set.
	Reshapable bool
	// Workarounds describes those in the code that ran.
	Workarounds codegen.Workarounds

	// Checked of the Workgroups were run by the reference, and Covered others were compared with a plain build.
	Workgroups, Checked, Covered int64
	// Bytes and Flops are the reference's counts, zero with --check off.
	Bytes, Flops int64
	// Ran says that the device carried the launch out, taking Time.
	Ran  bool
	Time time.Duration

	// Buffers has a result for each memref argument and each mutable global, if they were compared.
	Buffers []*compare.Buffer
	// Printed is set if the device printed other text than the reference.
	Printed *compare.TextDifference
	// LogCut says that the device printed more than its log holds.
	LogCut bool
	Trace  []machine.TraceLine

	// pos is that of the Site, or else of the Kernel.
	pos diag.Pos
}

// Failed reports whether the device's results differ from the reference's.
func (l *Launch) Failed() bool { return l.Printed != nil || compare.AnyMismatch(l.Buffers) }

// FormatID writes the id of a workgroup or an invocation.
func FormatID(id [3]int) string { return fmt.Sprintf("(%d,%d,%d)", id[0], id[1], id[2]) }
