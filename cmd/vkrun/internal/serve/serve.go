// Package serve runs commands for the Python package, one at a time and on one session,
// with sources and arrays that are passed in memory.
//
// A message is a line of JSON, followed by the blobs whose sizes it lists. The package
// and the program are shipped together, so the format has no version.
package serve

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/vkrun/vkrun/internal/args"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
)

// grace is how long a command has to stop its tools and remove their files, once the caller is gone.
const grace = time.Second

// Outcome is how a command has ended.
type Outcome struct {
	ExitCode int
	JSON     []byte
	Stderr   string
}

// A Runner runs a command on the words that follow its name.
type Runner func(ctx context.Context, name string, words []string) Outcome

// Serve answers the requests on conn. It returns when the caller closes that or ctx ends, even if a
// command is stuck in a driver. The session is never closed: the process should exit.
func Serve(ctx context.Context, conn io.ReadWriter, run Runner) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	requests, ended := make(chan *request), make(chan error, 2)
	go func() { // it reads on during a command, and so sees the caller go
		defer cancel()
		defer close(requests)
		for in := bufio.NewReader(conn); ; {
			r, err := readRequest(in)
			if err != nil {
				ended <- err
				return
			}
			requests <- r
		}
	}()
	idle := make(chan struct{})
	go func() {
		defer cancel()
		defer close(idle)
		session := engine.NewSession()
		for r := range requests {
			if err := answer(ctx, session, r, run).write(conn); err != nil {
				ended <- err
				return
			}
		}
	}()
	<-ctx.Done()
	select {
	case <-idle:
	case <-time.After(grace):
	}
	select {
	case err := <-ended:
		if !errors.Is(err, io.EOF) {
			return err
		}
	default:
	}
	return nil
}

func answer(ctx context.Context, session *engine.Session, r *request, run Runner) *reply {
	call := &Call{Session: session, sources: map[string][]byte{}, supplied: map[string]*args.Supplied{}, positions: map[*args.Supplied]int{}}
	for name, blob := range r.Sources {
		call.sources[name] = r.blobs[blob]
	}
	for i, v := range r.Values {
		s := v.supplied(r.blobs)
		call.supplied[v.Key], call.positions[s] = s, i
	}
	words := make([]string, len(r.Words))
	for i, word := range r.Words {
		words[i] = string(word)
	}
	reply := &call.reply
	if err := os.Chdir(string(r.Dir)); err != nil {
		d := diag.From(err, diag.Input)
		reply.ExitCode, reply.Text, reply.Output = d.Kind.ExitCode(), d.Render(), []byte("{}")
		return reply
	}
	outcome := run(context.WithValue(args.WithSupplied(ctx, call.supplied), callKey{}, call), r.Command, words)
	reply.ExitCode, reply.Output = outcome.ExitCode, outcome.JSON
	reply.Text += outcome.Stderr
	reply.Retire = reply.Retire || outcome.ExitCode == diag.Device.ExitCode()
	return reply
}
