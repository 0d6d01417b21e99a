package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/source"
	"github.com/vkrun/vkrun/internal/testenv"
)

// codeBlock is a fenced or indented block of a Markdown page.
type codeBlock struct {
	// comment is the HTML comment ahead of it: "file: NAME", "needs: TOOL", "needs: opencl" or "not run: REASON".
	comment string
	lines   []string
}

func codeBlocks(page string) (blocks []*codeBlock) {
	var open *codeBlock
	comment, fenced, afterBlank := "", false, true
	start := func() {
		open, comment = &codeBlock{comment: comment}, ""
		blocks = append(blocks, open)
	}
	for line := range strings.SplitSeq(page, "\n") {
		trimmed := strings.TrimSpace(line)
		indented, isIndented := strings.CutPrefix(line, "    ")
		switch {
		case strings.HasPrefix(trimmed, "```"):
			if fenced, open = !fenced, nil; fenced {
				start()
			}
		case fenced:
			open.lines = append(open.lines, line)
		case isIndented && (open != nil || afterBlank):
			if open == nil {
				start()
			}
			open.lines = append(open.lines, indented)
		case strings.HasPrefix(trimmed, "<!--"):
			comment, open = strings.TrimSpace(strings.TrimSuffix(trimmed[len("<!--"):], "-->")), nil
		case trimmed != "":
			comment, open = "", nil
		}
		afterBlank = trimmed == ""
	}
	return blocks
}

// commands returns the lines of a block that call vkrun. Where there are prompts, the rest is output.
func (b *codeBlock) commands() (commands []string) {
	text := strings.ReplaceAll(strings.Join(b.lines, "\n"), "\\\n", " ")
	pattern := `(?m)^((?:\w+=\S+ )*(?:bin/)?vkrun(?: .*)?)$`
	if strings.HasPrefix(text, "$ ") {
		pattern = `(?m)^\$ (.*\bvkrun\b.*)$`
	}
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		commands = append(commands, match[1])
	}
	return commands
}

// TestDocumentedCommands runs every vkrun command that the README and the docs
// show, page by page in a scratch folder. Each must end with status 0, or with
// the one in its "# exits N". Of a block that is not run, the flags must exist.
func TestDocumentedCommands(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	require.NoError(t, err)
	grouped, err := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*", "*.md"))
	require.NoError(t, err)
	for _, path := range append(append(pages, grouped...), filepath.Join(testenv.Root(), "README.md")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			page, err := os.ReadFile(path)
			require.NoError(t, err)
			dir := scratchCheckout(t)
			for _, block := range codeBlocks(string(page)) {
				runBlock(t, dir, block)
			}
		})
	}
}

// scratchCheckout has the project's kernels, bin/vkrun, and kernel.mlir for any kernel.
func scratchCheckout(t *testing.T) string {
	dir := t.TempDir()
	vkrun, err := exec.LookPath("vkrun")
	require.NoError(t, err)
	require.NoError(t, os.Symlink(filepath.Dir(vkrun), filepath.Join(dir, "bin")))
	for _, name := range []string{"benchmarks", "examples", "kernels", "testdata"} {
		require.NoError(t, os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(testenv.Root(), name))))
	}
	require.NoError(t, os.Link(filepath.Join(dir, "examples", "add.mlir"), filepath.Join(dir, "kernel.mlir")))
	return dir
}

func runBlock(t *testing.T, dir string, block *codeBlock) {
	kind, detail, _ := strings.Cut(block.comment, ": ")
	if kind == "file" {
		require.NoError(t, os.WriteFile(filepath.Join(dir, detail), []byte(strings.Join(block.lines, "\n")+"\n"), 0o600))
		return
	}
	for _, command := range block.commands() {
		if kind == "not run" {
			checkFlags(t, command)
			continue
		}
		t.Run("", func(t *testing.T) {
			if block.comment == "needs: opencl" && !hasOpenCL() {
				testenv.Missing(t, openCLDevice)
			} else if kind == "needs" && detail != "opencl" {
				testenv.Tool(t, detail)
			}
			runCommand(t, dir, command)
		})
	}
}

func runCommand(t *testing.T, dir, command string) {
	want, status := "0", 0
	if match := regexp.MustCompile(`# exits (\d+)`).FindStringSubmatch(command); match != nil {
		want = match[1]
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	require.NoError(t, err)
	assert.Equal(t, want, strconv.Itoa(status), "%s\n%s", command, output)
}

func checkFlags(t *testing.T, command string) {
	line := regexp.MustCompile(`vkrun([^#|>]*)`).FindStringSubmatch(command)[1]
	words, err := source.Split(line)
	require.NoError(t, err, command)
	cmd, rest, err := newRootCommand().Find(words)
	require.NoError(t, err, command)
	assert.NoError(t, cmd.ParseFlags(rest), command)
}

func TestCodeBlocks(t *testing.T) {
	blocks := codeBlocks("vkrun is prose.\n\n<!-- not run: slow -->\n\n    A=1 vkrun a \\\n    b\n    make\n\nText.\n```console\n$ vkrun c\nvkrun 1.0\n```\n")
	require.Len(t, blocks, 2)
	assert.Equal(t, "not run: slow", blocks[0].comment)
	assert.Equal(t, []string{"A=1 vkrun a  b"}, blocks[0].commands())
	assert.Equal(t, []string{"vkrun c"}, blocks[1].commands())
}

func TestTheManualHasEveryFlag(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "reference", "cli.md"))
	require.NoError(t, err)
	for _, cmd := range []*cobra.Command{newRunCommand(), newCompileCommand(), newDevicesCommand(), newKernelsCommand()} {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			short := f.Shorthand != "" && strings.Contains(string(manual), "`-"+f.Shorthand)
			assert.True(t, f.Hidden || short || strings.Contains(string(manual), "`--"+f.Name), "docs/reference/cli.md lacks --%s", f.Name)
		})
	}
}
