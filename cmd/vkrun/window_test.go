//go:build linux

package main

import (
	"bufio"
	"debug/elf"
	"encoding/binary"
	"image"
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/testenv"
)

// windowKernel writes each element's position, plus an amount at two of them.
const windowKernel = `// vkrun: --grid 32x2 --block 32 -D AMOUNT=0
gpu.module @kernels {
  gpu.func @number(%other: memref<4xf32>, %out: memref<2x32x32xi32>) kernel {
    %slice = gpu.block_id y
    %row = gpu.block_id x
    %column = gpu.thread_id x
    %i = affine.apply affine_map<(s, r, c) -> (s * 1024 + r * 32 + c)>(%slice, %row, %column)
    %position = arith.index_cast %i : index to i32
    %period = arith.constant 1100 : i32
    %phase = arith.constant 70 : i32
    %amount = arith.constant ${AMOUNT} : i32
    %rest = arith.remui %position, %period : i32
    %chosen = arith.cmpi eq, %rest, %phase : i32
    %changed = arith.addi %position, %amount : i32
    %value = arith.select %chosen, %changed, %position : i32
    memref.store %value, %out[%slice, %row, %column] : memref<2x32x32xi32>
    gpu.return
  }
}
`

// desktop is an X server of a test's own, and a folder with both builds of vkrun.
type desktop struct {
	t            *testing.T
	dir, display string
}

func newDesktop(t *testing.T) *desktop {
	server := exec.Command(testenv.Tool(t, "Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "800x500x24")
	testenv.Tool(t, "xdotool")
	testenv.Tool(t, "xwd")
	if exec.Command(filepath.Join(testenv.Root(), "scripts", "setup.sh"), "--check", "viewer").Run() != nil {
		testenv.Missing(t, "the set of X headers for GLFW")
	}
	d := &desktop{t: t, dir: t.TempDir()}
	for name, tags := range map[string]string{"vkrun": "", "vkrun-view": "window"} {
		build := exec.CommandContext(t.Context(), "go", "build", "-tags", tags, "-o", filepath.Join(d.dir, name), "./cmd/vkrun")
		build.Dir = testenv.Root()
		out, err := build.CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	out, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		assert.NoError(t, server.Process.Signal(syscall.SIGTERM))
		assert.NoError(t, server.Wait())
	})
	number, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	d.display = ":" + strings.TrimSpace(number)
	return d
}

func (d *desktop) command(name string, args ...string) *exec.Cmd {
	if name == "vkrun" {
		name = filepath.Join(d.dir, name)
	}
	cmd := exec.CommandContext(d.t.Context(), name, args...)
	cmd.Dir, cmd.Env = d.dir, append(os.Environ(), "DISPLAY="+d.display)
	return cmd
}

func (d *desktop) output(name string, args ...string) []byte {
	d.t.Helper()
	out, err := d.command(name, args...).Output()
	require.NoError(d.t, err, "%s %q", name, args)
	return out
}

// expectTitle waits until the window's title holds want.
func (d *desktop) expectTitle(want string) {
	d.t.Helper()
	require.EventuallyWithT(d.t, func(t *assert.CollectT) {
		title, _ := d.command("xdotool", "search", "--name", "kernel.mlir", "getwindowname").Output()
		assert.Contains(t, string(title), want)
	}, time.Minute, 50*time.Millisecond)
}

// screenshot reads the screen in xwd's format: a header, a colour map, then BGRX pixels.
func (d *desktop) screenshot() image.Image {
	dump := d.output("xwd", "-root", "-silent")
	field := func(i int) int { return int(binary.BigEndian.Uint32(dump[4*i:])) }
	pixels, stride := dump[field(0)+12*field(19):], field(12)
	picture := image.NewRGBA(image.Rect(0, 0, field(4), field(5)))
	for y := range picture.Rect.Dy() {
		for x := range picture.Rect.Dx() {
			p := pixels[y*stride+4*x:]
			picture.SetRGBA(x, y, color.RGBA{p[2], p[1], p[0], 0xff})
		}
	}
	return picture
}

func TestWindow(t *testing.T) {
	d := newDesktop(t)
	save := func(text string) {
		require.NoError(t, os.WriteFile(filepath.Join(d.dir, "kernel.mlir"), []byte(text), 0o644))
	}
	save(windowKernel)
	d.output("vkrun", "compile", "kernel.mlir", "-D", "AMOUNT=500", "-o", "wrong.spv")
	args := []string{"view", "kernel.mlir", "--spirv", "wrong.spv", "--size", "800x500"}

	headless, err := elf.Open(filepath.Join(d.dir, "vkrun"))
	require.NoError(t, err)
	libraries, err := headless.ImportedLibraries()
	require.NoError(t, err)
	require.NoError(t, headless.Close())
	assert.NotRegexp(t, "libX|libGL|vulkan|OpenCL", strings.Join(libraries, " "))

	// The window shows what --png writes.
	assert.EqualError(t, d.command("vkrun", append(args, "--png", "picture.png")...).Run(), "exit status 1")
	file, err := os.Open(filepath.Join(d.dir, "picture.png"))
	require.NoError(t, err)
	want, err := png.Decode(file)
	require.NoError(t, err)
	require.NoError(t, file.Close())
	d.output("xdotool", "mousemove", "2", "2")
	viewer := d.command("vkrun", args...)
	viewer.Stderr = t.Output()
	require.NoError(t, viewer.Start())
	d.expectTitle("2 of 2048 mismatch | [0, 2, 6]   device 570   reference 70   MISMATCH   written by workgroup (2, 0, 0)")
	assert.True(t, assert.ObjectsAreEqual(want, d.screenshot()), "the screen differs from the PNG file")

	for _, step := range []struct{ input, title string }{
		{"key n", "[1, 4, 18]   device 1670   reference 1170"},
		{"key 0 bracketright", "slice [0, :, :]"},
		{"mousemove 141 264", "[0, 16, 16]   device 528   reference 528   equal"},
		{"key plus plus", "zoom 4.0x"},
		{"key Right mousemove 142 264", "[0, 16, 18]"},
		{"mousedown 1 mousemove 80 264 mouseup 1 mousemove 142 264", "[0, 16, 20]"},
		{"click 4", "zoom 5.0x"},
		{"key Tab", "%other: memref<4xf32>"},
		{"key shift+Tab", "%out: memref<2x32x32xi32>"},
	} {
		d.output("xdotool", strings.Fields(step.input)...)
		d.expectTitle(step.title)
	}

	save(strings.Replace(windowKernel, "arith.addi", "arith.adi", 1))
	d.expectTitle(`unknown op "arith.adi"`)
	save(strings.Replace(windowKernel, "AMOUNT=0", "AMOUNT=500", 1))
	d.expectTitle("0 of 2048 mismatch")

	d.output("xdotool", "key", "q")
	assert.NoError(t, viewer.Wait())

	// A display that is not there is reported, and not as a crash.
	lost := d.command("vkrun", args...)
	lost.Env = append(lost.Env, "DISPLAY=no display")
	out, err := lost.CombinedOutput()
	assert.EqualError(t, err, "exit status 3")
	assert.Contains(t, string(out), "--png")
}
