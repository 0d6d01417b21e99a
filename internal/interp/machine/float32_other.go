//go:build !amd64

package machine

func (c *columns) multiplyAddWide(ls lanes) (rest lanes, ok bool) { return ls, true }

func (c *regrouped) doOrdinary(ls lanes) lanes { return ls }
