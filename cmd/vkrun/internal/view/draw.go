package view

import (
	"image"
	"image/color"
	"slices"
	"strconv"
	"strings"
)

const (
	margin     = 12
	lineStep   = lineHeight + 6
	headHeight = margin + 4*lineStep // title, tabs, heading, names of the panels
	footHeight = margin + 3*lineStep // scales, readout, keys
)

// panels returns where the device's values, the reference's and their difference go.
func (v *Viewer) panels() (panels [3]image.Rectangle) {
	width, height := max((v.size.X-4*margin)/3, 1), max(v.size.Y-headHeight-footHeight, 1)
	for i := range panels {
		panels[i] = image.Rect(0, 0, width, height).Add(image.Pt(margin+i*(width+margin), headHeight))
	}
	return panels
}

// A layer is what one panel shows of a buffer.
type layer struct {
	*Buffer
	name         string
	value        func(i int64) float64
	span         span
	ramp         ramp
	isDifference bool
}

func layers(b *Buffer) [3]layer {
	s := b.surveyed()
	return [3]layer{
		{b, "device", func(i int64) float64 { v, _ := b.Values(i); return v }, s.values, valueRamp, false},
		{b, "reference", func(i int64) float64 { _, v := b.Values(i); return v }, s.values, valueRamp, false},
		{b, "device - reference", b.difference, s.differences, differenceRamp, true},
	}
}

// Draw returns the picture.
func (v *Viewer) Draw() *image.RGBA {
	c := canvas{image.NewRGBA(image.Rectangle{Max: v.size})}
	c.fill(c.Rect, backgroundColour)
	end := c.text(margin, margin, v.scene.Title, textColour)
	if v.running {
		c.text(end, margin, "   running...", curveColour)
	}
	v.drawTabs(c, margin+lineStep)
	c.text(margin, margin+2*lineStep, v.heading(), textColour)
	if len(v.scene.Buffers) > 0 {
		panels := v.panels()
		for i, l := range layers(v.current()) {
			v.drawPanel(c, v.project(panels[i]), l)
		}
	}
	foot := v.size.Y - footHeight + 6
	c.text(margin, foot+lineStep, v.readout(), textColour)
	c.text(margin, foot+2*lineStep, keyHelp, faintColour)
	if v.scene.Error != "" {
		drawError(c, v.scene.Error)
	}
	return c.RGBA
}

// drawTabs lists the buffers, starting late enough for the current one to show.
func (v *Viewer) drawTabs(c canvas, y int) {
	width := func(b *Buffer) int { return (len(b.Name) + 2) * charWidth }
	x := margin
	for _, b := range v.scene.Buffers[:min(v.buffer+1, len(v.scene.Buffers))] {
		x += width(b)
	}
	x = margin + min(v.size.X-margin-x, 0)
	for i, b := range v.scene.Buffers {
		colour := faintColour
		if i == v.buffer {
			colour = textColour
			c.fill(image.Rect(x, y-1, x+width(b), y+lineHeight+3), undecidedColour)
		}
		if b.surveyed().mismatches > 0 {
			c.fill(image.Rect(x, y+lineHeight+1, x+width(b), y+lineHeight+3), mismatchColour)
		}
		c.text(x+charWidth, y, b.Name, colour)
		x += width(b)
	}
}

