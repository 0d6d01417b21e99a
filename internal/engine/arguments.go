package engine

import (
	"context"
	"errors"

	"github.com/vkrun/vkrun/internal/args"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec/bind"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// buildArguments puts the values in memory, once it is known that they fit the device.
func (r *run) buildArguments(ctx context.Context, list args.List) ([]value.Value, error) {
	info := r.report.Device
	for _, arg := range list {
		if bytes, fixed := arg.DeviceBytes(); fixed && !r.report.IsHost() && info.Target != nil && bytes > info.BindingBytes {
			return nil, bind.TooLarge(arg.Name, bytes, info)
		}
	}
	values, err := list.Build(ctx, r.request.Inputs)
	if err == nil {
		r.report.Args = list
	}
	return values, err
}

// finishArguments carries out --expect and --save, and sees that --print has room.
func (r *run) finishArguments(ctx context.Context) error {
	var shown int64
	for _, arg := range r.report.Values() {
		for _, e := range arg.Expectations {
			if err := r.expect(ctx, arg, e); err != nil {
				return err
			}
		}
		if arg.Print {
			shown += value.ShowBytes(arg.Value)
		}
	}
	if err := memlimit.ReserveFor(diag.Flag("--print"), reportCopies*shown); err != nil {
		return err
	}
	// Results that came in time are worth their saving, but Ctrl-C leaves the files alone.
	if err := ctx.Err(); errors.Is(err, context.Canceled) {
		return err
	}
	r.stdout.flush() // a file to save may be /dev/stdout
	return r.report.Values().Save()
}

// tolerance returns --atol and --rtol, or nil without either.
func (r *run) tolerance() *compare.Tolerance {
	if !r.spec.Atol.Given && !r.spec.Rtol.Given {
		return nil
	}
	return &compare.Tolerance{Abs: r.spec.Atol.Value, Rel: r.spec.Rtol.Value}
}
