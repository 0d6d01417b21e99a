package mlirfront_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/interp/mlirfront"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlirvalue"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/kernels"
)

// randomValue returns an argument of a library kernel, with floats in [-1, 1).
func randomValue(random *rand.Rand, typ *value.Type) value.Value {
	if !typ.IsBuffer() {
		return value.Value{Type: typ, Bits: []uint64{uint64(math.Float32bits(2.5))}}
	}
	size := typ.Elem.Size()
	data := make([]byte, int(value.Count(typ.Shape))*size)
	for at := 0; at < len(data) && typ.Elem.IsFloat(); at += size {
		copy(data[at:at+size], binary.LittleEndian.AppendUint64(nil, typ.Elem.FromNumber(float64(2*random.Float32()-1))))
	}
	return value.Value{Type: typ, View: value.NewView(&value.Buffer{Data: data}, typ.Elem, typ.Shape)}
}

// libraryRun returns the function that checks a library kernel, and calls seen after each launch.
func libraryRun(tb testing.TB, file string, small bool, options mlirfront.Options, seen func(mlirfront.Launch, *machine.Result)) func() {
	tb.Helper()
	text, err := fs.ReadFile(kernels.FS, file)
	require.NoError(tb, err)
	program, err := load.Resolve(load.Source{Name: file, Text: string(text)}, spec.Spec{}, small)
	require.NoError(tb, err)
	module, err := program.Parse(tb.Context())
	require.NoError(tb, err)
	entry := module.Op.Symbol("main")
	if entry == nil {
		entry = module.Kernels()[0]
	}
	random := rand.New(rand.NewPCG(1, 2))
	var args []value.Value
	for _, typ := range entry.FuncType().Inputs {
		args = append(args, randomValue(random, mlirvalue.Type(typ)))
	}
	launch := func(ctx context.Context, _ *mlir.Op, l mlirfront.Launch) error {
		result, err := mlirfront.Run(ctx, l, options)
		if err == nil {
			require.Empty(tb, result.Findings)
			seen(l, result)
			for i, writes := range mlirfront.Writes(l.Kernel) {
				if view := l.Args[i].View; view != nil {
					machine.Carry(view, writes, result.Outcome(view.Buffer))
				}
			}
		}
		return err
	}
	return func() {
		if entry.IsKernel() {
			err = launch(tb.Context(), nil, mlirfront.Launch{Kernel: entry, Grid: program.Spec.Grid.Ints(), Block: program.Spec.Block.Ints(), Args: args})
		} else {
			_, err = mlirfront.RunHost(tb.Context(), entry, args, mlirfront.Host{Stdout: io.Discard, Launch: launch})
		}
		require.NoError(tb, err)
	}
}

func libraryFiles(tb testing.TB) []string {
	tb.Helper()
	files, err := fs.Glob(kernels.FS, "*.mlir")
	require.NoError(tb, err)
	require.NotEmpty(tb, files)
	return files
}

// tolerances returns the allowed error of each float that a launch wrote, as a share of their root mean square.
func tolerances(l mlirfront.Launch, result *machine.Result) (shares []float64, undecided int) {
	for _, arg := range l.Args {
		if arg.View == nil {
			continue
		}
		outcome, data, size := result.Outcome(arg.View.Buffer), arg.View.Buffer.Data, arg.View.Elem.Size()
		first, squares := len(shares), 0.0
		for at := 0; at < len(data) && len(shares) < 1<<16; at += size {
			if _, written := outcome.Writer(at); !written {
				continue
			}
			if tolerance, c := outcome.At(at); c != machine.Certain {
				undecided++
			} else if arg.View.Elem.IsFloat() {
				var word [8]byte
				copy(word[:], data[at:at+size])
				x := arg.View.Elem.Number(binary.LittleEndian.Uint64(word[:]))
				shares, squares = append(shares, tolerance), squares+x*x
			}
		}
		for i := first; i < len(shares) && squares > 0; i++ {
			shares[i] /= math.Sqrt(squares / float64(len(shares)-first))
		}
	}
	return shares, undecided
}

func buffersOf(l mlirfront.Launch) (contents [][]byte) {
	for _, arg := range l.Args {
		if arg.View != nil {
			contents = append(contents, bytes.Clone(arg.View.Buffer.Data))
		}
	}
	return contents
}

// lastBuffers returns what a variant of the reference leaves in the buffers of a library kernel's last launch.
func lastBuffers(t *testing.T, file string, variant int) (contents [][]byte) {
	t.Helper()
	libraryRun(t, file, true, mlirfront.Options{Variant: variant}, func(l mlirfront.Launch, _ *machine.Result) { contents = buffersOf(l) })()
	return contents
}

// A check that leaves elements undecided, or allows anything, would pass a wrong kernel.
func TestLibraryIsCheckedClosely(t *testing.T) {
	for _, file := range libraryFiles(t) {
		t.Run(file, func(t *testing.T) {
			libraryRun(t, file, true, mlirfront.Options{}, func(l mlirfront.Launch, result *machine.Result) {
				shares, undecided := tolerances(l, result)
				if result.Waits {
					// The reference cannot tell that the order of atomics is of no account. A device is held to what all variants give.
					for variant := 1; variant <= 8; variant++ {
						assert.True(t, slices.EqualFunc(buffersOf(l), lastBuffers(t, file, variant), bytes.Equal), "variant %d", variant)
					}
				} else {
					assert.Zero(t, undecided)
				}
				limit := 1e-3
				if strings.HasPrefix(file, "attention") || strings.HasPrefix(file, "gemv") || strings.HasPrefix(file, "rmsnorm") { // their results have 16 bits
					limit = 3e-2
				}
				assert.Less(t, slices.Max(append(shares, 0)), limit)
			})()
		})
	}
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for this process
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkLibrary checks each library kernel at full size, as --check auto does.
func BenchmarkLibrary(b *testing.B) {
	for _, file := range libraryFiles(b) {
		b.Run(strings.TrimSuffix(file, ".mlir"), func(b *testing.B) {
			var checked, all, loosest float64
			var aside time.Duration
			run := libraryRun(b, file, false, mlirfront.Options{Budget: 6 * time.Second}, func(l mlirfront.Launch, result *machine.Result) {
				start := processorTime()
				shares, _ := tolerances(l, result)
				checked, all, loosest = checked+float64(result.Checked), all+float64(result.Workgroups), slices.Max(append(shares, loosest))
				aside += processorTime() - start
			})
			start := processorTime()
			for b.Loop() {
				run()
			}
			b.ReportMetric((processorTime()-start-aside).Seconds()/float64(b.N), "cpu-s/op")
			b.ReportMetric(100*checked/all, "%checked")
			b.ReportMetric(1e6*loosest, "ppm-allowed")
		})
	}
}
