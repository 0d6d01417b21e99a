//go:build !window

package window

import (
	"image"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/view"
)

// Open returns ErrNotBuilt.
func Open(image.Point) (w view.Window, closeWindow func(), err error) { return nil, nil, ErrNotBuilt }
