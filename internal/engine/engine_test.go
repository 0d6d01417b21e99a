package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/bind"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/source"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/testenv/testdevice"
)

func TestMain(m *testing.M) {
	testdevice.ValidateEverywhere()
	os.Exit(m.Run())
}

func newSession(t *testing.T) *Session {
	s := NewSession()
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

// counter adds one to the first i+1 elements at each of LAUNCHES turns, and
// clears the first element from the host after turn RESET.
var counter = Source{Name: "counter.mlir", Text: `// vkrun: -D LAUNCHES=3 -D STEP=1 -D RESET=-1 -D N=16 --arg data=zeros
!data = memref<${N}xi32>
module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @count(%data: !data) kernel {
      %i = gpu.block_id x
      %step = arith.constant ${STEP} : i32
      %x = memref.load %data[%i] : !data
      %y = arith.addi %x, %step : i32
      memref.store %y, %data[%i] : !data
      gpu.return
    }
  }
  func.func @main(%data: !data) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0 : i32
    %launches = arith.constant ${LAUNCHES} : index
    %reset = arith.constant ${RESET} : index
    scf.for %i = %c0 to %launches step %c1 {
      %grid = arith.addi %i, %c1 : index
      gpu.launch_func @m::@count blocks in (%grid, %c1, %c1) threads in (%c1, %c1, %c1) args(%data : !data)
      %now = arith.cmpi eq, %i, %reset : index
      scf.if %now { memref.store %zero, %data[%c0] : !data }
    }
    return
  }
}`}

func words(t testing.TB, line string) []string {
	split, err := source.Split(line)
	require.NoError(t, err)
	return split
}

func runWith(t *testing.T, s *Session, request Request, flags string, want Status) *Report {
	t.Helper()
	request.Flags = words(t, flags)
	r := s.Run(t.Context(), request)
	require.Equal(t, want, r.Status, "%v %v", r.Err, r.Findings)
	return r
}

// spy stands between the engine and a real device.
type spy struct {
	device.Device
	pipelines, buffers int
	steps              []device.Step
	// fail makes runs and allocations fail.
	failRun, failBuffer error
}

func (s *spy) NewPipeline(ctx context.Context, code *device.Code) (device.Pipeline, error) {
	s.pipelines++
	return s.Device.NewPipeline(ctx, code)
}

func (s *spy) NewBuffer(size int64) (device.Buffer, error) {
	if s.buffers++; s.failBuffer != nil {
		return nil, s.failBuffer
	}
	return s.Device.NewBuffer(size)
}

func (s *spy) Run(ctx context.Context, steps ...device.Step) (device.Timing, error) {
	if s.steps = steps; s.failRun != nil {
		return device.Timing{}, s.failRun
	}
	return s.Device.Run(ctx, steps...)
}

func spyOn(t *testing.T, s *Session, robust bool) *spy {
	d, err := s.open(t.Context(), device.Options{Selector: os.Getenv("VKRUN_DEVICE"), Robust: robust})
	require.NoError(t, err)
	watcher := &spy{Device: d.Device}
	d.Device = watcher
	return watcher
}

func TestAHostLoopCompilesOnlyAFewTimes(t *testing.T) {
	s := newSession(t)
	watcher := spyOn(t, s, false)
	for range 2 {
		r := runWith(t, s, Request{Source: counter}, "-D LAUNCHES=12 --expect data=12,11,10,9,8,7,6,5,4,3,2,1,0,0,0,0", Pass)
		assert.Equal(t, int64(12), r.Total.Launches)
		assert.Equal(t, int64(78), r.Total.Checked)
		assert.LessOrEqual(t, watcher.pipelines, maxSpecialized+1)
	}
}

func TestOnlyWhatWasCheckedRunsWithoutRobustAccess(t *testing.T) {
	s := newSession(t)
	plain, robust := spyOn(t, s, false), spyOn(t, s, true)
	runWith(t, s, Request{Source: counter}, "", Pass)
	assert.Equal(t, []int{3, 0}, []int{plain.buffers, robust.buffers})
	runWith(t, s, Request{Source: counter}, "--check off", Pass)
	assert.Equal(t, []int{3, 3}, []int{plain.buffers, robust.buffers})
	runWith(t, s, Request{Source: counter}, "-D LAUNCHES=1 -D N=0", Fault)
	assert.Equal(t, []int{3, 3}, []int{plain.buffers, robust.buffers}, "a fault never reaches the device")
}

func TestDeviceFailures(t *testing.T) {
	s := newSession(t)
	spyOn(t, s, false).failBuffer = diag.Errorf(diag.Pos{}, diag.Device, "out of memory")
	r := runWith(t, s, Request{Source: counter}, "", Error)
	assert.Equal(t, 3, r.ExitCode())
	assert.False(t, r.DeviceFailed)
	require.NoError(t, s.Close())

	saved := filepath.Join(t.TempDir(), "out.npy")
	spyOn(t, s, false).failRun = diag.Errorf(diag.Pos{}, diag.Device, "%w", device.ErrLost)
	r = runWith(t, s, Request{Source: counter}, "--save "+source.Quote("0="+saved), Error)
	assert.Equal(t, 3, r.ExitCode())
	assert.True(t, r.DeviceFailed)
	assert.NoFileExists(t, saved)
	runWith(t, s, Request{Source: counter}, "", Pass) // on a fresh device
}

func TestAProgramGoesOnWithTheDevicesResults(t *testing.T) {
	s := newSession(t)
	program, err := Resolve(counter, words(t, "-D STEP=10"), false)
	require.NoError(t, err)
	results, err := s.Compile(t.Context(), program, false)
	require.NoError(t, err)
	wrong := filepath.Join(t.TempDir(), "wrong.spv")
	require.NoError(t, os.WriteFile(wrong, spv.Bytes(results[0].Words), 0o600))

	r := runWith(t, s, Request{Source: counter, Keep: true}, "-D N=3 --expect data=30,20,10 --spirv "+source.Quote(wrong), Mismatch)
	assert.Zero(t, r.Expectations[0].Mismatches)
	assert.Equal(t, int64(3), r.Total.Failed)
	assert.Equal(t, Difference{Where: "[0]", Got: "30", Want: "21"}, r.Launches[2].Buffers[0].Differences[0])
	require.Len(t, r.Kept, 1)
	assert.Equal(t, int64(1), r.Kept[0].Launch.Number, "the first launch that went wrong")
	assert.Equal(t, []byte{10, 1}, []byte{r.Kept[0].Device.Buffer.Data[0], r.Kept[0].Reference.Buffer.Data[0]})
}

func TestReplayRepeatsFromTheSameInputs(t *testing.T) {
	s := newSession(t)
	watcher := spyOn(t, s, false)
	r := runWith(t, s, Request{Source: counter, Record: true}, "-D N=3 -D RESET=1 --arg data=100 --expect data=1,102,101", Pass)
	replay, err := s.Replay(t.Context(), r)
	require.NoError(t, err)
	defer replay.Close()
	for eachLaunch, spansEach := range map[bool]int{false: 1, true: 3} {
		spans, _, err := replay.Run(t.Context(), bind.Repeat{Count: 4, EachLaunch: eachLaunch})
		require.NoError(t, err)
		if r.Device.Timestamps {
			require.Len(t, spans, 4)
			assert.Len(t, spans[3], spansEach)
		}
		got := make([]byte, 12)
		_, err = replay.Device.Run(t.Context(), device.Download{From: watcher.steps[0].(device.Copy).To, Data: got})
		require.NoError(t, err)
		assert.Equal(t, []byte{1, 0, 0, 0, 102, 0, 0, 0, 101, 0, 0, 0}, got)
	}
}

func TestScalarsPastThePushConstantsSpill(t *testing.T) {
	const count = 80
	var params, body, flags strings.Builder
	for i := range count {
		fmt.Fprintf(&params, ", %%s%d: i32", i)
		fmt.Fprintf(&body, "%%i%d = arith.constant %[1]d : index\nmemref.store %%s%[1]d, %%out[%%i%[1]d] : memref<%dxi32>\n", i, count)
		fmt.Fprintf(&flags, " --arg s%d=%[1]d", i)
	}
	text := fmt.Sprintf("gpu.module @m { gpu.func @k(%%out: memref<%dxi32>%s) kernel { %s gpu.return } }", count, &params, &body)
	r := runWith(t, newSession(t), Request{Source: Source{Text: text}}, "--grid 1 --expect out=iota"+flags.String(), Pass)
	if r.Device.Target.Limits.PushBytes < 4*count {
		assert.NotNil(t, r.Launches[0].ABI.Spill)
	}
}

func TestPrecedenceOfDefines(t *testing.T) {
	src := Source{Text: "// vkrun: --small A=2 --small B=2 -D A=1 -D B=1 -D C=1\n${A}${B}${C}"}
	for small, want := range map[bool]string{false: "133", true: "234"} {
		p, err := Resolve(src, words(t, "--small C=4 -D B=3 -D C=3"), small)
		require.NoError(t, err)
		assert.True(t, strings.HasSuffix(p.Text, "\n"+want), p.Text)
	}
}

func TestWordsRepeatTheCommandLine(t *testing.T) {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := AddFlags(set, AllFlags)
	require.NoError(t, set.Parse(words(t, "-DN=1 --grid=2x2 -O 2 -e f --timing --verify-passes=false --arg 'x=-1, 2'")))
	assert.Equal(t, words(t, "-D N=1 --grid 2x2 -O2 --entry f --timing --verify-passes=false --arg 'x=-1, 2'"), flags.Words())
}

func TestBadFlagValuesNameTheFlag(t *testing.T) {
	for _, flag := range []string{
		"--grid 1x2x3x4", "--block 0", "--seed -1", "--check some", "--atol nan", "--timeout 0", "--target metal", "--without Int65",
		"--index-bits 16", "--subgroup-size 3", "-O 3", "--compiler gcc", "--arg 0", "--trace -1", "-D 1=2", "--small x", "--shared-memory x",
	} {
		_, err := Resolve(Source{}, words(t, flag), false)
		assert.ErrorContains(t, err, "error: "+flag+": ")
	}
}

func FuzzFlags(f *testing.F) {
	f.Add("--grid ${N/2}x2 -D N=8 --require 'N>1' --small N=2 --arg 0=4:iota -O2 --timing --without Int64")
	f.Add("--timeout 1 --trace 0,1 --print a,b -e f --check=off --expect x=@y")
	f.Fuzz(func(t *testing.T, line string) {
		p, err := Resolve(Source{Text: "// vkrun: " + line}, nil, true)
		if err != nil {
			require.NotEmpty(t, diag.From(err, diag.Input).Render())
			return
		}
		o := p.Options
		require.Empty(t, o.Saves)
		require.Empty(t, o.Compiler+o.MLIRBin+o.Pipeline)
	})
}
