package report

import (
	"fmt"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// Mismatches lists the first wrong elements of the launches that had any, and of --expect.
func Mismatches(r *engine.Report) string { return mismatches(nil, r) }

func mismatches(words diag.Spelling, r *engine.Report) string {
	var out strings.Builder
	listed := 0
	for _, l := range r.Launches {
		if !l.Failed() {
			continue
		}
		if listed++; listed > maxListed {
			fmt.Fprintf(&out, "and %s with mismatches\n", count(r.Total.Failed-maxListed, "more launch"))
			break
		}
		if l.Site != nil {
			fmt.Fprintf(&out, "%s: launch %d, of %s:\n", l.Site.Pos, l.Number, l.Kernel.QualifiedName)
		}
		for _, b := range l.Buffers {
			writeBuffer(&out, b, "the reference", false)
		}
		if l.Printed != nil {
			out.WriteString(printedDifference(l.Printed) + "\n")
		}
	}
	if r.Diff != nil {
		writeDiff(&out, r.Diff)
	}
	out.WriteString(howToNamePass(words, r))
	if r.Round != nil {
		out.WriteString(words.Sprintf("hint: to repeat round %d as the first, add %s\n", r.Round.Number, r.Round.Inputs.Setting()))
	}
	for _, b := range r.Expectations {
		writeBuffer(&out, b, words.Sprintf("%s", diag.Flag("--expect")), true)
	}
	return diag.Visible(out.String())
}

func printedDifference(d *compare.TextDifference) string {
	return fmt.Sprintf("printed record %d differs from the reference: expected %q, got %q", d.Record, d.Want, d.Got)
}

func writeDifferences(out *strings.Builder, list []compare.Described) {
	for _, d := range list {
		fmt.Fprintf(out, "  %s: expected %s, got %s", d.Where, d.Want, d.Got)
		if d.Tolerance > 0 {
			fmt.Fprintf(out, " (tolerance %.2g)", d.Tolerance)
		}
		out.WriteByte('\n')
	}
}

func writeBuffer(out *strings.Builder, b *compare.Buffer, against string, isExpectation bool) {
	if b.Mismatches == 0 {
		return
	}
	name := b.Name
	if b.Arg >= 0 && strings.HasPrefix(name, "%") {
		name = fmt.Sprintf("argument %d (%s)", b.Arg, name)
	}
	fmt.Fprintf(out, "%s, %s: %d of %d elements differ from %s\n", name, b.Type, b.Mismatches, b.Elements, against)
	writeDifferences(out, b.Differences)
	if b.Variants > 0 {
		fmt.Fprintf(out, "  the reference was run in %d other ways that a device may take, and none comes near this\n", b.Variants)
	}
	switch w := b.Writer; {
	case w != nil && w.Site.Pos.IsValid() && isExpectation:
		out.WriteString(diag.Errorf(w.Site.Pos, diag.Remark, "the first was stored here").Render())
	case w != nil:
		out.WriteString(diag.Errorf(w.Site.Pos, diag.Remark, "in the reference the first was stored here, by workgroup %s, invocation %s",
			engine.FormatID(w.Workgroup), engine.FormatID(w.Invocation)).Render())
	case b.Input:
		out.WriteString("  the kernel only reads this buffer, and the device changed it\n")
	}
}
