package machine

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// wideLanes returns how many of the first lanes can be done four at a time, since they are consecutive.
func wideLanes(ls lanes) int {
	n := len(ls) &^ 3
	if !hasAVX2 || n == 0 || int(ls[n-1]-ls[0]) != n-1 {
		return 0
	}
	return n
}

// multiplyAddWide does consecutive lanes four at a time, and returns those that are left.
func (c *columns) multiplyAddWide(ls lanes) (rest lanes, ok bool) {
	n := wideLanes(ls)
	if n == 0 {
		return ls, true
	}
	return ls[n:], multiplyAddAVX2(c, int(ls[0]), int(ls[0])+n)
}

// multiplyAddAVX2 is columns.multiplyAdd for the lanes from first to end.
//
//go:noescape
func multiplyAddAVX2(c *columns, first, end int) bool

// doOrdinary does consecutive lanes four at a time for as long as they are ordinary, and returns those that are left.
func (c *regrouped) doOrdinary(ls lanes) lanes {
	n := wideLanes(ls)
	if n == 0 {
		return ls
	}
	first := int(ls[0])
	if c.multiplies {
		return ls[regroupedProductAVX2(c, first, first+n)-first:]
	}
	return ls[regroupedSumAVX2(c, first, first+n)-first:]
}

//go:noescape
func regroupedSumAVX2(c *regrouped, first, end int) int

//go:noescape
func regroupedProductAVX2(c *regrouped, first, end int) int
