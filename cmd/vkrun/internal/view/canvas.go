package view

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/font/inconsolata"
	"golang.org/x/image/math/fixed"
)

const (
	charWidth  = 8
	lineHeight = 16
)

func rgb(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xff}
}

var (
	backgroundColour = rgb(0x16181d)
	panelColour      = rgb(0x20232b)
	textColour       = rgb(0xe6e6e6)
	faintColour      = rgb(0x8b919e)
	mismatchColour   = rgb(0xff3b4e)
	undecidedColour  = rgb(0x4a4e58)
	nonFiniteColour  = rgb(0xff5ef2)
	borderColour     = rgb(0xc8ccd4)
	selectionColour  = rgb(0xffffff)
	curveColour      = rgb(0x5ec8a0)
	errorColour      = rgb(0x4a1419)
)

// A ramp is a scale of colours at equal steps.
type ramp []color.RGBA

var (
	// valueRamp gets lighter throughout, so it reads without colour vision too.
	valueRamp      = ramp{rgb(0x2b1a5e), rgb(0x33589c), rgb(0x25958f), rgb(0x6bc95f), rgb(0xf6e84a)}
	differenceRamp = ramp{rgb(0x5aaaff), rgb(0x2c303a), rgb(0xffb04a)}
)

func (r ramp) at(fraction float64) color.RGBA {
	if !finite(fraction) {
		return nonFiniteColour
	}
	position := min(max(fraction, 0), 1) * float64(len(r)-1)
	i := min(int(position), len(r)-2)
	mix := func(a, b uint8) uint8 {
		return uint8(math.Round(float64(a) + (position-float64(i))*(float64(b)-float64(a))))
	}
	return color.RGBA{mix(r[i].R, r[i+1].R), mix(r[i].G, r[i+1].G), mix(r[i].B, r[i+1].B), 0xff}
}

// legibleOn returns a colour for text on a background.
func legibleOn(c color.RGBA) color.RGBA {
	if 3*int(c.R)+6*int(c.G)+int(c.B) > 1300 {
		return backgroundColour
	}
	return textColour
}

// canvas draws on a part of an image, and clips to it.
type canvas struct{ *image.RGBA }

func (c canvas) clip(r image.Rectangle) canvas { return canvas{c.SubImage(r).(*image.RGBA)} }

func (c canvas) fill(r image.Rectangle, colour color.RGBA) {
	draw.Draw(c.RGBA, r, image.NewUniform(colour), image.Point{}, draw.Src)
}

func (c canvas) outline(r image.Rectangle, colour color.RGBA) {
	c.fill(image.Rect(r.Min.X, r.Min.Y, r.Max.X, r.Min.Y+1), colour)
	c.fill(image.Rect(r.Min.X, r.Max.Y-1, r.Max.X, r.Max.Y), colour)
	c.fill(image.Rect(r.Min.X, r.Min.Y, r.Min.X+1, r.Max.Y), colour)
	c.fill(image.Rect(r.Max.X-1, r.Min.Y, r.Max.X, r.Max.Y), colour)
}

// text draws one line with its top left corner at x and y, and returns where it ends.
func (c canvas) text(x, y int, s string, colour color.RGBA) int {
	face := inconsolata.Regular8x16
	d := font.Drawer{Dst: c.RGBA, Src: image.NewUniform(colour), Face: face, Dot: fixed.P(x, y+face.Ascent)}
	d.DrawString(s)
	return d.Dot.X.Round()
}
