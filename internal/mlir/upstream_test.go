package mlir

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/testenv"
)

// Whatever we print, from the source or from upstream's generic form, must mean to upstream what the source does.
func TestAgainstUpstream(t *testing.T) {
	tool := testenv.Tool(t, "mlir-opt")
	generic := func(text string) string {
		var stderr strings.Builder
		cmd := exec.Command(tool, "--mlir-print-op-generic", "--mlir-print-local-scope")
		cmd.Stdin, cmd.Stderr = strings.NewReader(text), &stderr
		out, err := cmd.Output()
		require.NoError(t, err, stderr.String())
		return string(out)
	}
	for path, text := range readFiles(t, "valid/*.mlir") {
		m, want := mustParse(t, path, text), generic(text)
		require.Equal(t, want, generic(Print(m)), path)
		require.Equal(t, want, generic(PrintGeneric(m)), path)
		require.Equal(t, want, generic(Print(mustParse(t, path, want))), path)
	}
}
