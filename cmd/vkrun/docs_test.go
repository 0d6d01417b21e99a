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

// The manual's commands are tests. Those of a page run in order, in one scratch folder:
//
//   - In an sh block, each line is a command. It has to end with status 0, or with one that its
//     "# exits N" names.
//   - In a console block, a command follows "$ ", and has to print the lines below it. A line
//     "…" stands for any lines. Those that name the device or a time may read otherwise.
//   - A command that starts with make or go builds the project, as CI's stages do. Only its
//     target or package has to exist.
//
// An HTML comment ahead of a block changes that. "file: NAME" saves the block as a file,
// "needs: TOOL, ..." skips it without those tools, or with "opencl" without such a device, and
// "not run: REASON" only checks the flags of its vkrun commands.

// codeBlock is a fenced block of a Markdown page.
type codeBlock struct {
	comment, language string
	lines             []string
}

func codeBlocks(page string) (blocks []*codeBlock) {
	var open *codeBlock
	comment := ""
	for line := range strings.SplitSeq(page, "\n") {
		language, isFence := strings.CutPrefix(line, "```")
		switch {
		case isFence && open == nil:
			open = &codeBlock{comment: comment, language: language}
			blocks = append(blocks, open)
		case isFence:
			open, comment = nil, ""
		case open != nil:
			open.lines = append(open.lines, line)
		case strings.HasPrefix(line, "<!--"):
			comment = strings.TrimSpace(strings.TrimSuffix(line[len("<!--"):], "-->"))
		case line != "":
			comment = ""
		}
	}
	return blocks
}

// shownCommand is a command line, and what the page shows of its output.
type shownCommand struct {
	line   string
	output []string
}

func (b *codeBlock) commands() (commands []shownCommand) {
	for _, line := range b.lines {
		command, isPrompt := strings.CutPrefix(line, "$ ")
		switch {
		case b.language == "sh" && line != "", b.language == "console" && isPrompt:
			commands = append(commands, shownCommand{line: command})
		case b.language == "console":
			last := &commands[len(commands)-1]
			last.output = append(last.output, line)
		}
	}
	return commands
}

// outputPattern matches the whole of what the command may print.
func (c shownCommand) outputPattern() *regexp.Regexp {
	var pattern strings.Builder
	for _, line := range c.output {
		switch key, _, _ := strings.Cut(line, "  "); key {
		case "…":
			pattern.WriteString(`(.*\n)*`)
		case "device", "time":
			pattern.WriteString(key + `  .*\n`)
		default:
			pattern.WriteString(regexp.QuoteMeta(line) + `\n`)
		}
	}
	return regexp.MustCompile("^" + pattern.String() + "$")
}

func TestDocumentedCommands(t *testing.T) {
	for path, page := range manualPages(t) {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			dir := scratchCheckout(t, page)
			for _, block := range codeBlocks(page) {
				runBlock(t, dir, block)
			}
		})
	}
}

// scratchCheckout has bin/vkrun, and a copy of each folder of kernels that the page names.
func scratchCheckout(t *testing.T, page string) string {
	dir := t.TempDir()
	vkrun, err := exec.LookPath("vkrun")
	require.NoError(t, err)
	require.NoError(t, os.Symlink(filepath.Dir(vkrun), filepath.Join(dir, "bin")))
	for _, name := range []string{"benchmarks", "examples", "kernels", "testdata"} {
		if strings.Contains(page, " "+name+"/") {
			require.NoError(t, os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(testenv.Root(), name))))
		}
	}
	return dir
}

func runBlock(t *testing.T, dir string, block *codeBlock) {
	require.NotEmpty(t, block.language, "without a language, this block's commands would not be run: %q", block.lines)
	kind, detail, _ := strings.Cut(block.comment, ": ")
	if kind == "file" {
		require.NoError(t, os.WriteFile(filepath.Join(dir, detail), []byte(strings.Join(block.lines, "\n")+"\n"), 0o600))
		return
	}
	for _, command := range block.commands() {
		t.Run("", func(t *testing.T) {
			switch program, _, _ := strings.Cut(command.line, " "); {
			case program == "make" || program == "go":
				checkBuild(t, command.line)
			case kind == "not run":
				checkFlags(t, command.line)
			case kind == "needs":
				needTools(t, detail)
				fallthrough
			default:
				runCommand(t, dir, command)
			}
		})
	}
}

func needTools(t *testing.T, list string) {
	for tool := range strings.SplitSeq(list, ", ") {
		if tool != "opencl" {
			testenv.Tool(t, tool)
		} else if !hasOpenCL() {
			testenv.Missing(t, openCLDevice)
		}
	}
}

func runCommand(t *testing.T, dir string, command shownCommand) {
	want, status := []string{"0"}, 0
	if _, comment, ok := strings.Cut(command.line, "# exits "); ok {
		want = regexp.MustCompile(`\d+`).FindAllString(comment, -1)
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", command.line)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	require.NoError(t, err)
	assert.Contains(t, want, strconv.Itoa(status), "%s\n%s", command.line, output)
	if command.output != nil {
		assert.Regexp(t, command.outputPattern(), string(output), command.line)
	}
}

func checkBuild(t *testing.T, command string) {
	words := strings.Fields(command)
	if words[0] == "make" {
		assert.Contains(t, readProjectFile(t, "Makefile"), "\n"+words[1]+":", command)
	}
	for _, word := range words {
		if words[0] == "go" && strings.HasPrefix(word, "./") {
			assert.DirExists(t, filepath.Join(testenv.Root(), strings.TrimSuffix(word, "...")), command)
		}
	}
}

func checkFlags(t *testing.T, command string) {
	match := regexp.MustCompile(`^(?:bin/)?vkrun( [^#|>]*)`).FindStringSubmatch(command)
	if match == nil {
		return
	}
	words, err := source.Split(match[1])
	require.NoError(t, err, command)
	cmd, rest, err := newRootCommand().Find(words)
	require.NoError(t, err, command)
	assert.NoError(t, cmd.ParseFlags(rest), command)
}

func TestCodeBlocks(t *testing.T) {
	blocks := codeBlocks("vkrun is prose.\n<!-- not run: slow -->\n\n```sh\nvkrun a\n```\n```console\n$ vkrun b\ntime  1 s\n…\nend.\n```\n")
	require.Len(t, blocks, 2)
	assert.Equal(t, "not run: slow", blocks[0].comment)
	assert.Equal(t, []shownCommand{{line: "vkrun a"}}, blocks[0].commands())
	assert.Empty(t, blocks[1].comment)
	pattern := blocks[1].commands()[0].outputPattern()
	assert.Regexp(t, pattern, "time  2 s\nany\nlines\nend.\n")
	assert.NotRegexp(t, pattern, "time  2 s\nend!\n")
	assert.NotRegexp(t, pattern, "time  2 s\nend.\nmore\n")
}

func TestTheManualHasEveryFlag(t *testing.T) {
	manual := readProjectFile(t, "docs/reference/cli.md")
	for _, cmd := range []*cobra.Command{newRunCommand(), newCompileCommand(), newDevicesCommand(), newKernelsCommand()} {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			short := f.Shorthand != "" && strings.Contains(manual, "`-"+f.Shorthand)
			assert.True(t, f.Hidden || short || strings.Contains(manual, "`--"+f.Name), "docs/reference/cli.md lacks --%s", f.Name)
		})
	}
}
