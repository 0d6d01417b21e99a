package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/shell"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/verdict"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// Forms has the JSON keys of a run that compares two forms of a program, or the stages of a pipeline.
type Forms struct {
	Functions    []string   `json:"functions,omitempty"`
	Compared     []Compared `json:"compared,omitempty"`
	Stages       []Stage    `json:"stages,omitempty"`
	FirstBadPass *Pass      `json:"first_bad_pass,omitempty"`
	// Before and After are the files that hold the IR around the pass that failed.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Compared is an argument, a result or the printed text, as the later form left it.
type Compared struct {
	Buffer
	// Stores has the op that wrote the first wrong element in each form, where that is known.
	Stores []Message `json:"stores,omitempty"`
}

// Pass names a pass of a pipeline.
type Pass struct {
	Index int    `json:"index"`
	Name  string `json:"name"`
}

// Stage is the verdict on the program after a pass.
type Stage struct {
	Pass
	Status  verdict.Status `json:"status"`
	Changed bool           `json:"changed"`
	Why     string         `json:"why,omitempty"`
}

func formsOf(r *engine.Report) (f Forms) {
	if f.Functions = r.Functions; r.Diff != nil {
		for _, v := range r.Diff.Values {
			c := Compared{Buffer: buffers([]*compare.Buffer{v.Buffer})[0]}
			if want, got := v.Shapes[0], v.Shapes[1]; !slices.Equal(want, got) {
				c.First = []Difference{{"shape", value.FormatShape(want), value.FormatShape(got)}}
			}
			for _, site := range v.Stores {
				if site != nil {
					c.Stores = append(c.Stores, messageAt(site.Pos, site.Name))
				}
			}
			f.Compared = append(f.Compared, c)
		}
	}
	if p := r.Pipeline; p != nil {
		for _, s := range p.Stages {
			f.Stages = append(f.Stages, Stage{Pass{s.Index, s.Name}, s.Status, !s.Unchanged, s.Why})
		}
		if p.FirstBad != nil {
			f.FirstBadPass = &Pass{p.FirstBad.Index, p.FirstBad.Name}
		}
	}
	return f
}

// DiffSummary returns the few lines that say how two forms, or the stages of a pipeline, compare.
func DiffSummary(r *engine.Report) string {
	var out strings.Builder
	if r.Pipeline != nil {
		writeStages(&out, r.Pipeline)
	}
	switch {
	case r.Status == verdict.Error:
	case r.Program == nil:
		writeRow(&out, "result", string(r.Status)+": a pass failed")
	default:
		writeRow(&out, "entry", functions(r))
		writeRow(&out, "inputs", inputs(r))
		writeRow(&out, "result", string(r.Status)+": "+result(r))
		for _, text := range caveats(r) {
			writeRow(&out, "", text)
		}
	}
	if r.Pipeline != nil {
		writeRow(&out, "blame", Blame(r))
	}
	return diag.Visible(out.String())
}

// functions names the entry, where there was a choice.
func functions(r *engine.Report) string {
	switch {
	case r.Functions == nil:
		return ""
	case r.Status == verdict.Pass:
		return fmt.Sprintf("each of %s; the inputs are the last one's", diag.List(r.Functions))
	}
	return r.Program.Spec.Entry
}

func writeStages(out *strings.Builder, p *engine.Pipeline) {
	width := 0
	for _, s := range p.Stages {
		width = max(width, len(s.Name))
	}
	for _, s := range p.Stages {
		state := string(s.Status)
		switch {
		case s.Unchanged && s.Status != verdict.Fault && s.Status != verdict.Error:
			state = "changed nothing"
		case s.Status == verdict.Pass:
			state = "sound"
		case s.Status == verdict.Inconclusive:
			state = "NOT CHECKED: " + s.Why
		case s == p.FirstBad && s.Index < len(p.Stages)-1:
			state = "WRONG: " + s.Why
		case s == p.FirstBad:
			state = "WRONG"
		case p.FirstBad != nil:
			state = "shows it"
		}
		writeRow(out, fmt.Sprintf("pass %d", s.Index), fmt.Sprintf("%-*s  %s", width, s.Name, state))
	}
	if rest := p.Total - len(p.Stages); rest > 0 && len(p.Stages) > 0 {
		writeRow(out, "", fmt.Sprintf("and %d more, not run", rest))
	}
}

// blamedPass names the pass that has broken a program. p may be nil.
func blamedPass(p *engine.Pipeline) string {
	if p == nil {
		return "a pass: the later form does not compute what the original does"
	}
	var names []string
	for _, s := range p.Suspects() {
		names = append(names, fmt.Sprintf("pass %d, %s", s.Index, s.Name))
	}
	return strings.Join(names, ", or ")
}

// howToNamePass returns the hint to go through the passes of --lower one by one, if one is blamed and not known.
func howToNamePass(words diag.Spelling, r *engine.Report) string {
	if r.Lowering == nil || r.Lowering.Replayable == "" || r.Blame() != verdict.BlamePass {
		return ""
	}
	flags := spec.Spec{Passes: r.Lowering.Replayable, MLIRBin: r.Program.Spec.MLIRBin, Entry: r.Program.Spec.Entry}
	if words != nil {
		return words.Sprintf("hint: to name the pass, give diff the same source and inputs, and %s\n", flags.Setting())
	}
	return "hint: to name the pass, add the same inputs to: " + shell.Line(slices.Concat([]string{"vkrun", "diff", shell.Path(r.Program.Name)}, flags.Words())...) + "\n"
}

// refinement is the result of a comparison that has come to a verdict.
func refinement(r *engine.Report) string {
	original, later := r.Diff.Original.Name, r.Diff.Later.Name
	if r.Pipeline != nil && r.Pipeline.FirstBad == nil {
		later = "the last stage"
	}
	var total compare.Result
	for _, v := range r.Diff.Values {
		total.Add(v.Result)
	}
	switch faults := count(int64(len(r.Findings)), "fault"); {
	case r.Diff.NewFault:
		return fmt.Sprintf("%s has %s on inputs on which %s has none", later, faults, original)
	case r.Status == verdict.Fault:
		return fmt.Sprintf("%s has %s of its own, so nothing can be held to it", original, faults)
	case r.Status == verdict.Mismatch:
		return later + " does not refine " + original
	case total.Inexact > 0:
		return fmt.Sprintf("%s refines %s within tolerance (largest error %.2g)", later, original, total.MaxAbsError)
	}
	return later + " refines " + original
}

// writeDiff lists the first wrong elements of a later form, with the line that wrote the first in each form.
func writeDiff(out *strings.Builder, d *engine.Diff) {
	if d.Spread {
		out.WriteString("note: this is with arguments that are not contiguous, which their dynamic strides and offsets allow\n")
	}
	if d.SecondCall {
		out.WriteString("note: this is in a second call, which finds the globals as a first call has left them\n")
	}
	for _, v := range d.Values {
		switch want, got := v.Shapes[0], v.Shapes[1]; {
		case v.Mismatches == 0:
			continue
		case !slices.Equal(want, got):
			fmt.Fprintf(out, "%s has the shape %s, and in %s %s\n", v.Name, value.FormatShape(got), d.Original.Name, value.FormatShape(want))
		case v.Type == nil:
			fmt.Fprintf(out, "%s differs from %s\n", v.Name, d.Original.Name)
			writeDifferences(out, v.Differences)
		default:
			writeBuffer(out, v.Buffer, d.Original.Name, false)
		}
		for i, file := range []*diag.File{d.Original, d.Later} {
			if site := v.Stores[i]; site != nil && site.Pos.IsValid() {
				out.WriteString(diag.Errorf(site.Pos, diag.Remark, "%s", [2]string{"the expected value comes from here", "the other comes from here"}[i]).Render())
			} else if v.Type != nil {
				fmt.Fprintf(out, "note: %s does not write the first\n", file.Name)
			}
		}
	}
}
