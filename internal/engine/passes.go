package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/tools"
	"github.com/vkrun/vkrun/internal/verdict"
)

// A pipeline has up to 1,000 passes, which count from 0; a registered pipeline is one. --timeout holds for each pass
// and each comparison.

// Pipeline is what --passes has found. Each stage is held to the source, and not to the
// stage before it, since a lowering may spend latitude that a later pass needs.
type Pipeline struct {
	// Source is the name of the program's file.
	Source string
	// Stages has one for each pass that was run, of Total.
	Stages []*Stage
	Total  int
	// FirstBad is the first stage that was shown to be wrong. Those just before it that are not sound may be to blame instead.
	FirstBad *Stage
	// Refused says that the last of the Stages is that of a pass which has reported an error in its input.
	Refused bool
	// Unread, unless nil, is the stage from which on none could be read or run.
	Unread *Stage
	// Before is the last sound IR ahead of a failure. After is that of the stage that has failed, if its pass left any, or of Unread.
	Before, After []byte
	// AfterFile is what positions in that text refer to, or nil.
	AfterFile *diag.File
}

// Stage is the program after one pass.
type Stage struct {
	spec.Pass
	// Index counts from 0.
	Index int
	// Status is Pass if it refines the source, and Inconclusive if that could not be told. Why says why not.
	Status verdict.Status
	Why    string
	// Unchanged says that the pass has left the IR as it was.
	Unchanged bool

	// text and input are the IR after and before its pass, while they may be needed.
	text, input []byte
	// refusal is the error of a stage that could not be read or run.
	refusal *diag.Diagnostic
}

// ChangesNothing reports whether each pass has left the IR as it was.
func (p *Pipeline) ChangesNothing() bool {
	return !slices.ContainsFunc(p.Stages, func(s *Stage) bool { return !s.Unchanged })
}

// Suspects returns the stages of which one has broken the program: FirstBad or else the last, and those that were stepped over on the way to it.
func (p *Pipeline) Suspects() []*Stage {
	return slices.DeleteFunc(p.Failing(), func(s *Stage) bool { return p.FirstBad != nil && s.Index > p.FirstBad.Index })
}

// Failing returns the stages that lead from Before to the failure.
func (p *Pipeline) Failing() []*Stage {
	first := len(p.Stages) - 1
	if p.FirstBad != nil {
		first = p.FirstBad.Index
	}
	for p.After != nil && first > 0 && p.Stages[first-1].Status != verdict.Pass {
		first--
	}
	return slices.DeleteFunc(slices.Clone(p.Stages[first:]), func(s *Stage) bool { return s.Unchanged && s.Index != first })
}

// pipelineRun is --passes on its way.
type pipelineRun struct {
	session *Session
	// request compares a stage with the source.
	request Request
	opt     tools.Passes
	Pipeline
	// text is the latest stage's.
	text []byte
}

func (s *Session) runPasses(ctx context.Context, request Request) *Report {
	p := &pipelineRun{session: s, request: request, Pipeline: Pipeline{Source: request.Source.Name}}
	p.request.Spec.Passes, p.request.Start = "", time.Time{}
	report, err := p.run(ctx, request.Spec.Passes)
	if err != nil {
		report = &Report{}
		report.Conclude((&clock{timeout: p.request.Spec.TimeLimit()}).explain(err, nil), false, false)
	}
	report.Pipeline = &p.Pipeline
	return report
}

// CheckPasses returns an error if there is no mlir-opt, or if it does not know a pass of --passes or its options.
func CheckPasses(ctx context.Context, s spec.Spec) error {
	opt, err := tools.FindPasses(diag.Flag("--passes"), s.MLIRBin)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, s.TimeLimit())
	defer cancel()
	passes, err := spec.SplitPasses(s.Passes)
	for i := 0; i < len(passes) && err == nil; i++ {
		if _, err = opt.RunPass(ctx, nil, passes[i].String()); errors.Is(err, tools.ErrPassBroke) || errors.Is(err, tools.ErrPassRefused) {
			err = nil // it may need more than an empty module
		}
	}
	return err
}

