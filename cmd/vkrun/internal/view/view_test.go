package view

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// ramped holds its positions, except where the device is wrong. Each 8
// elements in a row are one workgroup's.
type ramped map[int64]float64

func (r ramped) Values(i int64) (device, reference float64) {
	if wrong, ok := r[i]; ok {
		return wrong, float64(i)
	}
	return float64(i), float64(i)
}

func (r ramped) Text(i int64) (device, reference string) {
	d, ref := r.Values(i)
	return fmt.Sprint(d), fmt.Sprint(ref)
}

func (r ramped) Verdict(i int64) Verdict {
	if _, ok := r[i]; ok {
		return Wrong
	}
	return Equal
}

func (r ramped) Workgroup(i int64) ([3]int, bool) { return [3]int{int(i / 8), 0, 0}, true }

func buffer(name string, wrong ramped, shape ...int64) *Buffer {
	return &Buffer{Arg: int(name[1] - 'a'), Name: name, Type: "memref", Shape: shape, Elements: wrong}
}

func viewerOf(buffers ...*Buffer) *Viewer {
	v := New(image.Pt(648, 400))
	v.Show(Scene{Title: "test", Buffers: buffers})
	return v
}

func pixels(picture *image.RGBA, within image.Rectangle, colour color.RGBA) (n int) {
	for y := within.Min.Y; y < within.Max.Y; y++ {
		for x := within.Min.X; x < within.Max.X; x++ {
			if picture.RGBAAt(x, y) == colour {
				n++
			}
		}
	}
	return n
}

func TestOneMismatchAmongMillionsShows(t *testing.T) {
	for _, mode := range []Mode{HeatMap, Plot} {
		v := viewerOf(buffer("%a", ramped{1234567: 0}, 2048, 1024))
		v.Mode, v.selected = mode, none
		picture, panels := v.Draw(), v.panels()
		assert.Positive(t, pixels(picture, panels[2], mismatchColour))
		assert.Zero(t, pixels(picture, panels[0], mismatchColour))
	}
}

func TestHeatMapColours(t *testing.T) {
	v := viewerOf(buffer("%a", ramped{1: math.NaN()}, 2, 2))
	picture := v.Draw()
	corner := func(panel int, element int64) color.RGBA {
		at := v.project(v.panels()[panel]).box(element).Min
		return picture.RGBAAt(at.X+6, at.Y+6)
	}
	assert.Equal(t, valueRamp[0], corner(0, 0))
	assert.Equal(t, valueRamp[4], corner(0, 3))
	assert.Equal(t, nonFiniteColour, corner(0, 1))
	assert.NotEqual(t, nonFiniteColour, corner(1, 1))
	assert.Equal(t, differenceRamp[1], corner(2, 3))
}

func TestJumpsVisitEveryMismatch(t *testing.T) {
	v := viewerOf(buffer("%a", nil, 4), buffer("%b", ramped{5: -1, 130: -2}, 3, 8, 8), buffer("%c", ramped{0: -3}))
	assert.Contains(t, v.Title(), "%b: memref   slice [0, :, :]   2 of 192 mismatch | [0, 0, 5]   device -1   reference 5   MISMATCH")
	for _, step := range [][2]string{
		{"n", "[2, 0, 2]   device -2"}, {"n", "[]   device -3"}, {"n", "[0, 0, 5]"}, {"p", "[]   device -3"}, {"p", "slice [2, :, :]"},
	} {
		v.press(step[0])
		assert.Contains(t, v.Title(), step[1])
	}
}

func TestPointerReadsZoomsAndPans(t *testing.T) {
	v := viewerOf(buffer("%a", nil, 100, 100))
	panel := v.panels()[1] // 200 wide, so a cell is 2 pixels
	at := image.Pt(panel.Min.X+41, (panel.Min.Y+panel.Max.Y)/2+1)
	v.Handle(Event{Kind: Move, At: at})
	assert.Equal(t, "[50, 20]   device 5020   reference 5020   equal   written by workgroup (627, 0, 0)", v.readout())

	v.Handle(Event{Kind: Scroll, At: at, Amount: math.Log(5) / math.Log(1.25)})
	assert.Contains(t, v.Title(), "zoom 5.0x | [50, 20]", "the element under the pointer stays there")

	v.Handle(Event{Kind: Drag, At: at.Sub(image.Pt(30, 10))})
	v.Handle(Event{Kind: Move, At: at})
	assert.Contains(t, v.readout(), "[51, 23]")
}

