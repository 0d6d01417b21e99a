package everyday_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/testenv"
	"github.com/vkrun/vkrun/internal/testenv/testkernel"
)

// A pair's times say something only if both sides compute what the MLIR means.
func TestEachKernelAndItsTwinAgreeWithTheReference(t *testing.T) {
	kernels, err := filepath.Glob("*.mlir")
	require.NoError(t, err)
	require.NotEmpty(t, kernels)
	runner := testkernel.NewRunner(t)
	for _, path := range kernels {
		name := strings.TrimSuffix(path, ".mlir")
		t.Run(name, func(t *testing.T) {
			kernel, err := os.ReadFile(path)
			require.NoError(t, err)
			runner.Pass(t, string(kernel), "--rounds 1")

			shader, err := os.ReadFile(name + ".comp")
			require.NoError(t, err)
			binary := filepath.Join(t.TempDir(), name+".spv")
			require.NoError(t, os.WriteFile(binary, testenv.GLSL(t, string(shader)), 0o600))
			runner.Pass(t, string(kernel), "--rounds 1 --spirv "+binary)
		})
	}
}