// begin has mlir-opt read the source.
func (p *pipelineRun) begin(ctx context.Context) error {
	program, err := load.Resolve(p.request.Source, p.request.Spec, !p.request.FullSize)
	if err != nil {
		return err
	}
	if err := refuseShader(program.Source); err != nil {
		return err
	}
	if p.opt, err = tools.FindPasses(diag.Flag("--passes"), program.Spec.MLIRBin); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, program.Spec.TimeLimit())
	defer cancel()
	file, err := program.AsText(ctx)
	if err == nil {
		p.text, err = p.opt.Reprint(ctx, file)
	}
	p.Before = p.text
	return err
}

// run returns the report of the stage that decides: the first that is wrong, or else the last.
func (p *pipelineRun) run(ctx context.Context, pipeline string) (report *Report, err error) {
	passes, err := spec.SplitPasses(pipeline)
	if err == nil {
		p.Total, err = len(passes), p.begin(ctx)
	}
	if err != nil {
		return nil, err
	}
	for i, pass := range passes {
		stage := &Stage{Pass: pass, Index: i, Status: verdict.Error}
		p.Stages = append(p.Stages, stage)
		if err := p.runPass(ctx, stage); err != nil {
			return p.passFailed(stage, err)
		}
		if stage.Unchanged && i > 0 {
			stage.Status, stage.Why = p.Stages[i-1].Status, p.Stages[i-1].Why
			continue
		}
		report = p.compare(ctx, stage)
		switch stage.Status = report.Status; {
		case report.Status == verdict.Pass:
			p.Before = p.text
		case report.Status == verdict.Inconclusive:
			stage.Why = report.Undecided[0].Message
		case report.Err != nil && errors.Is(report.Err, ErrUnreadable):
			stage.Status, stage.Why, stage.refusal = verdict.Inconclusive, report.Err.Message, report.Err
		case report.Diff.failed():
			p.FirstBad, p.After, p.AfterFile = stage, p.text, report.Diff.Later
			p.blameLatitude(ctx, report)
			return report, nil
		default: // the source's own fault or error, or a timeout
			if p.Stages = p.Stages[:i]; i > 0 && report.Err != nil {
				report.Err = report.Err.Note(diag.Pos{}, "this was in checking pass %d, %s", i, pass.Name)
			}
			return report, nil
		}
	}
	if report.Status == verdict.Error {
		p.endUnread(report)
	}
	return report, nil
}

// keptStages is how far back blameLatitude can look.
const keptStages = 32

func (p *pipelineRun) runPass(ctx context.Context, stage *Stage) error {
	ctx, cancel := context.WithTimeout(ctx, p.request.Spec.TimeLimit())
	defer cancel()
	text, err := p.opt.RunPass(ctx, p.text, stage.String())
	if err != nil {
		return err
	}
	stage.text, stage.input, stage.Unchanged, p.text = text, p.text, bytes.Equal(text, p.text), text
	if old := stage.Index - keptStages; old >= 0 && p.Stages[old].refusal == nil {
		p.Stages[old].text, p.Stages[old].input = nil, nil
	}
	return nil
}

// passFailed returns the report or the error for a pass that has made no IR.
func (p *pipelineRun) passFailed(stage *Stage, err error) (*Report, error) {
	d := diag.From(err, diag.Input)
	stage.Why = d.Message
	d = d.Reword("pass %d, %s: %s", stage.Index, stage.Name, d.Text())
	switch p.Before = p.text; {
	case errors.Is(err, tools.ErrPassRefused):
		p.Refused = true
		return nil, d.Because(verdict.ErrUnlowered)
	case !errors.Is(err, tools.ErrPassBroke):
		return nil, d
	}
	p.FirstBad, stage.Status = stage, verdict.Fault
	return &Report{Run: verdict.Run{Status: verdict.Fault, Findings: []*diag.Diagnostic{d}}}, nil
}

