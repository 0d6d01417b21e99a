package memory_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vkrun/vkrun/internal/testenv/testkernel"
)

const (
	narrowTypes = "Int8,Int16,Float16,StorageBuffer8BitAccess,StorageBuffer16BitAccess"
	workgroup   = "#gpu.address_space<workgroup>"
)

// An element is what one invocation moves.
type element struct {
	scalar      string
	bits, lanes int
}

func (e element) String() string { return fmt.Sprintf("vector<%dx%s>", e.lanes, e.scalar) }

// view returns the ops that see 64 bytes, at a byte offset, as such elements, and the view's type.
func (e element) view(name, bytes, offset, space string) (ops, typ string) {
	typ = fmt.Sprintf("memref<%dx%s%s>", 512/e.bits, e.scalar, space)
	return fmt.Sprintf("%s = memref.view %s[%s][] : memref<4096xi8%s> to %s\n", name, bytes, offset, space, typ), typ
}

// copyAs has the invocations copy 64 bytes between memories, an element each. With
// alone, each invocation copies them all.
func (e element) copyAs(id int, from, to [3]string, alone bool) string {
	source, sourceType := e.view("%from$", from[0], from[1], from[2])
	dest, destType := e.view("%to$", to[0], to[1], to[2])
	first, step := "%t", 64
	if alone {
		first, step = "%zero", 1
	}
	return strings.ReplaceAll(source+dest+fmt.Sprintf(`
		%%count$ = arith.constant %d : index
		%%step$ = arith.constant %d : index
		scf.for %%i = %s to %%count$ step %%step$ {
		  %%at = affine.apply affine_map<(i) -> (i * %d)>(%%i)
		  %%v = vector.load %%from$[%%at] : %s, %s
		  vector.store %%v, %%to$[%%at] : %s, %s
		}
	`, 512/e.bits/e.lanes, step, first, e.lanes, sourceType, e, destType, e), "$", fmt.Sprint(id))
}

// TestPunnedMemory writes bytes as one type and reads them back as another.
func TestPunnedMemory(t *testing.T) {
	elements := []element{
		{"i8", 8, 1}, {"i8", 8, 2}, {"i8", 8, 16}, {"i16", 16, 1}, {"f16", 16, 1}, {"f16", 16, 8},
		{"bf16", 16, 2}, {"i32", 32, 1}, {"f32", 32, 2}, {"f32", 32, 4}, {"i64", 64, 1}, {"f64", 64, 2},
	}
	runner := testkernel.NewRunner(t)
	for _, space := range []string{"workgroup", "private"} {
		attribute := ", #gpu.address_space<" + space + ">"
		for shift, without := range []string{"", narrowTypes + ",Int64,Float64", "Int8,Int16,Float16,Float64", "Int16,StorageBuffer8BitAccess,StorageBuffer16BitAccess"} {
			var memories []string
			body := "%t = gpu.thread_id x\n%zero = arith.constant 0 : index\n"
			for i, written := range elements {
				read := elements[(i*5+shift*3)%len(elements)]
				middle := [3]string{fmt.Sprintf("%%m%d", i), "%zero", attribute}
				offset := fmt.Sprintf("%%offset%d", i)
				memories = append(memories, fmt.Sprintf("%s: memref<64xi8%s>", middle[0], attribute))
				body += fmt.Sprintf("%s = arith.constant %d : index\n", offset, i*64) +
					written.copyAs(2*i, [3]string{"%in", offset}, middle, space == "private") + "gpu.barrier\n" +
					read.copyAs(2*i+1, middle, [3]string{"%out", offset}, false)
			}
			body = strings.ReplaceAll(body, "memref<4096xi8,", "memref<64xi8,")
			signature := fmt.Sprintf("(%%in: memref<4096xi8>, %%out: memref<4096xi8>) %s(%s)", space, strings.Join(memories, ", "))
			// No two such bytes make a NaN, whose bits a device need not keep.
			flags := "--grid 1 --block 64 --arg in=-120..-8 --without=" + without
			t.Run(space+" without "+without, func(t *testing.T) { runner.Pass(t, testkernel.Source(signature, body), flags) })
		}
	}
}

// TestAtomics has 60 invocations update five cells, by each op in a row of its own.
func TestAtomics(t *testing.T) {
	integerOps := []string{"addi", "muli", "andi", "ori", "xori", "maxs", "maxu", "mins", "minu"}
	floatOps := []string{"addf", "maximumf", "minimumf", "maxnumf", "minnumf"}
	runner := testkernel.NewRunner(t)
	for _, elem := range []string{"i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"} {
		ops := floatOps
		if elem[0] == 'i' {
			ops = integerOps
		}
		body := `%t = gpu.thread_id x
			%five = arith.constant 5 : index
			%cell = arith.remui %t, %five : index
			%owner = arith.cmpi ult, %t, %five : index
			%x = memref.load %in[%t] : memref<60x$T>
		`
		for row, op := range ops {
			body += strings.NewReplacer("$N", fmt.Sprint(row), "$OP", op).Replace(`
				%row$N = arith.constant $N : index
				scf.if %owner {
				  memref.store %x, %tile[%row$N, %t] : $TILE
				}
				gpu.barrier
				%a$N = memref.atomic_rmw $OP %x, %tile[%row$N, %cell] : ($T, $TILE) -> $T
				%b$N = memref.atomic_rmw $OP %x, %direct[%row$N, %cell] : ($T, $BUFFER) -> $T
				gpu.barrier
				scf.if %owner {
				  %result = memref.load %tile[%row$N, %t] : $TILE
				  memref.store %result, %staged[%row$N, %t] : $BUFFER
				}
			`)
		}
		source := strings.NewReplacer("$TILE", "memref<9x5x"+elem+", "+workgroup+">", "$BUFFER", "memref<9x5x"+elem+">", "$T", elem).
			Replace(testkernel.Source("(%in: memref<60x$T>, %direct: $BUFFER, %staged: $BUFFER) workgroup(%tile: $TILE)", body))
		t.Run(elem, func(t *testing.T) {
			flags := "--grid 1 --block 60 --arg in=-100..100"
			if strings.HasSuffix(elem, "64") {
				flags += " --needs shaderSharedInt64Atomics,shaderBufferInt64Atomics"
			}
			runner.Pass(t, source, flags)
			runner.Pass(t, source, flags+" -O0 --without AtomicFloat32AddEXT,AtomicFloat64AddEXT,"+narrowTypes)
			if elem == "f64" {
				runner.Pass(t, source, flags+" --without Float64")
			}
		})
	}
}
