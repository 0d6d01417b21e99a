package engine

import (
	"context"
	"errors"
	"time"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/interp/machine"
)

// clock holds the phases of one run to --timeout together.
type clock struct {
	start   time.Time
	timeout time.Duration
}

func (c *clock) context(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithDeadline(ctx, c.start.Add(c.timeout))
}

// isLate reports whether half of the time is used up. The rest is not to be spent on checks that a pass can do without.
func (c *clock) isLate() bool { return c.timeout > 0 && time.Since(c.start) > c.timeout/2 }

// pause leaves the opening of a device out of the run's time. Only a session's
// first run has to wait for it, and a test's verdict must not depend on its place in the suite.
func (c *clock) pause(open func() error) error {
	before := time.Now()
	err := open()
	c.start = c.start.Add(time.Since(before))
	return err
}

// phase runs one part of the run. If the time is up when that ends, it takes the
// blame, in the words of doing, and not the part that comes next.
func (c *clock) phase(ctx context.Context, doing any, body func(context.Context) error) error {
	ctx, cancel := c.context(ctx)
	defer cancel()
	err := body(ctx)
	ended := ctx.Err()
	if deadline, _ := ctx.Deadline(); ended == nil && !time.Now().Before(deadline) {
		ended = context.DeadlineExceeded // its timer has yet to fire
	}
	if ended == nil || err != nil && !errors.Is(err, ended) {
		return err
	}
	var pos diag.Pos
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		pos = d.Pos
	}
	return diag.Stopped(pos, ended, "%s", doing).Hint("raise %s", diag.Flag("--timeout"))
}

// explain returns the diagnostic for an error, which for a timeout says where the time went.
func (c *clock) explain(err error, e *entry.Entry) *diag.Diagnostic {
	cause := diag.From(err, diag.Input)
	pos := cause.Pos
	stopped, inReference := errors.AsType[*machine.TimeoutError](err)
	if inReference {
		pos = stopped.Pos
	}
	switch {
	case errors.Is(err, context.Canceled):
		return diag.Errorf(pos, diag.Device, "interrupted: %w", context.Canceled)
	case !errors.Is(err, context.DeadlineExceeded):
		return cause
	}
	d := diag.Stopped(pos, err, "%s", cause.Text()).Adopt(cause)
	if c.timeout == 0 {
		return d
	}
	d = d.Reword("timeout after %s: %s", c.timeout, d.Text())
	switch {
	case len(d.Hints) > 0:
		return d
	case inReference && e != nil && pos == e.Pos:
		return d.Hint("the launch is too large to check in that time: raise %s, or use a smaller grid", diag.Flag("--timeout"))
	case inReference:
		return d.Hint("look for an endless loop here, or raise %s", diag.Flag("--timeout"))
	}
	return d.Hint("raise %s if the kernel needs longer", diag.Flag("--timeout"))
}
