package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/verdict"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// Summary returns the few lines that say what ran where, and how it went.
func Summary(r *engine.Report) string {
	var out strings.Builder
	row := func(label, text string) { writeRow(&out, label, text) }
	row("device", DeviceName(r.Device))
	for _, text := range launches(r) {
		row("launch", text)
	}
	row("inputs", inputs(r))
	row("result", string(r.Status)+": "+result(r))
	for _, text := range caveats(r) {
		row("", text)
	}
	row("blame", Blame(r))
	row("time", timing(r))
	return diag.Visible(out.String())
}

func writeRow(out *strings.Builder, label, text string) {
	if text != "" {
		fmt.Fprintf(out, "%-7s %s\n", label, text)
	}
}

// DeviceName describes a device in a few words.
func DeviceName(d device.Info) string {
	if d.API == device.Reference || d.Simulated {
		return d.Name
	}
	api := "Vulkan"
	if d.API == device.OpenCL {
		api = "OpenCL"
	}
	name := fmt.Sprintf("%s, %s %s", d.Name, api, strings.TrimPrefix(d.Version, api+" "))
	if d.Software {
		return name + ", a software device"
	}
	return name
}

// launches has a line for each kernel and shape.
func launches(r *engine.Report) []string {
	var texts []string
	counts := map[string]int64{}
	for _, l := range r.Launches {
		text := shape(l)
		if counts[text]++; counts[text] == 1 {
			texts = append(texts, text)
		}
	}
	texts = texts[:min(len(texts), maxListed)]
	rest := r.Total.Launches
	for i, text := range texts {
		if rest -= counts[text]; counts[text] > 1 {
			texts[i] += fmt.Sprintf(", %d times", counts[text])
		}
	}
	if rest > 0 {
		return append(texts, fmt.Sprintf("and %d more", rest))
	}
	return texts
}

func shape(l *engine.Launch) string {
	text := fmt.Sprintf("%s, grid %s, block %s", l.Kernel.QualifiedName, l.Grid, l.Block)
	if l.ABI != nil && l.ABI.Reshape != nil {
		how := strings.TrimSuffix(": "+l.ABI.Reshape.Schedule, ": ")
		text += fmt.Sprintf(" (run as %s of %d%s)", count(l.ABI.Dispatch(l.Grid)[0], "workgroup"), l.ABI.Block[0], how)
	}
	return text
}

// inputs names the arguments, joining neighbours that have the same value.
func inputs(r *engine.Report) string {
	const mostGroups, longestValue = 8, 40
	var groups, names []string
	shown, seed := r.Args, r.Program.Spec.Seed.Value
	if r.Round != nil {
		shown, seed = r.Round.Args, r.Round.Inputs.Seed.Or(seed)
	}
	for i, arg := range shown {
		names = append(names, arg.Name)
		if i+1 < len(shown) && shown[i+1].Given == arg.Given {
			continue
		}
		value := arg.Given
		if len(value) > longestValue && !strings.Contains(value, "@") {
			value = value[:longestValue] + "..."
		}
		if len(names) > maxListed {
			names = []string{names[0], "to", arg.Name}
		}
		groups, names = append(groups, strings.Join(names, " ")+" = "+value), nil
	}
	if len(groups) > mostGroups {
		groups = append(groups[:mostGroups], "...")
	}
	if shown.AnyRandom() {
		groups = append(groups, fmt.Sprintf("seed %d", seed))
	}
	switch {
	case r.Round != nil:
		groups = append(groups, fmt.Sprintf("in round %d", r.Round.Number))
	case r.Rounds > 1:
		groups = append(groups, "then "+count(int64(r.Rounds-1), "more round"))
	}
	return strings.Join(groups, ", ")
}