func TestWorkgroupBorders(t *testing.T) {
	v := viewerOf(buffer("%a", nil, 32))
	panel := v.panels()[0]
	assert.Zero(t, pixels(v.Draw(), panel, borderColour))
	v.press("w")
	assert.Equal(t, 3*panel.Dy(), pixels(v.Draw(), panel, borderColour), "three lines part four workgroups")
}

func TestSelect(t *testing.T) {
	v := viewerOf(buffer("%a", nil, 2, 3, 4, 4), buffer("%b", nil, 4))
	require.NoError(t, v.SelectBuffer("b"))
	require.NoError(t, v.SelectBuffer("0"))
	require.NoError(t, v.SelectSlice(4))
	assert.Contains(t, v.Title(), "slice [1, 1, :, :]")
	assert.ErrorContains(t, v.SelectSlice(6), "slices 0 to 5")
	assert.ErrorContains(t, v.SelectBuffer("c"), "0: %a, 1: %b")
}

func TestAnyEventsOnAnyShape(t *testing.T) {
	keys := []string{"tab", "shift-tab", "[", "]", "+", "-", "0", "left", "right", "up", "down", "n", "p", "w", "m"}
	rapid.Check(t, func(t *rapid.T) {
		var buffers []*Buffer
		for range rapid.IntRange(0, 2).Draw(t, "buffers") {
			shape := rapid.SliceOfN(rapid.SampledFrom([]int64{0, 1, 3, 37}), 0, 3).Draw(t, "shape")
			buffers = append(buffers, buffer("%a", ramped{0: math.Inf(1), 2: -math.MaxFloat64}, shape...))
		}
		v := viewerOf(buffers...)
		for range 20 {
			v.Handle(Event{
				Kind:   EventKind(rapid.IntRange(int(Key), int(Resize)).Draw(t, "kind")),
				Key:    rapid.SampledFrom(keys).Draw(t, "key"),
				At:     image.Pt(rapid.IntRange(0, 400).Draw(t, "x"), rapid.IntRange(0, 300).Draw(t, "y")),
				Amount: rapid.Float64Range(-20, 20).Draw(t, "amount"),
			})
			require.Less(t, v.selected, max(v.current().count(), 1))
		}
		require.Equal(t, v.size, v.Draw().Rect.Size())
	})
}

// scriptedWindow passes each title to react, which returns the user's answer.
type scriptedWindow struct {
	react  func(title string) []Event
	events []Event
}

func (w *scriptedWindow) Show(_ *image.RGBA, title string) { w.events = w.react(title) }

func (w *scriptedWindow) Wait(time.Duration) (events []Event) {
	time.Sleep(time.Millisecond)
	events, w.events = w.events, nil
	return events
}

func TestRunsAgainWhenSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kernel.mlir")
	save := func(text string) { require.NoError(t, os.WriteFile(path, []byte(text), 0o644)) }
	run := func(context.Context) Scene {
		if text, _ := os.ReadFile(path); string(text) != "good" {
			return Scene{Error: "error: " + string(text) + "\nmore"}
		}
		return Scene{Buffers: []*Buffer{buffer("%a", nil, 4)}}
	}
	const good, broken = "%a: memref   0 of 4 mismatch", "error: broken | %a: memref   0 of 4 mismatch"
	saves := 0
	w := &scriptedWindow{react: func(title string) []Event {
		switch {
		case saves == 0 && title == good:
			save("broken")
			saves++
		case saves == 1 && title == broken:
			save("good")
			saves++
		case saves == 2 && title == good:
			return []Event{{Kind: Key, Key: "q"}}
		}
		return nil
	}}
	save("good")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	require.NoError(t, New(SmallestSize).Interact(ctx, w, path, run, nil))
	assert.NoError(t, ctx.Err(), "the user saw each scene and quit")
}
