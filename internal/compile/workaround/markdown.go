package workaround

import (
	_ "embed"
	"fmt"
	"path"
	"strings"
)

// page is docs/reference/drivers.md, with a line {{NAME}} in place of each table.
//
//go:embed drivers.md.in
var page string

// Markdown returns the text of docs/reference/drivers.md.
func Markdown() string {
	return strings.NewReplacer(
		"{{toggles}}\n", toggleTable(), "{{groups}}\n", groupTable(), "{{measures}}\n", measureTable(),
		"{{NVIDIA}}\n", faultTable(NVIDIA), "{{lavapipe}}\n", faultTable(Lavapipe), "{{PoCL}}\n", faultTable(PoCL),
		"{{SwiftShader}}\n", faultTable(SwiftShader),
		"{{Turnip}}\n", faultTable(Turnip),
	).Replace(page)
}

func line(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func header(cells ...string) string {
	return line(cells...) + strings.Repeat("|---", len(cells)) + "|\n"
}

func toggleTable() string {
	text := header("Name", "What it does", "`auto` turns it on for")
	for _, r := range table {
		var names []string
		for _, d := range r.auto {
			names = append(names, d.Name)
		}
		remedy := r.remedy
		if r.assumes != "" {
			remedy += " **Assumes** that " + r.assumes + "."
		}
		text += line("`"+r.name+"`", remedy, strings.Join(names, ", "))
	}
	return text
}

func groupTable() string {
	text := header("Group", "Recognised by")
	for _, d := range []*Driver{anyTarget, anyVulkan, NVIDIA, Lavapipe, OldLavapipe, SwiftShader, Turnip, PoCL} {
		text += line(d.Name, d.rule)
	}
	return text
}

func faultTable(d *Driver) string {
	text := header("Fault", "Releases", "Workaround", "Kernels")
	for _, r := range table {
		for _, f := range r.faults {
			if f.Driver == d {
				text += line(f.Symptom, f.Releases, "`"+r.name+"`", f.kernelLinks())
			}
		}
	}
	return text
}

func measureTable() string {
	text := header("Driver", "Fault", "Measure", "Kernels")
	for _, m := range measures {
		text += line(m.fault.Driver.Name+", "+m.fault.Releases, m.fault.Symptom, m.remedy, m.fault.kernelLinks())
	}
	return text
}

func (f Fault) kernelLinks() string {
	if len(f.Kernels) == 0 {
		return "None is known"
	}
	links := make([]string, len(f.Kernels))
	for i, name := range f.Kernels {
		links[i] = fmt.Sprintf("[%s](../../testdata/regressions/%s.mlir)", path.Base(name), name)
	}
	return strings.Join(links, ", ")
}
