package view

import (
	"image"
	"math"
)

// largestCell is the size in pixels at which zooming in stops.
const largestCell = 96

// An axis maps a row of cells to pixels.
type axis struct {
	cells  int64
	scale  float64 // pixels a cell
	centre float64 // the fraction of the cells that is at middle
	middle float64 // the pixel in the middle of the panel
}

// newAxis keeps the cells covering the panel, or in its middle if they cannot.
func newAxis(cells int64, scale, centre float64, from, to int) axis {
	a := axis{cells: cells, scale: scale, middle: float64(from+to) / 2}
	margin := min(float64(to-from)/2/a.extent(), 0.5)
	a.centre = min(max(centre, margin), 1-margin)
	return a
}

func (a axis) extent() float64 { return a.scale * float64(a.cells) }

// position returns the cell, with its fraction, at a pixel position.
func (a axis) position(pixel float64) float64 {
	return a.centre*float64(a.cells) + (pixel-a.middle)/a.scale
}

// cellAt returns the cell under the middle of a pixel. It may be outside the cells.
func (a axis) cellAt(pixel int) int64 { return int64(math.Floor(a.position(float64(pixel) + 0.5))) }

// within returns the cells that a pixel touches.
func (a axis) within(pixel int) (from, to int64) {
	from, to = int64(math.Floor(a.position(float64(pixel)))), int64(math.Ceil(a.position(float64(pixel+1))))
	return max(from, 0), min(to, a.cells)
}

// edge returns the pixel at which a cell starts.
func (a axis) edge(cell int64) int {
	return int(math.Round(a.middle + (float64(cell)-a.centre*float64(a.cells))*a.scale))
}

// centreKeeping returns the centre that shows at a pixel what another axis shows there.
func (a axis) centreKeeping(other axis, pixel int) float64 {
	return (other.position(float64(pixel)) - (float64(pixel)-a.middle)/a.scale) / float64(a.cells)
}

// A projection maps the current slice to one panel. A plot is a single row.
type projection struct {
	panel       image.Rectangle
	x, y        axis
	first, size int64   // the elements of the slice
	fitted      float64 // the smaller scale at a zoom of 1
}

func (v *Viewer) project(panel image.Rectangle) projection {
	s := v.current().sheet()
	p := projection{panel: panel, first: v.slice * s.size, size: s.size}
	width, height := float64(panel.Dx()), float64(panel.Dy())
	if v.plotting() {
		p.fitted = width / float64(max(s.size, 1))
		p.x = newAxis(max(s.size, 1), p.fitted*v.zoom, v.centre.x, panel.Min.X, panel.Max.X)
		p.y = newAxis(1, height, 0.5, panel.Min.Y, panel.Max.Y)
		return p
	}
	// Cells are square, unless that would leave only a sliver of the panel.
	p.fitted = min(width/float64(s.columns), height/float64(s.rows))
	scale := func(pixels float64, cells int64) float64 { return max(p.fitted*v.zoom, pixels/4/float64(cells)) }
	p.x = newAxis(s.columns, scale(width, s.columns), v.centre.x, panel.Min.X, panel.Max.X)
	p.y = newAxis(s.rows, scale(height, s.rows), v.centre.y, panel.Min.Y, panel.Max.Y)
	return p
}

// zoomFor returns the zoom at which cells are at least this many pixels wide.
func (p projection) zoomFor(pixels float64) float64 { return max(pixels/p.fitted, 1) }

// element returns the element in a cell, or none.
func (p projection) element(column, row int64) int64 {
	if i := row*p.x.cells + column; column >= 0 && column < p.x.cells && row >= 0 && i < p.size {
		return p.first + i
	}
	return none
}

func (p projection) elementAt(x, y int) int64 { return p.element(p.x.cellAt(x), p.y.cellAt(y)) }

func (p projection) cellOf(element int64) (column, row int64) {
	return (element - p.first) % p.x.cells, (element - p.first) / p.x.cells
}

// box returns the pixels of an element, enlarged if they are too few to see.
func (p projection) box(element int64) image.Rectangle {
	const least = 3
	column, row := p.cellOf(element)
	r := image.Rect(p.x.edge(column), p.y.edge(row), p.x.edge(column+1), p.y.edge(row+1))
	if r.Dx() < least {
		r.Min.X, r.Max.X = r.Min.X-1, r.Min.X-1+least
	}
	if r.Dy() < least {
		r.Min.Y, r.Max.Y = r.Min.Y-1, r.Min.Y-1+least
	}
	return r
}

// visible returns the cells that show in the panel.
func (p projection) visible() (left, top, right, bottom int64) {
	left, _ = p.x.within(p.panel.Min.X)
	top, _ = p.y.within(p.panel.Min.Y)
	_, right = p.x.within(p.panel.Max.X - 1)
	_, bottom = p.y.within(p.panel.Max.Y - 1)
	return left, top, right, bottom
}
