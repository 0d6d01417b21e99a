// Package window shows a viewer in a GLFW window.
//
// GLFW makes a program depend on the X libraries, so it is compiled in only
// with the build tag "window". Without the tag, Open returns ErrNotBuilt.
package window

import "errors"

// ErrNotBuilt says that this program was built without windows.
var ErrNotBuilt = errors.New("this build has no window")
