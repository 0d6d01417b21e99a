// Package testenv finds the outside tools that tests use as oracles.
package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// llvmVersion is the release of LLVM and MLIR whose behaviour vkrun follows.
const llvmVersion = "22"

// Root returns the folder that holds the project's go.mod. It is found once,
// at start, because tests may change their working directory.
func Root() string { return root }

var root = findRoot()

func findRoot() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Find returns the path of a tool such as spirv-val, glslangValidator,
// mlir-opt or FileCheck. The project's .tools/bin comes first, then the places
// that name the right LLVM version, then PATH.
func Find(name string) (path string, ok bool) {
	for _, candidate := range []string{
		filepath.Join(root, ".tools", "bin", name),
		filepath.Join("/usr/lib/llvm-"+llvmVersion, "bin", name),
		name + "-" + llvmVersion,
		name,
	} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, true
		}
	}
	return "", false
}

// Tool is like Find, but skips the test when the tool is missing. With
// VKRUN_REQUIRE_TOOLS set, as in CI, it fails the test instead.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, ok := Find(name)
	if !ok {
		Missing(t, name)
	}
	return path
}

// Missing ends a test that cannot run without what: as a skip, or as a failure
// when VKRUN_REQUIRE_TOOLS is set.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("VKRUN_REQUIRE_TOOLS") != "" {
		t.Fatalf("%s is not installed, and VKRUN_REQUIRE_TOOLS is set", what)
	}
	t.Skipf("%s is not installed; see docs/guides/development.md", what)
}

// ValidateSPIRV fails the test unless spirv-val accepts the binary for a target
// environment such as "vulkan1.1" or "opencl2.2".
func ValidateSPIRV(t testing.TB, binary []byte, env string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Tool(t, "spirv-val"), "--target-env", env, "-")
	cmd.Stdin = bytes.NewReader(binary)
	out, err := cmd.CombinedOutput()
	if err == nil {
		return
	}
	if outdated(binary, env, out) {
		Missing(t, "a spirv-val that knows Vulkan 1.4 and cooperative matrices")
	}
	t.Fatalf("spirv-val --target-env %s: %v\n%s", env, err, out)
}

// outdated reports whether spirv-val failed only because it is older than what
// it was asked to check, as the one in Debian 12 can be.
func outdated(binary []byte, env string, out []byte) bool {
	if bytes.Contains(binary, []byte("SPV_KHR_cooperative_matrix")) {
		return bytes.Contains(out, []byte("Invalid capability operand: 6022"))
	}
	return env == "vulkan1.4" && bytes.Contains(out, []byte("Unrecognized target env"))
}

// GLSL compiles a compute shader for Vulkan 1.1 with glslang.
func GLSL(t testing.TB, source string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "shader.spv")
	cmd := exec.CommandContext(t.Context(), Tool(t, "glslangValidator"),
		"--target-env", "vulkan1.1", "-o", path, "--stdin", "-S", "comp")
	cmd.Stdin = bytes.NewReader([]byte(source))
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	binary, err := os.ReadFile(path)
	require.NoError(t, err)
	return binary
}