func (v *Viewer) drawPanel(c canvas, p projection, l layer) {
	end := c.text(p.panel.Min.X, p.panel.Min.Y-lineStep, l.name, faintColour)
	if l.isDifference && l.surveyed().mismatches > 0 {
		c.text(end, p.panel.Min.Y-lineStep, "   mismatches in red", mismatchColour)
	}
	inside := c.clip(p.panel)
	inside.fill(p.panel, panelColour)
	if v.plotting() {
		if l.isDifference {
			drawMismatches(inside, p, l)
		}
		drawPlot(inside, p, l)
		left, _, right, _ := p.visible()
		drawScale(c, p.panel, "element "+strconv.FormatInt(left, 10), strconv.FormatInt(right-1, 10), nil)
	} else {
		drawHeatMap(inside, p, l)
		if l.isDifference {
			drawMismatches(inside, p, l)
		}
		drawNumbers(inside, p, l)
		drawScale(c, p.panel, number(l.span.low), number(l.span.high), l.ramp)
	}
	if v.Workgroups {
		drawWorkgroups(inside, p, l.Buffer)
	}
	if v.selected != none {
		box := p.box(v.selected).Inset(-2)
		inside.outline(box, selectionColour)
		inside.outline(box.Inset(-1), backgroundColour)
	}
}

func number(v float64) string { return strconv.FormatFloat(v, 'g', 4, 64) }

// drawScale labels both ends under a panel, with the colours between them.
func drawScale(c canvas, panel image.Rectangle, low, high string, colours ramp) {
	y := panel.Max.Y + 4
	from, to := c.text(panel.Min.X, y, low, faintColour)+charWidth, panel.Max.X-(len(high)+1)*charWidth
	c.text(to+charWidth, y, high, faintColour)
	for x := from; x < to && colours != nil; x++ {
		c.fill(image.Rect(x, y+5, x+1, y+lineHeight-3), colours.at(float64(x-from)/float64(to-from)))
	}
}

func (l layer) colour(i int64) color.RGBA {
	if l.isDifference && l.Verdict(i) == Undecided {
		return undecidedColour
	}
	value := l.value(i)
	if !finite(value) {
		return nonFiniteColour
	}
	return l.ramp.at(l.span.fraction(value))
}

func drawHeatMap(c canvas, p projection, l layer) {
	last, colour := int64(none), panelColour
	for y := p.panel.Min.Y; y < p.panel.Max.Y; y++ {
		for x := p.panel.Min.X; x < p.panel.Max.X; x++ {
			i := p.elementAt(x, y)
			if i == none {
				continue
			}
			if i != last {
				last, colour = i, l.colour(i)
			}
			c.SetRGBA(x, y, colour)
		}
	}
}

// drawNumbers writes the values into the cells once those are large enough.
func drawNumbers(c canvas, p projection, l layer) {
	if p.x.scale < 7*charWidth || p.y.scale < lineStep {
		return
	}
	left, top, right, bottom := p.visible()
	for row := top; row < bottom; row++ {
		for column := left; column < right; column++ {
			i := p.element(column, row)
			if i == none {
				continue
			}
			box, text := p.box(i), ""
			for digits := 6; digits > 0 && (text == "" || (len(text)+1)*charWidth > box.Dx()); digits-- {
				text = strconv.FormatFloat(l.value(i), 'g', digits, 64)
			}
			c.text(box.Min.X+(box.Dx()-len(text)*charWidth)/2, box.Min.Y+(box.Dy()-lineHeight)/2, text, legibleOn(l.colour(i)))
		}
	}
}

// drawMismatches marks every mismatch in view, however many elements share a pixel.
func drawMismatches(c canvas, p projection, l layer) {
	wrong := l.surveyed().wrong
	left, top, right, bottom := p.visible()
	samePixel := max(int64(1/p.x.scale), 1)
	for row := top; row < bottom; row++ {
		start := p.first + row*p.x.cells
		end := min(start+right, p.first+p.size)
		for i := wrong.next(start+left, end); i < end; i = wrong.next(i+samePixel, end) {
			box := p.box(i)
			c.outline(box, mismatchColour)
			c.outline(box.Inset(1), mismatchColour)
		}
	}
}

