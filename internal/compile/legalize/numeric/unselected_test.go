package numeric_test

import (
	"strings"
	"testing"

	"github.com/vkrun/vkrun/internal/testenv/testkernel"
)

// The interpreter reports a branch on poison, and the reference holds the selected results.
func TestNoBranchOnPoisonThatIsNotSelected(t *testing.T) {
	const body = `
		%i = gpu.thread_id x
		%v = memref.load %x[%i] : memref<8x$T>
		%fits = memref.load %valid[%i] : memref<8xi1>
		%seven = arith.constant 7.0 : f32
		$MAKE
		%f = arith.sitofp %q : $I to f32
		%rest = arith.remf %f, %seven : f32
		%r = arith.select %fits, %rest, %seven : f32
		memref.store %r, %y[%i] : memref<8xf32>`
	runner := testkernel.NewRunner(t)
	for _, c := range []struct{ from, to, op, values string }{
		{"f32", "i32", "%q = arith.fptosi %v : $T to $I", "-2147483648,2147483520,-0.5,9.5,2147483648,-3e9,nan,inf"},
		{"f32", "i8", "%q = arith.fptosi %v : $T to $I", "-128.5,127.5,-0.5,9.5,128,-129,nan,-inf"},
		{"f64", "i64", "%q = arith.fptoui %v : $T to $I", "-0.5,1e19,0,9.5,2e19,-1,nan,inf"},
		{"f16", "i32", "%q = arith.fptosi %v : $T to $I", "-65504,65504,-0.5,9.5,inf,-inf,nan,nan"},
		{"bf16", "i16", "%q = arith.fptoui %v : $T to $I", "-0.5,65280,0,9.5,65536,-1,nan,inf"},
		{"i32", "i32", "%q = arith.shli %v, %v : $T", "0,1,5,31,32,33,-1,1000"},
	} {
		source := testkernel.Source("(%x: memref<8x$T>, %valid: memref<8xi1>, %y: memref<8xf32>)", strings.Replace(body, "$MAKE", c.op, 1))
		source = strings.NewReplacer("$T", c.from, "$I", c.to).Replace(source)
		for _, level := range []string{"-O0", "-O1"} {
			runner.Pass(t, source, level+" --grid 1 --block 8 --rounds 1 --device sim --verify-passes --arg valid=1,1,1,1,0,0,0,0 --arg x="+c.values)
		}
	}
}
