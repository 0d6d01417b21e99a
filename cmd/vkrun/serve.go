package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/serve"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/spec"
)

func newServeCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "serve",
		Short:  "Run the Python package's commands, which come over a socket on standard input",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			conn, err := net.FileConn(os.Stdin)
			if err != nil {
				return diag.Errorf(diag.Pos{}, diag.Input, "vkrun serve needs a socket as its standard input").Hint("the Python package starts it; see docs/python.md")
			}
			return serve.Serve(cmd.Context(), conn, runServed)
		},
	}
}

var servedCommands = map[string]func() *cobra.Command{
	"run": newRunCommand, "compile": newCompileCommand, "diff": newDiffCommand, "bench": newBenchCommand, "profile": newProfileCommand,
}

// runServed is execute for one call of the Python package.
func runServed(ctx context.Context, name string, words []string) serve.Outcome {
	var stdout, stderr bytes.Buffer
	err := fmt.Errorf("there is no command %q", name)
	if newCommand := servedCommands[name]; newCommand != nil {
		cmd := newCommand()
		cmd.SilenceErrors, cmd.SilenceUsage = true, true
		cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return serve.KeywordError(cmd.Flags(), err) })
		cmd.SetIn(strings.NewReader(""))
		cmd.SetOut(&stdout)
		cmd.SetErr(&stderr)
		cmd.SetArgs(joinLists(cmd.Flags(), words))
		err = cmd.ExecuteContext(ctx)
	}
	status, printed := errors.AsType[exitStatus](err)
	if err == nil && !json.Valid(stdout.Bytes()) { // as with --help
		err = errors.New(stdout.String())
		stdout.Reset()
	}
	if err != nil && !printed {
		d := serve.From(ctx).Spell(diag.From(err, diag.Input))
		if status = exitStatus(d.Kind.ExitCode()); stdout.Len() == 0 {
			_ = report.WriteJSON(&stdout, report.Failure(d)) // a Buffer cannot fail
		} else {
			stderr.WriteString(d.Render())
		}
	}
	return serve.Outcome{ExitCode: int(status), JSON: stdout.Bytes(), Stderr: stderr.String()}
}

// joinLists puts commas between the values of a flag that would keep only its last. A list in Python comes as a FLAG=ITEM for each item.
func joinLists(set *pflag.FlagSet, words []string) (joined []string) {
	first := map[*pflag.Flag]int{}
	for i, word := range words {
		if word == "--" {
			return append(joined, words[i:]...)
		}
		name, item, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
		flag := set.Lookup(name)
		if len(name) == 1 {
			flag = set.ShorthandLookup(name)
		}
		if at, repeated := first[flag]; repeated && hasValue && flag != nil && spec.LastWins(flag) {
			joined[at] += "," + item
		} else {
			first[flag], joined = len(joined), append(joined, word)
		}
	}
	return joined
}

// openSession returns a command's session, and what ends its use. That of vkrun serve stays open for the next call.
func openSession(ctx context.Context) (session *engine.Session, release func() error) {
	if call := serve.From(ctx); call != nil {
		return call.Session, func() error { return nil }
	}
	session = engine.NewSession()
	return session, session.Close
}