func drawPlot(c canvas, p projection, l layer) {
	const mostSamples = 256 // of the elements that share a pixel
	inner := p.panel.Inset(lineStep)
	height := func(v float64) int { return inner.Max.Y - int(l.span.fraction(v)*float64(inner.Dy())) }
	if l.span.low <= 0 && l.span.high >= 0 {
		c.fill(image.Rect(p.panel.Min.X, height(0), p.panel.Max.X, height(0)+1), undecidedColour)
	}
	previous, joined := 0, false
	for x := p.panel.Min.X; x < p.panel.Max.X; x++ {
		from, to := p.x.within(x)
		top, bottom := p.panel.Max.Y, p.panel.Min.Y
		if joined {
			top, bottom = previous, previous
		}
		sample := func(i int64) {
			value := l.value(i)
			if joined = finite(value); !joined {
				c.fill(image.Rect(x, p.panel.Min.Y, x+1, inner.Min.Y), nonFiniteColour)
				return
			}
			previous = height(value)
			top, bottom = min(top, previous), max(bottom, previous)
		}
		from, to = p.first+from, p.first+min(to, p.size)
		if i := l.surveyed().wrong.next(from, to); i < to {
			sample(i)
		}
		for i := from; i < to; i += (to-from)/mostSamples + 1 {
			sample(i)
		}
		if from < to && top <= bottom {
			c.fill(image.Rect(x, top, x+1, bottom+2), curveColour)
		}
	}
	c.text(p.panel.Min.X+4, p.panel.Min.Y+2, number(l.span.high), faintColour)
	c.text(p.panel.Min.X+4, p.panel.Max.Y-lineHeight-2, number(l.span.low), faintColour)
}

// drawWorkgroups draws a line between pixels whose elements were written by
// different workgroups. Where that would leave nothing else to see, it says so.
func drawWorkgroups(c canvas, p projection, b *Buffer) {
	type writer struct {
		workgroup     [3]int
		known, inside bool
	}
	var border []image.Point
	above, covered, anyKnown := make([]writer, p.panel.Dx()), 0, false
	for y := p.panel.Min.Y; y < p.panel.Max.Y; y++ {
		var left writer
		for x := p.panel.Min.X; x < p.panel.Max.X; x++ {
			var here writer
			if i := p.elementAt(x, y); i != none {
				here.workgroup, here.known = b.Workgroup(i)
				here.inside, anyKnown = true, anyKnown || here.known
				covered++
			}
			up := &above[x-p.panel.Min.X]
			if here.inside && (left.inside && left != here || up.inside && *up != here) {
				border = append(border, image.Pt(x, y))
			}
			left, *up = here, here
		}
	}
	note := func(text string) {
		box := image.Rect(p.panel.Max.X-(len(text)+1)*charWidth, p.panel.Min.Y, p.panel.Max.X, p.panel.Min.Y+lineStep)
		c.fill(box, backgroundColour)
		c.text(box.Min.X+4, box.Min.Y+2, text, faintColour)
	}
	switch {
	case !anyKnown:
		note("no workgroup is known to write here")
	case 2*len(border) > covered:
		note("zoom in to see the workgroups")
	default:
		for _, at := range border {
			c.SetRGBA(at.X, at.Y, borderColour)
		}
	}
}

// drawError lays a message over the top of the panels.
func drawError(c canvas, message string) {
	columns, most := max((c.Rect.Dx()-4*margin)/charWidth, 1), max((c.Rect.Dy()-headHeight)/2/lineHeight, 2)
	var lines []string
	for line := range strings.Lines(strings.ReplaceAll(message, "\t", " ")) {
		for part := range slices.Chunk([]rune(strings.TrimRight(line, "\r\n")), columns) {
			lines = append(lines, string(part))
		}
	}
	if len(lines) > most {
		lines = append(lines[:most-1], "...")
	}
	box := image.Rect(margin, headHeight, c.Rect.Dx()-margin, headHeight+len(lines)*lineHeight+2*margin)
	c.fill(box, errorColour)
	c.outline(box, mismatchColour)
	for i, line := range lines {
		c.text(box.Min.X+margin, box.Min.Y+margin+i*lineHeight, line, textColour)
	}
}
