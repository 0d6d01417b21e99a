package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func newManCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "man",
		Short:  "Print the manual page",
		Hidden: true,
		Args:   cobra.NoArgs,
		Run:    func(cmd *cobra.Command, _ []string) { writeManual(cmd.OutOrStdout(), cmd.Root()) },
	}
}

// writeManual writes one page for all commands, from their help.
func writeManual(w io.Writer, root *cobra.Command) {
	fmt.Fprintf(w, ".TH VKRUN 1 \"\" \"vkrun %s\"\n.SH NAME\nvkrun \\- %s\n", roff(root.Version), roff(root.Short))
	fmt.Fprint(w, ".SH SYNOPSIS\n.B vkrun\n.I FILE\n[flags]\n.br\n.B vkrun\n.I COMMAND\n[flags]\n.SH DESCRIPTION\n")
	writeCommand(w, root, pflag.NewFlagSet("", pflag.ContinueOnError))
	fmt.Fprint(w, ".SH COMMANDS\n")
	for _, cmd := range root.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		fmt.Fprintf(w, ".SS vkrun %s\n", roff(cmd.Use))
		if cmd.Long == root.Long {
			fmt.Fprint(w, "The same as vkrun FILE.\n")
		} else {
			writeCommand(w, cmd, root.Flags())
		}
	}
	fmt.Fprint(w, `.SH ENVIRONMENT
.TP
.B VKRUN_DEVICE
The default of \-\-device.
.TP
.B VKRUN_VALIDATE
If 1, runs under the Vulkan validation layer, and fails on any message.
`)
}

// writeCommand describes a command, and only names the flags that have been described already.
func writeCommand(w io.Writer, cmd *cobra.Command, described *pflag.FlagSet) {
	text := cmd.Long
	if text == "" {
		text = cmd.Short + "."
	}
	for paragraph := range strings.SplitSeq(strings.TrimSpace(text), "\n\n") {
		fmt.Fprintf(w, ".PP\n%s\n", roff(paragraph))
	}
	if cmd.Example != "" {
		fmt.Fprintf(w, ".PP\n.nf\n%s\n.fi\n", roff(cmd.Example))
	}
	var shared []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		if same := described.Lookup(f.Name); same != nil && same.Usage == f.Usage {
			shared = append(shared, "--"+f.Name)
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		name := "--" + f.Name
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		fmt.Fprintf(w, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff(name), roff(value), roff(usage))
	})
	if len(shared) > 0 {
		fmt.Fprintf(w, ".PP\nAs above: %s.\n", roff(strings.Join(shared, ", ")))
	}
}

// roff escapes text, so that no line of it is taken for a request.
func roff(text string) string {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "\n.", "\n\\&.", "\n'", "\n\\&'").Replace("\n" + text)[1:]
}
