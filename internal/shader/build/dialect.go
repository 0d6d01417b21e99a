package build

import (
	"context"
	"regexp"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/tools"
)

// serialize returns the binary of the spirv.module in an MLIR file: the one that --module names, or the only one.
func serialize(ctx context.Context, p *load.Program, file *diag.File) ([]byte, error) {
	var kept strings.Builder
	var names []string
	end, found := "", 0
	for line := range strings.Lines(file.Text) {
		code := strings.TrimLeft(line, " \t")
		if name, starts := strings.CutPrefix(code, "spirv.module"); starts && end == "" {
			name, _, _ = strings.Cut(strings.TrimSpace(name), " ")
			if names = append(names, name); p.Spec.Module == "" || name == "@"+p.Spec.Module {
				end, found = line[:len(line)-len(code)]+"}", found+1
			}
		}
		// Other lines stay as empty ones, so that positions are those of the file. Aliases may be used in the module.
		if end != "" || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "!") {
			kept.WriteString(line)
		} else {
			kept.WriteString("\n")
		}
		if end != "" && strings.HasPrefix(line, end) && !strings.HasSuffix(strings.TrimSpace(line), "{") {
			end = ""
		}
	}
	if found == 0 {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s has no spirv.module @%s", p.Name, p.Spec.Module).Hint("it has %s", diag.List(names))
	} else if found > 1 {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s has %d spirv.modules to choose from", p.Name, found).Hint("pick one with %s: %s",
			diag.Flag("--module"), diag.List(names))
	}
	text := kept.String()
	if len(names) == 1 && regexp.MustCompile(`^(?:\s|//.*\n)*spirv\.module`).MatchString(file.Text) {
		text = file.Text // it is all of the file, however that is indented
	}
	return tools.SerializeSPIRV(ctx, p.Spec.MLIRBin, file, text)
}
