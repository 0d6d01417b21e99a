package selftest

import (
	"context"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/trial"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/verdict"
)

// A search looks for the workarounds that mend one failure.
type search struct {
	*Options
	test    Test
	failure *Failure
	// mending are the fewest further workarounds that are known to make it pass.
	mending []workaround.Toggle
}

func names(toggles []workaround.Toggle) []string {
	all := []string{}
	for _, toggle := range toggles {
		all = append(all, toggle.String())
	}
	return all
}

// passesWith runs the test with some more workarounds. If it passes, they are the new best.
func (s *search) passesWith(ctx context.Context, run trial.Runner, more []workaround.Toggle) (bool, error) {
	choice, err := workaround.ParseChoice(strings.Join(append([]string{s.Spec.Workarounds.Value.String()}, names(more)...), ","))
	if err != nil {
		return false, err
	}
	result, err := run(ctx, s.test.Source, s.flagsFor(s.test).With(spec.Spec{Workarounds: spec.Some(choice)}))
	if err != nil || result.Outcome != verdict.Passed {
		return false, err
	}
	s.mending, s.failure.Remedy, s.failure.Workarounds, s.failure.Assumes = more, Intermittent, "", nil
	if len(more) > 0 {
		s.failure.Remedy, s.failure.Workarounds = Mended, choice.String()
	}
	for _, toggle := range more {
		if !toggle.SafeFor(s.Target) {
			s.failure.Assumes = append(s.failure.Assumes, toggle.Assumes())
		}
	}
	return true, nil
}

// tryAll repeats the test, then adds the workarounds that are safe for the device, and then each of the others to those.
func (s *search) tryAll(ctx context.Context, run trial.Runner) error {
	on := s.Spec.Workarounds.Value.For(s.Target)
	off := slices.DeleteFunc(workaround.Toggles(), on.Has)
	safe := slices.DeleteFunc(slices.Clone(off), func(t workaround.Toggle) bool { return !t.SafeFor(s.Target) })
	candidates := [][]workaround.Toggle{nil, safe}
	for _, toggle := range off {
		if !toggle.SafeFor(s.Target) {
			candidates = append(candidates, append(slices.Clone(safe), toggle))
		}
	}
	for _, more := range candidates {
		if passes, err := s.passesWith(ctx, run, more); passes || err != nil {
			return err
		}
		s.failure.Unconfirmed = false
	}
	s.failure.Remedy = NoRemedy
	return nil
}

// narrow drops the workarounds that the test can do without: by halves at first, and at last one by one.
func (s *search) narrow(ctx context.Context, run trial.Runner) error {
	for size := len(s.mending); size > 1; {
		size = (size + 1) / 2
		for at := 0; at < len(s.mending) && size < len(s.mending); {
			passes, err := s.passesWith(ctx, run, slices.Delete(slices.Clone(s.mending), at, min(at+size, len(s.mending))))
			if err != nil {
				return err
			}
			if !passes {
				at += size
			}
		}
	}
	if len(s.mending) == 0 {
		return nil
	}
	_, err := s.passesWith(ctx, run, nil) // lest luck, or a driver's warm cache, be taken for the workaround's doing
	return err
}
