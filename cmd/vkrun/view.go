package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/view"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/view/window"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/safefile"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/verdict"
)

// viewOptions are the flags that only vkrun view has.
type viewOptions struct {
	png, size, buffer, as string
	slice                 int64
	workgroups            bool
}

func newViewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "view FILE",
		Short: "Show the buffers of a run as pictures",
		Long: `vkrun view runs FILE and draws each buffer as the device left it, as the reference expects
it, and their difference. It runs again when the file is saved. With --png it ends, with the
run's exit status.

A heat map shows the last two dimensions, on one scale for device and reference, with NaN and
infinity in magenta. The difference is blue below zero and orange above. Every element outside
its tolerance is marked red, however far you zoom out. Grey means that more than one value is
right, or that the element was outside the checked sample. A host program shows each buffer
after the first launch that got it wrong, or else the last that wrote it.

The pointer reads out an element and the workgroup that wrote it. The keys are:

  Tab, Shift-Tab    next or previous buffer     n, p    next or previous mismatch
  ], [, Page keys   next or previous slice      w       workgroup borders
  +, -, wheel       zoom; 0 fits the slice      m       plot or heat map
  arrows, drag      pan                         r       run again; q or Escape quits`,
		Example: `  vkrun view kernel.mlir --grid 64x1x1
  vkrun view transpose --png transpose.png --workgroups`,
		Args: cobra.ArbitraryArgs,
	}
	var o viewOptions
	set := cmd.Flags()
	set.StringVar(&o.png, "png", "", "write the picture to `FILE` and open no window")
	set.StringVar(&o.size, "size", fmt.Sprintf("%dx%d", view.DefaultSize.X, view.DefaultSize.Y), "size of the picture in pixels, as `WxH`")
	set.StringVar(&o.buffer, "buffer", "", "start at argument `N`, a position or a name")
	set.Int64Var(&o.slice, "slice", 0, "start at slice `N` of a buffer of rank 3 or more")
	set.StringVar(&o.as, "as", "", "draw as a `map|plot` (default: plot vectors, map the rest)")
	set.BoolVar(&o.workgroups, "workgroups", false, "draw the borders between workgroups")
	flags := spec.AddFlags(set, spec.CompileFlags|spec.RunFlags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, err := fileArgument(cmd, args)
		if err != nil {
			return err
		}
		given, err := flags.Spec()
		if err != nil {
			return err
		}
		if err := checkOutput(diag.Flag("--png", o.png)); err != nil {
			return err
		}
		v, err := o.newViewer()
		if err != nil {
			return err
		}
		session := engine.NewSession()
		defer func() { _ = session.Close() }() // every run has had its verdict
		c := viewing{cmd, o, v, session, name, given}
		if o.png != "" {
			return c.writePNG()
		}
		return c.openWindow()
	}
	return cmd
}

func (o viewOptions) newViewer() (*view.Viewer, error) {
	dims, err := spec.ParseDims(o.size)
	size, least, most := image.Pt(int(dims[0]), int(dims[1])), view.SmallestSize, view.LargestSize
	if err != nil || dims[2] != 1 || size.X < least.X || size.Y < least.Y || size.X > most.X || size.Y > most.Y {
		return nil, fmt.Errorf("--size %s: want a size from %dx%d to %dx%d", o.size, least.X, least.Y, most.X, most.Y)
	}
	mode, ok := map[string]view.Mode{"": view.Auto, "map": view.HeatMap, "plot": view.Plot}[o.as]
	if !ok {
		return nil, fmt.Errorf("--as %s: want map or plot", o.as)
	}
	v := view.New(size)
	v.Mode, v.Workgroups = mode, o.workgroups
	return v, nil
}

// viewing is one use of vkrun view.
type viewing struct {
	cmd     *cobra.Command
	options viewOptions
	viewer  *view.Viewer
	session *engine.Session
	name    string
	given   spec.Spec
}

func (c viewing) run(ctx context.Context, request engine.Request) *engine.Report {
	request.Keep, request.Stdout = true, io.Discard
	return c.session.Run(ctx, request)
}

