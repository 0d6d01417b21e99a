package abi

import (
	"fmt"
	"slices"
)

// MatrixType is a type of cooperative matrix.
type MatrixType struct {
	Use     string `json:"use"` // "A", "B" or "C"
	Rows    int    `json:"rows"`
	Columns int    `json:"columns"`
	Element string `json:"element"` // "f16", "f32", "f64", "i8" or "i32"
}

func (t MatrixType) String() string {
	return fmt.Sprintf("%dx%dx%s %s", t.Rows, t.Columns, t.Element, t.Use)
}

// MatrixLayout says how the lanes of a subgroup share a cooperative matrix, which each device decides for itself.
type MatrixLayout struct {
	MatrixType
	// Lanes has, for each lane, the elements that it holds, in the order of OpCompositeExtract.
	// An element is row × Columns + column.
	Lanes [][]int `json:"lanes"`
}

// Valid reports whether the lanes have equal shares, and hold each element once.
func (l MatrixLayout) Valid() bool {
	held := slices.Concat(l.Lanes...)
	slices.Sort(held)
	for i, element := range held {
		if element != i {
			return false
		}
	}
	return l.Rows > 0 && len(held) > 0 && len(held)%l.Rows == 0 && len(held)/l.Rows == l.Columns &&
		!slices.ContainsFunc(l.Lanes, func(share []int) bool { return len(share) != len(l.Lanes[0]) })
}
