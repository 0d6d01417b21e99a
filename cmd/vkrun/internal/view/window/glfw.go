//go:build window

package window

/*
// The few calls of OpenGL 1.1 that put a picture on the screen, by their addresses.
static void blit(void *viewport, void *position, void *zoom, void *draw, int screen_width, int screen_height,
	int width, int height, void *pixels) {
	enum { RGBA = 0x1908, UNSIGNED_BYTE = 0x1401 };
	((void (*)(int, int, int, int))viewport)(0, 0, screen_width, screen_height);
	((void (*)(float, float))position)(-1, 1);
	((void (*)(float, float))zoom)((float)screen_width / width, -(float)screen_height / height);
	((void (*)(int, int, unsigned, unsigned, void *))draw)(width, height, RGBA, UNSIGNED_BYTE, pixels);
}
*/
import "C"

import (
	"fmt"
	"image"
	"runtime"
	"time"
	"unsafe"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/view"
)

// GLFW works only on the main thread.
func init() { runtime.LockOSThread() }

type glfwWindow struct {
	*glfw.Window
	events []view.Event
	title  string
}

// Open opens a window. It, and the window's methods, are for the main goroutine.
func Open(size image.Point) (w view.Window, closeWindow func(), err error) {
	// The binding reports some failures by a panic at the call after them.
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure)
		}
	}()
	if err := glfw.Init(); err != nil {
		return nil, nil, err
	}
	handle, err := glfw.CreateWindow(size.X, size.Y, "vkrun", nil, nil)
	if err != nil {
		glfw.Terminate()
		return nil, nil, err
	}
	handle.SetSizeLimits(view.SmallestSize.X, view.SmallestSize.Y, view.LargestSize.X, view.LargestSize.Y)
	handle.MakeContextCurrent()
	opened := &glfwWindow{Window: handle}
	opened.listen()
	return opened, glfw.Terminate, nil
}

var keyNames = map[glfw.Key]string{
	glfw.KeyTab: "tab", glfw.KeyEscape: "escape", glfw.KeyPageUp: "pageup", glfw.KeyPageDown: "pagedown",
	glfw.KeyLeft: "left", glfw.KeyRight: "right", glfw.KeyUp: "up", glfw.KeyDown: "down",
}

func (w *glfwWindow) listen() {
	add := func(e view.Event) { w.events = append(w.events, e) }
	resized := func() { add(view.Event{Kind: view.Resize, At: image.Pt(w.GetSize())}) }
	w.SetSizeCallback(func(*glfw.Window, int, int) { resized() })
	w.SetRefreshCallback(func(*glfw.Window) { resized() })
	w.SetCloseCallback(func(*glfw.Window) { add(view.Event{Kind: view.Quit}) })
	w.SetCharCallback(func(_ *glfw.Window, char rune) { add(view.Event{Kind: view.Key, Key: string(char)}) })
	w.SetKeyCallback(func(_ *glfw.Window, key glfw.Key, _ int, action glfw.Action, modifiers glfw.ModifierKey) {
		name, ok := keyNames[key]
		if !ok || action == glfw.Release {
			return
		}
		if key == glfw.KeyTab && modifiers&glfw.ModShift != 0 {
			name = "shift-tab"
		}
		add(view.Event{Kind: view.Key, Key: name})
	})
	w.SetCursorPosCallback(func(_ *glfw.Window, x, y float64) {
		kind := view.Move
		if w.GetMouseButton(glfw.MouseButtonLeft) == glfw.Press {
			kind = view.Drag
		}
		add(view.Event{Kind: kind, At: image.Pt(int(x), int(y))})
	})
	w.SetScrollCallback(func(_ *glfw.Window, _, amount float64) {
		x, y := w.GetCursorPos()
		add(view.Event{Kind: view.Scroll, At: image.Pt(int(x), int(y)), Amount: amount})
	})
}

func (w *glfwWindow) Wait(longest time.Duration) []view.Event {
	glfw.WaitEventsTimeout(longest.Seconds())
	events := w.events
	w.events = nil
	return events
}

func (w *glfwWindow) Show(picture *image.RGBA, title string) {
	if width, height := w.GetFramebufferSize(); !picture.Rect.Empty() {
		C.blit(glfw.GetProcAddress("glViewport"), glfw.GetProcAddress("glRasterPos2f"), glfw.GetProcAddress("glPixelZoom"),
			glfw.GetProcAddress("glDrawPixels"), C.int(width), C.int(height),
			C.int(picture.Rect.Dx()), C.int(picture.Rect.Dy()), unsafe.Pointer(&picture.Pix[0]))
		w.SwapBuffers()
	}
	if title != w.title {
		w.title = title
		w.SetTitle(title)
	}
}
