//go:build !amd64

package reference

func (c *columns) multiplyAddWide(ls lanes) (rest lanes, ok bool) { return ls, true }
