package tools

import (
	"cmp"
	"context"
	"strconv"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
)

var (
	// versionComment is the line of a disassembly's header that says which version the binary had.
	versionComment = lazy.Regexp(`(?m)^; Version: (1\.[0-6])\s*$`)
	assemblerError = lazy.Regexp(`error: (\d+): (\d+): (.*)`)
)

// AssembleSPIRV returns the binary of SPIR-V assembly. targetEnv is as spirv-as spells it. If it
// is "", the version is the one in the text's header or, without one, 1.3.
func AssembleSPIRV(ctx context.Context, name, text, targetEnv string) ([]byte, error) {
	path, err := find("SPIR-V assembly", "spirv-tools", "spirv-as")
	if err != nil {
		return nil, err
	}
	if header := versionComment().FindStringSubmatch(text); header != nil && targetEnv == "" {
		targetEnv = "spv" + header[1]
	}
	targetEnv = cmp.Or(targetEnv, "spv1.3")
	if _, err := glslangTarget(targetEnv); err != nil {
		return nil, err
	}
	binary, err := run(ctx, []byte(text), path, "--target-env", targetEnv, "-", "-o", "-")
	return binary, explain(ctx, err, name, func(complaint string) *diag.Diagnostic {
		m := assemblerError().FindStringSubmatch(complaint)
		if m == nil {
			return nil
		}
		return diag.Errorf(diag.NewFile(name, text).At(number(m[1]), number(m[2])), diag.Input, "%s", m[3])
	})
}

// number returns the value of digits, or 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
