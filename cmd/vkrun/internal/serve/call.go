package serve

import (
	"context"
	"slices"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/internal/args"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/value/npy"
	"github.com/vkrun/vkrun/internal/verdict"
)

// A Call is what a command shares with the program that has asked for it. The methods of a nil Call do nothing.
type Call struct {
	Session *engine.Session

	sources   map[string][]byte
	supplied  map[string]*args.Supplied
	positions map[*args.Supplied]int // in the request's Values
	reply     reply
}

type callKey struct{}

// From returns the call that a command is run for, or nil on the command line.
func From(ctx context.Context) *Call {
	call, _ := ctx.Value(callKey{}).(*Call)
	return call
}

// Source returns the contents of a FILE that has come with the call.
func (c *Call) Source(name string) (data []byte, ok bool) {
	if c != nil {
		data, ok = c.sources[name]
	}
	return data, ok
}

// Explain puts a run's diagnostics in the caller's words, and tells it why the run has failed, if it has.
func (c *Call) Explain(r *engine.Report) {
	if c == nil {
		return
	}
	if c.spellReport(r); r.Succeeded() {
		return
	}
	if c.reply.Retire = c.reply.Retire || r.DeviceFailed; c.reply.Failed == nil {
		c.reply.Failed = new(report.JSON(r))
	}
	if r.Status != verdict.Error { // the command's own output has that
		c.reply.Text += report.ProblemsIn(c.Spelling(), r)
	}
}

// ReturnValues sends back the arrays that a run has changed and what it has returned, unless it has failed.
func (c *Call) ReturnValues(r *engine.Report) {
	if c == nil || !r.Succeeded() {
		return
	}
	c.reply.Changed = map[int]int{}
	for supplied, data := range r.Args.Changed(r.Entry) {
		c.reply.Changed[c.positions[supplied]] = c.reply.add(data)
	}
	for _, result := range r.Results {
		var a *array
		if v := result.Value; v.View != nil && value.InBounds(v.View) || v.View == nil && v.Type.Scalar().IsScalar() {
			view := value.ViewOf(v)
			dtype, inner := npy.DTypeOf(view.Elem)
			a = &array{dtype, slices.Concat(view.Sizes, inner), c.reply.add(value.Gather(view))}
		}
		c.reply.Results = append(c.reply.Results, a)
	}
}

// ReturnFile sends back the next output of compile, or the listing of a profile.
func (c *Call) ReturnFile(data []byte) {
	if c != nil {
		c.reply.Files = append(c.reply.Files, c.reply.add(data))
	}
}
