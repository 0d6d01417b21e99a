package cover

import (
	"context"
	"errors"
	"hash/maphash"
	"iter"
	"math"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// Keep prepares for Bounds, which may come after the host has changed the launch's inputs.
func (r *Rest) Keep() { r.digest = r.digestInputs() }

func (r *Rest) digestInputs() uint64 {
	var hash maphash.Hash
	hash.SetSeed(digestSeed)
	for _, o := range r.Operands {
		if r.outputOf(o.View.Buffer) == nil {
			_, _ = hash.Write(o.View.Buffer.Data) // it never fails
		}
	}
	return hash.Sum64()
}

// Bounds returns the bounds by which to hold a written buffer of floats to expected values, given
// the byte offset of each scalar that differs from them, and its distance. The reference settles those that
// are farther than the sample suggests. What it cannot settle is machine.Unchecked, and is entered as undecided.
// Bounds needs Compared and Keep.
func (r *Rest) Bounds(ctx context.Context, got compare.Operand, differences iter.Seq2[int64, float64]) (compare.Bounds, error) {
	o := r.outputOf(got.View.Buffer)
	v := newView(0, got)
	_, sample := r.Sample.Of(o.host)
	suggested, watch := r.newSuggestion(o, v), &watchlist{rest: r}
	scalarAt := func(at int64) uint64 { return value.Load(o.host.Data[at:], v.size) }
	for at, distance := range differences {
		if bound, certainty := sample.At(int(at)); certainty == machine.Certain && distance <= bound {
			suggested.observe(scalarAt(at), distance)
		}
	}
	for at, distance := range differences {
		if _, certainty := sample.At(int(at)); certainty == machine.Unchecked {
			if mark, stored := r.storedAt(o, at, v.size); stored {
				watch.add(mark, suggested.rate(scalarAt(at), distance))
			}
		}
	}
	rerun, err := r.settleLater(ctx, watch)
	if r.scratch = nil; err != nil && (ctx.Err() != nil || r.found.DeviceFailed) {
		return nil, err
	}
	_, further := rerun.Of(o.host)
	bounds := func(at int) (float64, machine.Certainty) {
		bound, certainty := sample.At(at)
		if certainty == machine.Unchecked && further != nil {
			bound, certainty = further.At(at)
		}
		if certainty != machine.Unchecked {
			return bound, certainty
		}
		switch mark, stored := r.storedAt(o, int64(at), v.size); {
		case !stored:
			return 0, machine.Certain
		case watch.err != nil || watch.isUrgent(mark):
			return 0, machine.Unchecked
		}
		_, most := suggested.limits(math.Abs(v.scalar.Number(scalarAt(int64(at)))))
		return most, machine.Certain
	}
	var open, first int64
	for at := range differences {
		if _, certainty := bounds(int(at)); certainty == machine.Unchecked {
			if open++; open == 1 {
				first = at
			}
		}
	}
	if why := (diag.Text{}); open > 0 {
		if err != nil {
			why = diag.Textf(": %s", reason(err))
		}
		r.undecided(got.Name, "outside the reference's sample, %s differs from %s at %s, and the reference could not settle %s%s",
			got.Name, diag.Flag("--expect"), compare.Place(got.View, first), andOthers(open), why)
	}
	return bounds, nil
}

// settleLater settles a watchlist after the program has gone on, with a budget of their own.
func (r *Rest) settleLater(ctx context.Context, d *watchlist) (compare.Reference, error) {
	if d.watched.data != nil && r.digestInputs() != r.digest {
		return compare.Reference{}, errors.New("the program has changed the launch's inputs since")
	}
	r.spent = 0
	return d.settle(ctx)
}