func result(r *engine.Report) string {
	t := r.Total
	switch {
	case r.Lowering != nil && r.Lowering.PassBroke:
		return "a pass failed"
	case r.Status == verdict.Fault && r.FaultInBinary():
		return count(int64(len(r.Findings)), "fault") + " in the binary"
	case r.Diff != nil && t.Failed == 0 && r.Status != verdict.Inconclusive && !compare.AnyMismatch(r.Expectations):
		if r.Status == verdict.Pass && len(r.Expectations) > 0 {
			return refinement(r) + "; --expect holds"
		}
		return refinement(r)
	case r.Status == verdict.Fault:
		return count(int64(len(r.Findings)), "fault") + " in the source"
	case t.Failed > 0:
		text := subject(r) + " differs from the reference"
		if t.Elements.Mismatches > 0 {
			text += " in " + count(t.Elements.Mismatches, "element")
		}
		if t.Launches > 1 {
			text += fmt.Sprintf(", in %d of %d launches", t.Failed, t.Launches)
		}
		return text
	case r.Status == verdict.Mismatch:
		return "the results differ from --expect"
	case r.Status == verdict.Inconclusive:
		return "nothing was shown to be wrong, but the run cannot vouch for its result"
	case len(r.Expectations) > 0:
		return agreement(r) + "; --expect holds"
	}
	return agreement(r)
}

// subject names what was held against the reference.
func subject(r *engine.Report) string {
	switch o := r.Program.Spec; {
	case o.SPIRV.Value != "":
		return o.SPIRV.Value
	case o.Foreign():
		return o.CompilerName() + "'s binary"
	case r.Device.Simulated:
		return "the binary"
	}
	return "the device"
}

func agreement(r *engine.Report) string {
	t := r.Total
	text := subject(r) + " agrees with the reference"
	switch {
	case t.Workgroups == 0:
		return "no kernel ran"
	case r.Device.API == device.Reference, len(r.Launches) == 1 && !r.Launches[0].Ran:
		return "the reference found no fault"
	case t.Checked == 0:
		return "not checked (--check off)"
	case t.Elements.Inexact > 0:
		text += fmt.Sprintf(" within tolerance (largest error %.2g)", t.Elements.MaxAbsError)
	case len(t.Elements.Undecided) == 0:
		text += " bit for bit"
	default:
		text += ", as far as conforming devices do"
	}
	if t.Checked < t.Workgroups {
		text += fmt.Sprintf(", on a sample of %d of %d workgroups (%.3g%%)",
			t.Checked, t.Workgroups, 100*float64(t.Checked)/float64(t.Workgroups))
	}
	return text
}

// caveats says what a pass covers by other means than the reference, and what not at all.
func caveats(r *engine.Report) (texts []string) {
	if r.Status != verdict.Pass || r.Total.Compared == 0 && r.Diff == nil {
		return nil
	}
	if r.Total.Covered > 0 {
		texts = append(texts, fmt.Sprintf("the other %d agree with a plain, bounds-checked build on the device", r.Total.Covered))
	}
	if judged := r.Judged(); judged < 1 {
		texts = append(texts, fmt.Sprintf("not judged: %s%% of the written elements", percent(1-judged)))
	}
	if ops, executed := r.Coverage(); executed < ops {
		texts = append(texts, fmt.Sprintf("not run: %d of %d ops", ops-executed, ops))
	}
	return texts
}

// percent writes a share with two digits, or with more where those would make it all.
func percent(share float64) string {
	if share > 0.99 {
		return fmt.Sprintf("%.5g", 100*share)
	}
	return fmt.Sprintf("%.2g", 100*share)
}

func timing(r *engine.Report) string {
	t := r.Total
	if r.Device.API == device.Reference && t.Launches > 0 {
		return Duration(t.Reference) + " in the reference"
	}
	if r.Device.Simulated && t.Device > 0 {
		return Duration(t.Device) + " in the interpreter"
	}
	if t.Device <= 0 {
		return ""
	}
	text := Duration(t.Device) + " on the device"
	if !r.Device.Timestamps {
		text = Duration(t.Device) + " from submission to completion"
	}
	if rate := float64(t.Bytes) / t.Device.Seconds() / 1e9; rate >= 0.001 {
		text += ", " + threeDigits(rate) + " GB/s"
	}
	return text
}

// Duration writes a time with three digits.
func Duration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return threeDigits(d.Seconds()*1e6) + " µs"
	case d < time.Second:
		return threeDigits(d.Seconds()*1e3) + " ms"
	}
	return threeDigits(d.Seconds()) + " s"
}

func threeDigits(x float64) string {
	if x >= 100 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}
