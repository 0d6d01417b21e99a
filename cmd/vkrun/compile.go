package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/serve"
	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/safefile"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/verdict"
)

// compileCommand is one run of vkrun compile.
type compileCommand struct {
	*cobra.Command
	output, emit  string
	split, asJSON bool
	inputs        []string // the files that the source is, or names
	outputs       []compiled
	notes         []*diag.Diagnostic
}

// compiled is what one gpu.module became.
type compiled struct {
	Name string `json:"module"`
	Path string `json:"path,omitempty"`
	Text string `json:"text,omitempty"` // for --json without -o
	// Kernels has what the driver of --target device tells.
	Kernels []builtKernel `json:"kernels,omitempty"`
	data    []byte
	// askDriver, unless nil, returns Kernels.
	askDriver func() ([]builtKernel, error)
}

func newCompileCommand() *cobra.Command {
	c := &compileCommand{Command: &cobra.Command{
		Use:   "compile FILE",
		Short: "Compile kernels to SPIR-V; needs no device",
		Long: `Compile each gpu.module of FILE to a binary of its own. With several, -o names a
folder that gets a file for each, or --module picks one. With --target device, a driver
that can tell each kernel's registers and spills is asked for them.`,
		Example: `  vkrun compile kernel.mlir -o kernel.spv
  vkrun compile saxpy --emit asm`,
		Args: cobra.ArbitraryArgs,
	}}
	c.Flags().StringVarP(&c.output, "output", "o", "", "the `PATH` of the file or folder to write (default: standard output)")
	c.Flags().StringVar(&c.emit, "emit", "spirv", "the `FORM` to write: spirv, asm, core, abi (JSON), or mlir for the source as the parser gets it")
	c.Flags().BoolVar(&c.split, "split-input-file", false, `compile the parts between "// -----" lines one by one`)
	c.Flags().BoolVar(&c.asJSON, "json", false, "print one JSON object that lists the outputs, and nothing else")
	flags := spec.AddFlags(c.Flags(), spec.CompileFlags|spec.DeviceFlag|spec.DebugFlag)
	c.RunE = func(cmd *cobra.Command, args []string) error {
		name, err := fileArgument(cmd, args)
		if err != nil {
			return err
		}
		given, err := flags.Spec()
		if err != nil {
			return err
		}
		return c.run(name, given)
	}
	return c.Command
}

// extension returns the ending of files of the form that --emit names, or "".
func (c *compileCommand) extension() string {
	return map[string]string{"spirv": ".spv", "asm": ".spvasm", "core": ".core", "abi": ".json", "mlir": ".mlir"}[c.emit]
}

func (c *compileCommand) run(name string, given spec.Spec) error {
	if c.extension() == "" {
		return diag.Textf("%s: want spirv, asm, core, abi or mlir", diag.Flag("--emit", c.emit)).Err()
	}
	if given.Foreign() && (c.emit == "core" || c.emit == "abi") {
		return diag.Textf("%s describes vkrun's own binary: with %s, want spirv or asm", diag.Flag("--emit", c.emit), diag.Flag("--compiler")).Err()
	}
	if given.Foreign() && given.DebugInfo.Value {
		return diag.Textf("%s is for vkrun's own binary: with %s, have that compiler write the lines", diag.Switch("-g"), diag.Flag("--compiler")).Err()
	}
	// The process is short and keeps most of what it allocates, so collecting gains little.
	defer debug.SetGCPercent(debug.SetGCPercent(300))
	src, err := readSource(c.Command, name)
	if err != nil {
		return err
	}
	parts := []load.Source{src}
	if c.split {
		if parts, err = src.Split(); err != nil {
			return err
		}
	}
	c.inputs = []string{src.Path}
	for _, part := range parts {
		c.inputs = append(c.inputs, load.InputFiles(part, given)...)
	}
	if err := c.checkOutput(); err != nil {
		return err
	}
	session, release := openSession(c.Context())
	defer func() { _ = release() }()
	if !c.split {
		if err := c.compile(session, src, given, ""); err != nil {
			return err
		}
		return c.finish(nil)
	}
	var failures []*diag.Diagnostic
	for i, part := range parts {
		err := c.compile(session, part, given, fmt.Sprintf("%d-", i+1))
		if err != nil && !errors.Is(err, load.ErrNoKernel) {
			failures = append(failures, diag.From(err, diag.Input))
		}
	}
	if len(c.outputs) == 0 && len(failures) == 0 {
		return fmt.Errorf("no part of %s has a kernel", src.Name)
	}
	return c.finish(failures)
}

// checkOutput refuses, ahead of the work, a file that -o must not or cannot replace.
func (c *compileCommand) checkOutput() error {
	if info, err := os.Stat(c.output); c.output == "-" || err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return cmp.Or(safefile.Apart([]string{c.output}, c.inputs), safefile.Check(c.output))
}

func (c *compileCommand) note(notes ...*diag.Diagnostic) {
	if c.notes = append(c.notes, notes...); !c.asJSON {
		fmt.Fprint(c.ErrOrStderr(), report.Diagnostics(notes...))
	}
}

