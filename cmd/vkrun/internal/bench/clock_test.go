package bench

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// drowsy is a device that runs at a fifth of its speed until it has had some load.
type drowsy struct{ needs time.Duration }

func (d *drowsy) tick(context.Context) (time.Duration, error) {
	if d.needs > 0 {
		return 500 * time.Microsecond, nil
	}
	return 100 * time.Microsecond, nil
}

func (d *drowsy) load(context.Context) (time.Duration, error) {
	d.needs -= 250 * time.Millisecond
	return 250 * time.Millisecond, nil
}

func TestSamplingWaitsForTheClock(t *testing.T) {
	for name, c := range map[string]struct {
		needs, afterReopening, afterSampling time.Duration
		first, second                        Speed
	}{
		"awake":           {first: Speed{Share: 1}, second: Speed{Share: 1}},
		"load helps":      {needs: time.Second, first: Speed{Share: 1, Ramp: 1}, second: Speed{Share: 1, Ramp: 1}},
		"reopening helps": {needs: time.Hour, first: Speed{Share: 1, Ramp: 2, Reopened: true}, second: Speed{Share: 1, Reopened: true}},
		"nothing helps":   {needs: time.Hour, afterReopening: time.Hour, first: Speed{Share: 0.2, Ramp: 2, Reopened: true}, second: Speed{Share: 0.2}},
		"falls meanwhile": {afterSampling: time.Second, first: Speed{Share: 0.2, Ramp: 1, Retimed: true}, second: Speed{Share: 0.2, Ramp: 1, Retimed: true}},
	} {
		g, d := &governor{}, &drowsy{}
		_, err := g.share(t.Context(), d)
		require.NoError(t, err)
		for _, want := range []Speed{c.first, c.second} {
			d.needs = c.needs
			got, err := g.atFullSpeed(t.Context(), d,
				func() error { d.needs = c.afterReopening; return nil },
				func() error { d.needs = max(d.needs, c.afterSampling); return nil })
			require.NoError(t, err)
			assert.Equal(t, want, *got, name)
		}
	}
}

func TestSamplesFromBeforeTheClockFirstRoseAreDropped(t *testing.T) {
	g, d, samples := &governor{}, &drowsy{needs: time.Hour}, 0
	got, err := g.atFullSpeed(t.Context(), d, nil, func() error { d.needs = 0; samples++; return nil })
	require.NoError(t, err)
	assert.Equal(t, Speed{Share: 1, Retimed: true}, *got)
	assert.Equal(t, 2, samples)
}
