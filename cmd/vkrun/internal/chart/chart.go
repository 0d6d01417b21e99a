// Package chart draws rooflines, curves and bar charts as SVG or PNG. A plotting library
// would add its fonts and their start-up time to every run of vkrun.
package chart

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/safefile"
)

// CheckPath fails unless a file's name says which format to write.
func CheckPath(path string) error {
	if ext := strings.ToLower(filepath.Ext(path)); ext != ".svg" && ext != ".png" {
		return diag.Errorf(diag.Pos{}, diag.Input, "%s: the name must end in .svg or .png", diag.Flag("--plot", path))
	}
	return nil
}

// Save writes the picture in the format that its path names.
func (p *Picture) Save(path string) error {
	if strings.EqualFold(filepath.Ext(path), ".png") {
		return safefile.Write(path, p.WritePNG)
	}
	return safefile.Write(path, p.WriteSVG)
}

const (
	margin    = 20.0
	titleLine = 28.0
	plotTop   = 48.0
	maxLabel  = 80 // characters
)

func shorten(text string) string {
	if runes := []rune(text); len(runes) > maxLabel {
		return string(runes[:maxLabel-1]) + "…"
	}
	return text
}

func textWidth(text string) float64 { return float64(utf8.RuneCountInString(text)) * charWidth }

// Bar is one row of a bar chart.
type Bar struct {
	Name  string
	Value float64 // not negative
	Text  string  // the value as it is to be read
	Best  bool
}

// Bars draws horizontal bars from zero, in the order given.
func Bars(title string, bars []Bar) *Picture {
	const row, length = 22.0, 480.0
	left, textRoom, longest := 0.0, 130.0, math.SmallestNonzeroFloat64
	for _, bar := range bars {
		left, longest = max(left, textWidth(shorten(bar.Name))), max(longest, bar.Value)
		textRoom = max(textRoom, textWidth(bar.Text)+margin)
	}
	left += margin + 8
	p := &Picture{width: int(max(left+length+textRoom, textWidth(title)+2*margin)), height: int(plotTop + row*float64(len(bars)) + margin)}
	p.text(xy{margin, titleLine}, start, title)
	for i, bar := range bars {
		y, right, color := plotTop+row*(float64(i)+0.5), left+bar.Value/longest*length, muted
		if bar.Best {
			color = accent
		}
		p.line(color, row-6, xy{left, y}, xy{right, y})
		p.text(xy{left - 8, y + 4}, end, shorten(bar.Name))
		p.text(xy{right + 8, y + 4}, start, bar.Text)
	}
	return p
}

// Point is a kernel on a roofline. Both figures are positive.
type Point struct {
	Name      string
	Intensity float64 // operations a byte
	Rate      float64 // GFLOP/s
}

// Roof is a positive arithmetic peak in GFLOP/s.
type Roof struct {
	Name string
	Rate float64
}

// logAxis maps whole decades to a stretch of pixels.
type logAxis struct{ low, high, from, to float64 }

func newLogAxis(values []float64, from, to float64) logAxis {
	a := logAxis{math.Inf(1), math.Inf(-1), from, to}
	for _, v := range values {
		a.low, a.high = min(a.low, math.Floor(math.Log10(v)-0.1)), max(a.high, math.Ceil(math.Log10(v)+0.1))
	}
	return a
}

func (a logAxis) pixel(v float64) float64 {
	return a.from + (math.Log10(v)-a.low)/(a.high-a.low)*(a.to-a.from)
}

// Roofline draws kernels under the limits that a bandwidth in GB/s and one or
// more arithmetic peaks set.
func Roofline(title string, bandwidth float64, roofs []Roof, points []Point) *Picture {
	const width, height, left, right, bottom = 900, 580, 80.0, 870.0, 520.0
	var xs, ys []float64
	for _, roof := range roofs {
		xs, ys = append(xs, roof.Rate/bandwidth), append(ys, roof.Rate)
	}
	for _, point := range points {
		xs, ys = append(xs, point.Intensity), append(ys, point.Rate)
	}
	x := newLogAxis(xs, left, right)
	least := math.Pow(10, x.low)
	y := newLogAxis(append(ys, least*bandwidth), bottom, plotTop+16)

	p := &Picture{width: width, height: height}
	p.text(xy{margin, titleLine}, start, title)
	p.text(xy{left - 8, plotTop + 2}, end, "GFLOP/s")
	p.text(xy{(left + right) / 2, height - 14}, middle, "floating-point operations per byte")
	for decade := x.low; decade <= x.high; decade++ {
		v := math.Pow(10, decade)
		p.line(grid, 1, xy{x.pixel(v), y.from}, xy{x.pixel(v), y.to})
		p.text(xy{x.pixel(v), bottom + 20}, middle, fmt.Sprintf("%.7g", v))
	}
	for decade := y.low; decade <= y.high; decade++ {
		v := math.Pow(10, decade)
		p.line(grid, 1, xy{left, y.pixel(v)}, xy{right, y.pixel(v)})
		p.text(xy{left - 8, y.pixel(v) + 4}, end, fmt.Sprintf("%.7g", v))
	}
	foot := xy{left, y.pixel(least * bandwidth)}
	p.text(xy{foot.x + 24, foot.y + 6}, start, fmt.Sprintf("copy, %.4g GB/s", bandwidth))
	for _, roof := range roofs {
		ridge := xy{x.pixel(roof.Rate / bandwidth), y.pixel(roof.Rate)}
		p.line(ink, 2, foot, ridge)
		p.line(ink, 2, ridge, xy{right, ridge.y})
		p.text(xy{right - 4, ridge.y - 6}, end, fmt.Sprintf("%s, %.0f GFLOP/s", roof.Name, roof.Rate))
	}
	var placed []xy
	for _, point := range points {
		at := xy{x.pixel(point.Intensity), y.pixel(point.Rate)}
		p.dot(accent, at)
		name := shorten(point.Name)
		spot := freeSpot(placed, xy{min(at.x+9, width-textWidth(name)), at.y + 12})
		p.text(spot, start, name)
		if spot.y > at.y+2*fontSize {
			p.line(muted, 1, at, xy{spot.x - 2, spot.y - 4})
		}
		placed = append(placed, spot)
	}
	return p
}

// freeSpot moves a label down until it is clear of those placed before it.
func freeSpot(placed []xy, at xy) xy {
	const typicalWidth = 70
	for i := 0; i < len(placed); i++ {
		if math.Abs(placed[i].x-at.x) < typicalWidth && math.Abs(placed[i].y-at.y) < fontSize {
			at.y, i = placed[i].y+fontSize+1, -1
		}
	}
	return at
}