// selectStart applies --buffer and --slice, once there are buffers.
func (c viewing) selectStart() error {
	if c.options.buffer != "" {
		if err := c.viewer.SelectBuffer(c.options.buffer); err != nil {
			return err
		}
	}
	if c.cmd.Flags().Changed("slice") {
		return c.viewer.SelectSlice(c.options.slice)
	}
	return nil
}

func (c viewing) writePNG() error {
	request, err := readRequest(c.cmd, c.name, c.given)
	if err != nil {
		return err
	}
	src := request.Source
	if err := cmp.Or(safefile.Apart([]string{c.options.png}, load.InputFiles(src, c.given)), safefile.Check(c.options.png)); err != nil {
		return err
	}
	r := c.run(c.cmd.Context(), request)
	printReport(c.cmd.OutOrStdout(), c.cmd.ErrOrStderr(), r)
	switch {
	case r.Status == verdict.Error || r.Status == verdict.Fault && len(r.Kept) == 0:
		return exitStatus(r.ExitCode())
	case len(r.Kept) == 0:
		return errors.New("there is nothing to draw: no kernel with a buffer was launched")
	}
	const bytesPerPixel = 4
	if err := memlimit.Reserve("the picture", int64(c.viewer.Size().X*c.viewer.Size().Y)*bytesPerPixel); err != nil {
		return err
	}
	c.viewer.Show(view.SceneOf(src.Name, r))
	if err := c.selectStart(); err != nil {
		return err
	}
	if err := safefile.Write(c.options.png, func(w io.Writer) error { return png.Encode(w, c.viewer.Draw()) }); err != nil {
		return err
	}
	fmt.Fprintln(c.cmd.ErrOrStderr(), "wrote", diag.Visible(c.options.png))
	return exitWith(r.ExitCode())
}

// noWindow explains why there is no window, and what works without one.
func noWindow(format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(diag.Pos{}, diag.Device, "cannot open a window: "+format, args...).
		Hint("--png OUT.png writes the same picture to a file")
}

func (c viewing) openWindow() error {
	if runtime.GOOS != "darwin" && runtime.GOOS != "windows" && os.Getenv("DISPLAY") == "" {
		return noWindow("there is no display (DISPLAY is not set)")
	}
	w, closeWindow, err := window.Open(c.viewer.Size())
	if errors.Is(err, window.ErrNotBuilt) {
		return startWindowedBuild()
	}
	if err != nil {
		return noWindow("%w", err)
	}
	defer closeWindow()

	read := func() (load.Source, error) { return readSource(c.cmd, c.name) }
	if info, err := os.Stat(c.name); err != nil || !info.Mode().IsRegular() {
		read = sync.OnceValues(read) // a pipe can be read only once
		if _, err := read(); err != nil {
			return err
		}
	}
	ctx := c.cmd.Context()
	err = c.viewer.Interact(ctx, w, c.name, func(ctx context.Context) view.Scene {
		src, err := read()
		if err != nil {
			return view.Scene{Title: c.name, Error: diag.From(err, diag.Input).Render()}
		}
		return view.SceneOf(src.Name, c.run(ctx, engine.Request{Source: src, Spec: c.given}))
	}, c.selectStart)
	if err == nil && ctx.Err() != nil {
		return exitStatus(exitInterrupted)
	}
	return err
}

// startWindowedBuild replaces this process by vkrun-view, which is vkrun built with GLFW.
func startWindowedBuild() error {
	const name = "vkrun-view"
	self, err := os.Executable()
	if err != nil {
		return noWindow("%w", err)
	}
	path, err := exec.LookPath(filepath.Join(filepath.Dir(self), name))
	if err != nil || path == self {
		return noWindow("there is no %s with windows beside %s; make viewer builds it", name, self)
	}
	// Only by starting it can we tell whether its libraries are installed.
	if out, err := exec.Command(path, "version").CombinedOutput(); err != nil {
		return noWindow("%s does not start, and needs the X11 and OpenGL libraries: %s", name, bytes.TrimSpace(out))
	}
	return noWindow("%w", syscall.Exec(path, os.Args, os.Environ()))
}
