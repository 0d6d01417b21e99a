// Package trial runs one source in a worker process and says how it ended, in
// terms that tell one failure from another. The fuzzer and the reducer share it.
package trial

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/pool"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/verdict"
	"github.com/vkrun/vkrun/vkhost"
)

// Result is what a run found.
type Result struct {
	Outcome verdict.Outcome
	// Cause is the kind of fault, what is lacking, the error without its names and
	// numbers, or a digest of the values that --expect refuses.
	Cause string
	// Blame is empty unless the run has failed and the culprit is known.
	Blame verdict.Blame
	// OwnCheck says that what failed is --expect or an assertion, as it would for nearly any other code.
	OwnCheck bool
	// Line is where the first fault is, or 0.
	Line int
	// Detail is the report as vkrun run would print it.
	Detail string
	// Ops lists the ops of the source.
	Ops []mlir.Code
	// Culprit is the global id of an invocation that stored a wrong value, if that is known.
	Culprit *spec.Dims
	// Trace has the lines of --trace.
	Trace []string

	// Unchanged says that none of --passes has changed the source.
	Unchanged bool
	// BadPass, unless nil, is the one of them that has failed.
	BadPass *BadPass
}

// BadPass is a pass that has broken a program, or has crashed on it.
type BadPass struct {
	Name string
	// Before is the last sound stage, and Passes lead from there to the failure.
	Before string
	Passes []spec.Pass
	// LeftIR says that it has neither crashed nor failed the verifier.
	LeftIR bool
}

// Same reports whether two runs failed in the same way.
func (r Result) Same(other Result) bool { return r.Outcome == other.Outcome && r.Cause == other.Cause }

// Runner runs a source with flags. An error means that it could not even try.
type Runner func(ctx context.Context, src load.Source, given spec.Spec) (Result, error)

type request struct {
	Source load.Source
	Spec   spec.Spec
}

// grace is how long a worker may overstay a run's timeout before it is taken to hang.
const grace = 10 * time.Second

// InWorker returns a runner that uses one process at a time, which command
// starts and which must call Serve. Call stop to end it.
func InWorker(command []string) (run Runner, stop func()) {
	worker := pool.NewWorker(pool.Options{Command: command, Limit: spec.DefaultTimeout})
	return func(ctx context.Context, src load.Source, given spec.Spec) (Result, error) {
		var result Result
		err := worker.Call(ctx, request{src, given}, &result)
		if lost, ok := errors.AsType[*pool.LostError](err); ok && ctx.Err() == nil {
			return judgeLoss(lost), nil
		}
		return result, errors.Join(err, ctx.Err())
	}, worker.Close
}

// judgeLoss tells crashes apart by their signal, their place within a page of
// code, which address randomization keeps, and the address if that is near nil.
func judgeLoss(lost *pool.LostError) Result {
	const keptLines = 4 // the rest is Go's traceback
	lines := strings.Split(lost.Error(), "\n")
	result := Result{Outcome: verdict.Crash, Detail: strings.TrimSpace(strings.Join(lines[:min(len(lines), keptLines)], "\n")) + "\n"}
	site := regexp.MustCompile(`(SIG[A-Z]+).*\nPC=0x\w*(\w{3}) (?:.* addr=(0x\w{1,4})\b)?`).FindStringSubmatch(lost.Log)
	if crash := regexp.MustCompile(`error: the device's driver crashed \(\w+\)`).FindString(lost.Log); crash != "" {
		if result.Blame = verdict.BlameDriver; !strings.Contains(result.Detail, crash) {
			result.Detail += crash + "\n"
		}
	}
	switch {
	case lost.Hung:
		result.Outcome = verdict.Timeout
	case site != nil:
		result.Cause = strings.Join(site[1:], " ")
	}
	return result
}

// runsPerProcess bounds what a worker's caches, and a driver's leaks, can grow to.
const runsPerProcess = 500

// Serve is the worker process.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	// The session is never closed: the process ends with it, and a driver may be stuck.
	session, runs := engine.NewSession(), 0
	// Ctrl-C reaches the workers too. The parent ends them, lest it take their end for a crash.
	return pool.Serve(context.WithoutCancel(ctx), in, out, func(ctx context.Context, job *pool.Job, r request) Result {
		if program, err := load.Resolve(r.Source, r.Spec, false); err == nil {
			job.Allow(program.Spec.TotalTimeLimit() + grace)
		}
		run := session.Run(ctx, engine.Request{Source: r.Source, Spec: r.Spec})
		if runs++; run.DeviceFailed || runs >= runsPerProcess {
			job.Retire()
		}
		return Judge(run)
	})
}