// finish writes the outputs, and reports the parts that have none.
func (c *compileCommand) finish(failures []*diag.Diagnostic) error {
	for _, out := range c.outputs {
		serve.From(c.Context()).ReturnFile(out.data)
	}
	if err := c.write(); err != nil {
		failures = append(failures, diag.From(err, diag.Input))
	} else {
		failures = append(failures, c.askDriver()...) // last, so that a driver's crash leaves the binary behind
	}
	words := serve.From(c.Context()).Spelling()
	result := struct {
		Schema  int              `json:"schema"`
		Status  verdict.Status   `json:"status"`
		Error   string           `json:"error,omitempty"`
		Outputs []compiled       `json:"outputs,omitempty"`
		Notes   []report.Message `json:"notes,omitempty"`
	}{report.Schema, verdict.Pass, report.Diagnostics(words.All(failures)...), c.outputs, report.Messages(words.All(c.notes))}
	var err error
	if len(failures) > 0 {
		result.Status, err = verdict.Error, exitStatus(failures[0].Kind.ExitCode())
	}
	if c.asJSON {
		_ = report.WriteJSON(c.OutOrStdout(), result) // stdout keeps the error
	} else {
		fmt.Fprint(c.ErrOrStderr(), result.Error)
	}
	return err
}

func (c *compileCommand) compile(session *engine.Session, src load.Source, given spec.Spec, prefix string) error {
	program, err := load.Resolve(src, given, false)
	if err != nil {
		return err
	}
	if c.note(program.Notes...); program.Spec.Lower != "" {
		if program, err = program.Lower(c.Context()); err != nil {
			return err
		}
		c.note(program.Notes...)
	}
	if c.emit == "mlir" {
		file, err := program.Readable(c.Context())
		if err == nil {
			c.outputs = append(c.outputs, compiled{Name: prefix + "source", data: []byte(file.Text)})
		}
		return err
	}
	results, err := session.Compile(c.Context(), program, c.emit == "core")
	if err != nil {
		return err
	}
	for _, result := range results {
		c.note(result.Diagnostics...)
		data, err := c.render(result)
		if err != nil {
			return diag.From(err, diag.Internal)
		}
		out := compiled{Name: prefix + result.ABI.Name, data: data}
		if program.Spec.Target == spec.TargetDevice {
			out.askDriver = func() ([]builtKernel, error) {
				return buildOnDevice(c.Context(), session, program.Spec.Selector(), result)
			}
		}
		c.outputs = append(c.outputs, out)
	}
	return nil
}

func (c *compileCommand) render(result *compile.Result) ([]byte, error) {
	switch c.emit {
	case "asm":
		text, err := spv.Disassemble(result.Words)
		return []byte(diag.Visible(text)), err
	case "core":
		return []byte(diag.Visible(result.Core)), nil
	case "abi":
		data, err := result.ABI.JSON()
		return report.VisibleJSON(data), err
	}
	return spv.Bytes(result.Words), nil
}

func (c *compileCommand) write() error {
	info, err := os.Stat(c.output)
	isFolder := err == nil && info.IsDir() || strings.HasSuffix(c.output, "/")
	toStdout := c.output == "" || c.output == "-"
	switch several := len(c.outputs) > 1; {
	case len(c.outputs) == 0 || c.output == os.DevNull || toStdout && serve.From(c.Context()) != nil:
		return nil
	case c.emit == "spirv" && toStdout && (c.asJSON || isTerminal(os.Stdout)):
		return diag.Errorf(diag.Pos{}, diag.Input, "SPIR-V is binary, and cannot be printed as text").
			Hint("add %s, or %s to read it", diag.Flag("-o", "kernel.spv"), diag.Flag("--emit", "asm"))
	case several && !isFolder && (toStdout && c.emit == "spirv" || !toStdout && (err == nil || filepath.Ext(c.output) == c.extension())):
		return diag.Errorf(diag.Pos{}, diag.Input, "there are %d binaries, and a file holds one", len(c.outputs)).
			Hint("name a folder with %s, or pick one with %s: %s", diag.Flag("-o"), diag.Flag("--module"), c.moduleNames())
	case toStdout:
		stdout := dataWriter(c.OutOrStdout(), os.Stdout)
		for i, out := range c.outputs {
			if c.asJSON {
				c.outputs[i].Text = string(out.data)
			} else {
				_, _ = stdout.Write(out.data) // stdout keeps the error
			}
		}
		_ = stdout.Flush()
		return nil
	case several || isFolder || c.split && filepath.Ext(c.output) == "":
		return c.writeFolder()
	}
	return c.outputs[0].save(c.output)
}

func (c *compiled) save(path string) error {
	err := safefile.WriteBytes(path, c.data)
	if err == nil {
		c.Path = path
	}
	return err
}

func (c *compileCommand) moduleNames() string {
	var names []string
	for _, out := range c.outputs {
		names = append(names, out.Name)
	}
	return strings.Join(names, ", ")
}
