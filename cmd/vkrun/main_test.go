package main

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/vkrun/vkrun/internal/testenv"
	"github.com/vkrun/vkrun/internal/testenv/testdevice"
)

// suite prepares the environment in the test process, and not in each vkrun that it starts.
type suite struct{ *testing.M }

func (s suite) Run() int {
	testenv.UsePoCL()
	testdevice.ValidateEverywhere()
	// Under nohup every vkrun would inherit an ignored SIGHUP. A handled one is not inherited.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	return s.M.Run()
}

func TestMain(m *testing.M) {
	testscript.Main(suite{m}, map[string]func(){"vkrun": main})
}

// TestScripts runs testdata/script. Beside testscript's own commands, a script has:
//
//	exits N PROGRAM ARG...   like exec, for a program that must end with status N
//	needs TOOL...            puts outside tools on PATH, or skips the script
//	needs-opencl             skips the script unless there is an OpenCL device for SPIR-V
//
// $ROOT is the project's folder, [lavapipe] holds if that is the default device, and
// [loop-limit] if the default device cannot run a loop of 70,000 iterations.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join(testenv.Root(), "testdata", "script"),
		RequireExplicitExec: true,
		Setup:               passEnvironment,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "needs": needs, "needs-opencl": needsOpenCL},
		Condition: func(name string) (bool, error) {
			switch name {
			case "lavapipe":
				out, err := exec.CommandContext(t.Context(), "vkrun", "copy", "-D", "N=4", "--check", "off").Output()
				return strings.Contains(string(out), "llvmpipe"), err
			case "radv":
				_, err := os.Stat("/usr/share/vulkan/icd.d/radeon_icd.x86_64.json")
				return err == nil, nil
			case "loop-limit":
				long := filepath.Join(testenv.Root(), "testdata", "regressions", "loop-over-65535.mlir")
				return exec.CommandContext(t.Context(), "vkrun", long).Run() != nil, nil
			}
			return false, errors.New("unknown condition " + name)
		},
	})
}

func passEnvironment(env *testscript.Env) error {
	env.Setenv("ROOT", testenv.Root())
	env.Values[scriptKey{}] = env.T()
	for _, variable := range os.Environ() {
		for _, prefix := range []string{"VK_", "VKRUN_", "OCL_", "LD_LIBRARY_PATH=", "DYLD_"} {
			if strings.HasPrefix(variable, prefix) {
				env.Vars = append(env.Vars, variable)
			}
		}
	}
	env.Setenv("XDG_CACHE_HOME", filepath.Join(env.WorkDir, ".cache"))
	env.Setenv("XDG_RUNTIME_DIR", env.WorkDir)
	return nil
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits N PROGRAM ARG...")
	}
	err, status := ts.Exec(args[1], args[2:]...), 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func needs(ts *testscript.TestScript, _ bool, tools []string) {
	bin := ts.MkAbs(".tools")
	ts.Check(os.MkdirAll(bin, 0o777))
	ts.Setenv("PATH", bin+string(os.PathListSeparator)+ts.Getenv("PATH"))
	for _, tool := range tools {
		path, found := testenv.Find(tool)
		if !found {
			missing(ts, tool)
		}
		ts.Check(os.Symlink(path, filepath.Join(bin, tool)))
	}
}

func needsOpenCL(ts *testscript.TestScript, _ bool, _ []string) {
	if !hasOpenCL() {
		missing(ts, openCLDevice)
	}
}

const openCLDevice = "an OpenCL device that takes SPIR-V"

func hasOpenCL() bool {
	return exec.Command("vkrun", "compile", "copy", "--target", "device", "--device", "opencl", "-o", os.DevNull).Run() == nil
}

func missing(ts *testscript.TestScript, what string) {
	if os.Getenv("VKRUN_REQUIRE_TOOLS") != "" {
		ts.Fatalf("%s is not installed, and VKRUN_REQUIRE_TOOLS is set", what)
	}
	ts.Value(scriptKey{}).(testscript.T).Skip(what + " is not installed; see docs/guides/development.md")
}

// scriptKey finds a script's own test among its values.
type scriptKey struct{}