// compare holds the latest stage to the source. Where bufferization has left no way to pair
// their results, the last sound stage takes the source's place.
func (p *pipelineRun) compare(ctx context.Context, stage *Stage) *Report {
	request := p.request
	request.Later = &load.Source{Name: fmt.Sprintf("after-%d-%s.mlir", stage.Index, stage.Name), Text: string(p.text)}
	report := p.session.Run(ctx, request)
	if report.Err == nil || !errors.Is(report.Err, errSignature) || stage.Index == 0 || report.Functions != nil && len(p.request.Spec.Args) > 0 {
		return report
	}
	if request = fromStage(request, p.Before, report.Program.Spec, report); report.Functions != nil {
		request.Spec.Entry = ""
	}
	again := p.session.Run(ctx, request)
	if again.Status == verdict.Error {
		return report
	}
	p.request = request
	return again
}

// fromStage returns a request with a sound stage in the source's place, and with flags that name the arguments of a report's entry.
func fromStage(request Request, text []byte, flags spec.Spec, report *Report) Request {
	request.Source = load.Source{Name: "the last sound stage", Text: string(text), Dir: request.Source.Dir, Roots: request.Source.Roots}
	flags.Defines, flags.Small, flags.Requires, flags.Args = nil, nil, nil, slices.Clone(flags.Args)
	if report.IsHost() {
		flags.Entry = report.Entry.Op().SymName()
	}
	for i, a := range flags.Args { // mlir-opt keeps no names
		flags.Args[i].Arg = strconv.Itoa(report.Entry.Find(a.Arg)[0])
	}
	request.Spec = flags
	return request
}

// blameLatitude moves the blame for wrong values to an earlier pass, if the IR of that allows them. A pass that adds a fastmath
// flag changes no result, and the pass that makes use of the flag is not at fault.
func (p *pipelineRun) blameLatitude(ctx context.Context, failed *Report) {
	shown, flags := p.FirstBad, failed.Program.Spec
	if failed.Round != nil {
		flags = flags.With(failed.Round.Inputs)
	}
	flags.Rounds = 1
	for _, stage := range slices.Backward(p.Stages[:shown.Index]) {
		if stage.Unchanged {
			continue
		}
		if failed.Status != verdict.Mismatch || stage.Status != verdict.Pass || stage.text == nil {
			break
		}
		request := fromStage(p.request, stage.text, flags, failed)
		request.Later = &load.Source{Name: p.AfterFile.Name, Text: string(p.After)}
		if p.session.Run(ctx, request).Status != verdict.Pass {
			break
		}
		p.FirstBad, p.Before = stage, stage.input
	}
	if p.FirstBad != shown {
		p.FirstBad.Status, p.FirstBad.Why = verdict.Mismatch, fmt.Sprintf("it allows results that the source does not, and pass %d gives one", shown.Index)
	}
}

// endUnread makes the report of a last stage that could not be read inconclusive.
func (p *pipelineRun) endUnread(report *Report) {
	for _, stage := range slices.Backward(p.Stages) {
		if stage.Status == verdict.Pass {
			break
		} else if stage.refusal != nil {
			p.Unread = stage
		}
	}
	stage, why := p.Unread, p.Unread.refusal
	p.After, p.AfterFile = stage.text, nil
	d := diag.Errorf(why.Pos, diag.Inconclusive, "from pass %d, %s, on no stage could be checked: %s", stage.Index, stage.Name, why.Text())
	if why.Pos.IsValid() && why.Pos.File.Text == string(stage.text) {
		p.AfterFile = why.Pos.File
	}
	switch {
	case errors.Is(why, context.DeadlineExceeded):
		d = d.Hint("the source has ended in time: look for an endless loop, or raise %s", diag.Flag("--timeout"))
	case why.Pos.IsValid():
		d = d.Hint("end the pipeline before that pass, or go on to a form that vkrun reads")
	default:
		d = d.Hint("see whether the pass has dropped or renamed what is compared")
	}
	report.Undecided = []Undecided{{[]string{""}, d}}
	report.Conclude(nil, false, true)
	report.Accepted = report.Program.Spec.Allows(diag.Inconclusive)
}
