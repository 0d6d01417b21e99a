package tune

import (
	"context"
	"time"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/profile"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/spec"
)

// countBudget is the counted processor time past which a candidate's launch is sampled.
const countBudget = 300 * time.Millisecond

// count profiles the candidates that could win, at the sizes at which they were timed. It comes
// after all the timing, which it would disturb. One that the interpreter cannot run has no counts.
func (s *search) count(ctx context.Context) {
	session := engine.NewSession()
	defer func() { _ = session.Close() }() // it has opened no driver
	session.SampleBudget = countBudget
	for _, c := range s.report.timed() {
		request := engine.Request{Source: s.Source, Spec: c.spec, Small: s.Small || s.report.Device.Software, Inputs: s.Inputs}
		request.Spec.Check, request.Spec.CheckTime = spec.Some(spec.CheckAuto), 0
		if counts, _ := profile.Run(ctx, session, request, profile.DefaultModel, spec.Optional[string]{}, nil); counts != nil {
			c.Profile = counts.Summary()
		}
	}
}
