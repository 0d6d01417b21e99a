package compile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// longKernel returns a kernel of about n ops, none of them dead: loads, integer
// and float arithmetic, branches, loops and stores.
func longKernel(n int) string {
	const step = `%k# = arith.constant # : index
		%i# = arith.addi %t, %k# : index
		%x# = memref.load %in[%i#] : memref<?xf32>
		%p# = arith.mulf %x#, %v@ : f32
		%less# = arith.cmpf olt, %p#, %x# : f32
		%b# = scf.if %less# -> f32 {
		  %root# = math.sqrt %p# : f32
		  scf.yield %root# : f32
		} else {
		  scf.yield %x# : f32
		}
		%v# = scf.for %j# = %t to %n step %c1 iter_args(%s# = %b#) -> f32 {
		  %next# = arith.addf %s#, %p# : f32
		  scf.yield %next# : f32
		}
		memref.store %v#, %out[%i#] : memref<?xf32>
`
	const opsInStep = 13
	var body strings.Builder
	body.WriteString("%c1 = arith.constant 1 : index\n")
	for i := range n / opsInStep {
		body.WriteString(strings.NewReplacer("#", fmt.Sprint(i+1), "@", fmt.Sprint(i)).Replace(step))
	}
	return kernel("%in: memref<?xf32>, %out: memref<?xf32>, %v0: f32, %n: index", body.String())
}

// BenchmarkPipeline times all from the text to the words.
func BenchmarkPipeline(b *testing.B) {
	for _, ops := range []int{100, 10_000, 100_000} {
		b.Run(fmt.Sprint("ops=", ops), func(b *testing.B) {
			source := longKernel(ops)
			b.ReportAllocs()
			for b.Loop() {
				_, err := Module(parse(b, source).GPUModules()[0], Options{})
				require.NoError(b, err)
			}
		})
	}
}
