package bench

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/verdict"
)

// notableCost is the ratio of times above which a workaround is reported.
const notableCost = 1.03

// WorkaroundCost is what some of the compiler's workarounds for the driver add to a time.
type WorkaroundCost struct {
	// Names has several only if none of them is notable by itself.
	Names []string `json:"names"`
	// With and Without are medians in seconds, taken in turn. What is computed without them is not checked.
	With    float64 `json:"with_s"`
	Without float64 `json:"without_s"`
}

func (c WorkaroundCost) String() string {
	subject, object := "workaround "+c.Names[0]+" costs", "it"
	if len(c.Names) > 1 {
		subject, object = "workarounds "+strings.Join(c.Names, ", ")+" together cost", "them"
	}
	return fmt.Sprintf("the %s %s: %s with %s and %s without, which the driver may miscompile",
		subject, percent(c.With/c.Without-1), FormatSeconds(c.With), object, FormatSeconds(c.Without))
}

// workaroundCosts finds which of the workarounds that changed the code are notable.
func (t *timer) workaroundCosts(ctx context.Context) ([]WorkaroundCost, error) {
	var applied workaround.Set
	for _, l := range t.launches {
		applied |= l.Workarounds.Applied
	}
	if applied == 0 {
		return nil, nil
	}
	together, err := t.costOf(ctx, applied)
	if together == nil || len(applied.Toggles()) == 1 {
		return together, err
	}
	var each []WorkaroundCost
	for _, toggle := range applied.Toggles() {
		cost, err := t.costOf(ctx, workaround.Of(toggle))
		if err != nil {
			return nil, err
		}
		each = append(each, cost...)
	}
	if each == nil {
		return together, nil
	}
	return each, nil
}

// costOf times the launches with and without some workarounds. It returns one cost, or none if that is not notable.
func (t *timer) costOf(ctx context.Context, some workaround.Set) (_ []WorkaroundCost, err error) {
	codes := make([]*device.Code, len(t.launches))
	for i, l := range t.launches {
		if codes[i], err = l.Workarounds.Without(ctx, some); err != nil {
			return nil, err
		}
	}
	bare, err := t.replay.WithCode(ctx, codes)
	if err != nil {
		return nil, err
	}
	defer bare.Close()
	without := t.sampler()
	without.run = bare.Run
	cost, err := costBetween(ctx, t.sampler(), without, t.options.Time/5)
	if cost == nil {
		return nil, err
	}
	for _, toggle := range some.Toggles() {
		cost.Names = append(cost.Names, toggle.String())
	}
	return []WorkaroundCost{*cost}, nil
}

// costBetween has two samplers take turns, and returns their times if the first is notably slower.
func costBetween(ctx context.Context, first, second *sampler, budget time.Duration) (*WorkaroundCost, error) {
	samplers := []*sampler{first, second}
	// Most workarounds cost nothing, which one turn is enough to show.
	taken, err := inTurn(ctx, samplers, 0, func(int, time.Duration) bool { return true })
	if err != nil || taken[0].medians[0] < (1+notableCost)/2*taken[1].medians[0] {
		return nil, err
	}
	taken, err = inTurn(ctx, samplers, 0, func(turns int, spent time.Duration) bool { return turns >= verdict.LeastPairs && spent >= budget })
	if err != nil {
		return nil, err
	}
	with, without := taken[0].medians, taken[1].medians
	cost := &WorkaroundCost{With: verdict.Median(with), Without: verdict.Median(without)}
	if ratio, ok := verdict.PairedRatio(without, with); !ok || ratio.IsTie() || cost.With <= notableCost*cost.Without {
		return nil, nil
	}
	return cost, nil
}
