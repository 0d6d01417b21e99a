package build

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/lazy"
)

// With no optimization clang keeps every parameter in memory, and HIP reaches that through generic pointers, which it
// even reads as other pointers. LLVM's own pass for this would also give a variable that is not initialized whatever
// value is convenient. forwardStores only ever gives a load the value of a store that is sure to come before it.

var (
	localName = lazy.Regexp(`%` + symbol)
	alloca    = lazy.Regexp(`^  (%` + symbol + `) = alloca (i\d+|half|float|double|ptr(?: addrspace\(\d\))?|<\d+ x \w+>), align \d+(?:, !|$)`)
	toGeneric = lazy.Regexp(`^  (%` + symbol + `) = addrspacecast ptr (%` + symbol + `) to ptr addrspace\(4\)`)
	access    = lazy.Regexp(`^  (?:(%` + symbol + `) = load|store) (i\d+|half|float|double|ptr(?: addrspace\(\d\))?|<\d+ x \w+>)(?: (.*))?, (ptr(?: addrspace\(4\))? (%` + symbol + `)), align`)
)

// variable is an alloca of a scalar, a vector or a pointer.
type variable struct {
	name, typ string
	// escapes says that it is used in other ways than to load and store all of it.
	escapes bool
	stores  int
	// value and valueType are those of the last store, which is in a block.
	value, valueType string
	block            int
	// loaded says that some load of it remains.
	loaded bool
}

// findVariables returns those of a function, each by its name and by that of its generic pointer.
func findVariables(body []string) map[string]*variable {
	variables := map[string]*variable{}
	for _, line := range body {
		uses := line
		if m := alloca().FindStringSubmatch(line); m != nil {
			variables[m[1]], uses = &variable{name: m[1], typ: m[2], block: -1}, ""
		} else if m := toGeneric().FindStringSubmatch(line); m != nil && variables[m[2]] != nil {
			variables[m[1]], uses = variables[m[2]], ""
		} else if m := access().FindStringSubmatch(line); m != nil && variables[m[5]] != nil {
			v := variables[m[5]]
			// A kernel's pointer to global memory is stored as that, and loaded as a generic one.
			isParam := m[2] == "ptr addrspace(1)" && v.typ == "ptr addrspace(4)" && strings.HasSuffix(m[3], ".coerce")
			if v.escapes, uses = v.escapes || m[2] != v.typ && !isParam, m[3]; m[1] == "" {
				v.stores++
			}
		}
		for _, name := range localName().FindAllString(uses, -1) {
			if v := variables[name]; v != nil {
				v.escapes = true
			}
		}
	}
	return variables
}

// forwardStores returns the lines of a function without the loads that follow a store in
// their block, or the only store in the first block, and without the variables that are then unread.
func forwardStores(body []string) []string {
	variables, values := findVariables(body), map[string]string{}
	// owners has, for each line, the variable that it is needless without.
	lines, owners := slices.Clone(body), make([]*variable, len(body))
	block := -1
	for i, line := range lines {
		if line != "" && line[0] != ' ' {
			block++
		}
		name, _, _ := strings.Cut(strings.TrimSpace(line), " = ")
		if v := variables[name]; v != nil && !v.escapes {
			if owners[i] = v; name != v.name {
				lines[i] = ""
			}
		}
		m := access().FindStringSubmatch(line)
		if m == nil || variables[m[5]] == nil || variables[m[5]].escapes {
			continue
		}
		v := variables[m[5]]
		switch lines[i] = strings.Replace(line, ", "+m[4]+", align", ", ptr "+v.name+", align", 1); {
		case m[1] == "":
			v.value, v.valueType, v.block, owners[i] = cmp.Or(values[m[3]], m[3]), m[2], block, v
		case v.block != block && (v.block != 0 || v.stores > 1):
			v.loaded = true
		case v.valueType != m[2]:
			lines[i] = fmt.Sprintf("  %s = addrspacecast %s %s to %s", m[1], v.valueType, v.value, m[2])
		case !strings.HasPrefix(v.value, "%"): // the back end would fold a constant, though the result be undefined
			v.loaded = true
		default:
			values[m[1]], lines[i] = v.value, ""
		}
	}
	var kept []string
	for i, line := range lines {
		if line != "" && (owners[i] == nil || owners[i].loaded) {
			kept = append(kept, localName().ReplaceAllStringFunc(line, func(name string) string { return cmp.Or(values[name], name) }))
		}
	}
	return kept
}
