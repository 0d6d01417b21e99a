package chart

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNamesStayTextInSVG(t *testing.T) {
	const name = `</text><script>&"`
	for _, p := range []*Picture{
		Bars("title", []Bar{{Name: name, Value: 1}}),
		Roofline("title", 100, []Roof{{"f32", 1000}}, []Point{{name, 1, 50}, {"beside it", 1, 50}}),
	} {
		var out bytes.Buffer
		require.NoError(t, p.WriteSVG(&out))
		var svg struct {
			Texts []string `xml:"text"`
		}
		require.NoError(t, xml.Unmarshal(out.Bytes(), &svg))
		assert.Contains(t, svg.Texts, name)
	}
}

func TestBarsAreToScaleInPNG(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, Bars("title", []Bar{{Value: 1, Best: true}, {Value: 4}}).WritePNG(&out))
	picture, err := png.Decode(&out)
	require.NoError(t, err)
	var short, long float64
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			switch picture.At(x, y) {
			case accent:
				short++
			case muted:
				long++
			}
		}
	}
	assert.InDelta(t, 4, long/short, 0.1)
}

func TestCheckPath(t *testing.T) {
	require.NoError(t, CheckPath("a.SVG"))
	require.ErrorContains(t, CheckPath("a.pdf"), "must end in .svg or .png")
}