// Judge sums up a report.
func Judge(run *engine.Report) Result {
	result := Result{Outcome: run.Outcome(), Cause: cause(run), Blame: blame(run), Detail: report.Problems(run), Ops: opsAround(run.Entry)}
	if run.Pipeline != nil {
		return judgePipeline(run, result)
	}
	if result.OwnCheck = result.Outcome == verdict.Mismatched && result.Cause != ""; result.Outcome == verdict.Faulted && !run.FaultInBinary() {
		result.OwnCheck = run.Findings[0].Kind == diag.Assertion
		if pos := run.Findings[0].Pos; pos.IsValid() {
			result.Line = pos.Line()
		}
	}
	for _, launch := range run.Launches {
		for _, line := range launch.Trace {
			result.Trace = append(result.Trace, line.Text)
		}
		for _, buffer := range launch.Buffers {
			if writer := buffer.Writer; writer != nil && buffer.Mismatches > 0 && result.Culprit == nil {
				result.Culprit = &spec.Dims{}
				for axis, size := range launch.Block {
					result.Culprit[axis] = int64(writer.Workgroup[axis])*size + int64(writer.Invocation[axis])
				}
			}
		}
	}
	return result
}

// judgePipeline completes the result of --passes. A failure is the same as long as the same pass fails in the same way.
func judgePipeline(run *engine.Report, result Result) Result {
	p := run.Pipeline
	result.Unchanged = p.ChangesNothing()
	switch {
	case result.Outcome == verdict.Undecided:
		result.Cause = gist(run.Undecided[0].Message)
	case p.FirstBad != nil:
		result.BadPass = &BadPass{Name: p.FirstBad.Name, Before: string(p.Before), LeftIR: p.After != nil}
		for _, s := range p.Failing() {
			result.BadPass.Passes = append(result.BadPass.Passes, s.Pass)
		}
		if result.Outcome == verdict.Mismatched || p.After == nil {
			result.Cause = gist(p.FirstBad.Why)
		}
		result.Cause = p.FirstBad.Name + ": " + result.Cause
	}
	return result
}

// blame extends a report's blame to errors.
func blame(run *engine.Report) verdict.Blame {
	switch {
	case run.Err == nil:
		return run.Blame()
	case run.Err.Kind == diag.Internal || errors.Is(run.Err, vkhost.ErrValidation):
		return verdict.BlameCompiler
	case errors.Is(run.Err, device.ErrRejected) || errors.Is(run.Err, device.ErrLost):
		return verdict.BlameDriver
	}
	return ""
}

// cause tells a failure from others with the same outcome.
func cause(run *engine.Report) string {
	switch outcome := run.Outcome(); {
	case outcome == verdict.Undecided:
		return "the run is inconclusive"
	case outcome == verdict.Mismatched && run.Total.Failed == 0:
		return unexpectedValues(run)
	case outcome == verdict.Faulted && run.FaultInBinary():
		return run.Findings[0].Kind.String() + " in the binary"
	case outcome == verdict.Faulted:
		return run.Findings[0].Kind.String()
	case run.Err == nil || outcome == verdict.Timeout:
		return ""
	case outcome == verdict.Unlowered && len(run.Err.Notes) > 0:
		return gist(run.Err.Notes[0].Message)
	case outcome == verdict.Lacking:
		return run.Err.Message
	}
	return gist(run.Err.Message)
}

// unexpectedValues is a digest of the arguments that --expect refuses.
func unexpectedValues(run *engine.Report) string {
	digest := sha256.New()
	for _, b := range run.Expectations {
		if b.Mismatches > 0 {
			digest.Write(value.Gather(value.ViewOf(run.Args[b.Arg].Value)))
		}
	}
	return fmt.Sprintf("--expect %x", digest.Sum(nil))
}

// gist keeps what stays the same about a message while its source shrinks.
func gist(message string) string {
	first, _, _ := strings.Cut(message, "\n")
	return regexp.MustCompile(`\w+<[^ ]*>|[%@][\w#.]+|-?\b(?:\d+|[suifb]+\d+)\b`).ReplaceAllString(first, "_")
}

// opsAround lists the codes of all the ops in the MLIR module that holds an entry, which may be nil.
func opsAround(e *entry.Entry) (codes []mlir.Code) {
	if e == nil || e.Op() == nil {
		return nil
	}
	module := e.Op()
	for module.Parent() != nil {
		module = module.Parent()
	}
	var seen [mlir.NumCodes]bool
	for op := range module.Walk() {
		if !seen[op.Code] {
			seen[op.Code], codes = true, append(codes, op.Code)
		}
	}
	return codes
}
