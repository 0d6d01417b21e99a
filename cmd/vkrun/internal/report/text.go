package report

import (
	"fmt"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/source"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/verdict"
)

// maxListed bounds each list in the text form; the JSON form has all.
const maxListed = 5

// Diagnostics renders notes, findings and errors one after the other.
func Diagnostics(list ...*diag.Diagnostic) string {
	var out strings.Builder
	for _, d := range list {
		if d != nil {
			out.WriteString(d.Render())
		}
	}
	return out.String()
}

// Problems returns why a run did not pass: its error, findings and mismatches.
func Problems(r *engine.Report) string { return ProblemsIn(nil, r) }

// ProblemsIn is Problems in a front end's words, which the report's diagnostics already have.
func ProblemsIn(words diag.Spelling, r *engine.Report) string {
	text := Diagnostics(r.Findings...) + mismatches(words, r) + Undecided(r) + Diagnostics(r.Err)
	if blame := blameIn(words, r); blame != "" {
		text += "blame: " + blame + "\n"
	}
	return text
}

// Undecided returns why a run is inconclusive, if it is.
func Undecided(r *engine.Report) string {
	all := reasons(r)
	return Diagnostics(all[:min(len(all), maxListed)]...)
}

func reasons(r *engine.Report) (list []*diag.Diagnostic) {
	if r.Status == verdict.Inconclusive {
		for _, u := range r.Undecided {
			list = append(list, u.Diagnostic)
		}
	}
	return list
}

// Warnings returns a line for each of the first findings that do not fail the run.
func Warnings(r *engine.Report) string {
	const most = 3
	var out strings.Builder
	for _, d := range r.Warnings[:min(len(r.Warnings), most)] {
		out.WriteString(d.Error() + "\n")
	}
	if more := len(r.Warnings) - most; more > 0 {
		fmt.Fprintf(&out, "note: and %d more, which --json lists\n", more)
	}
	if len(r.Dropped) > 0 {
		fmt.Fprintf(&out, "hint: if the kernel is not meant for such values, name the argument, as in --arg %s\n", diag.Visible(source.Quote(r.Dropped[0])))
	}
	return out.String()
}

// Blame says whether a pass, the compiler or the driver has made a run fail, if one is known to.
func Blame(r *engine.Report) string { return blameIn(nil, r) }

func blameIn(words diag.Spelling, r *engine.Report) string {
	switch blame := r.Blame(); {
	case blame == verdict.BlamePass && r.Lowering != nil:
		return words.Sprintf("a pass of %s", diag.Flag("--lower"))
	case blame == verdict.BlamePass:
		return blamedPass(r.Pipeline)
	case blame == verdict.BlameCompiler && r.FaultInBinary():
		return "the compiler: the source has no such fault"
	case blame == verdict.BlameCompiler:
		return "the compiler: its binary allows this, on the SPIR-V interpreter"
	case blame == verdict.BlameKernel && r.Total.Failed > 0:
		return "the shader: it relies on something that Vulkan does not promise"
	case blame == verdict.BlameDriver:
		return "the driver: the binary is right on the SPIR-V interpreter"
	case r.Total.Failed > 0:
		return words.Sprintf("the compiler or the driver; at a smaller size, or with %s, vkrun may tell which", diag.Flag("--device", "sim"))
	}
	return ""
}

func count(n int64, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "ch"):
		return fmt.Sprintf("%d %ses", n, noun)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Values returns what --trace and --print asked for.
func Values(r *engine.Report) string {
	var out strings.Builder
	for _, l := range r.Launches {
		if len(l.Trace) > 0 {
			fmt.Fprintf(&out, "trace of launch %d, of %s:\n", l.Number, l.Kernel.QualifiedName)
		}
		for _, line := range l.Trace {
			fmt.Fprintf(&out, "%5d | %s\n", line.Pos.Line(), line.Text)
		}
	}
	for _, arg := range r.Values() {
		if !arg.Print || !finished(r) {
			continue
		}
		text, whole := value.Show(arg.Value)
		fmt.Fprintf(&out, "%s: %s =\n%s\n", arg.Name, arg.Value.Type, text)
		if !whole {
			fmt.Fprintf(&out, "(--print shows up to %d elements whole; --save writes all)\n", value.MaxShown)
		}
	}
	return diag.Visible(out.String())
}
