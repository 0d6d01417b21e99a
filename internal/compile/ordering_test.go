package compile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Most devices give the right results without these decorations and operands,
// so only reading the binary shows that they are there.
func TestWhatTheDriverIsTold(t *testing.T) {
	const (
		buffers = "%a: memref<32xi32>, %b: memref<32xi32>, %x: i32, %j: index"
		readA   = "%v = memref.load %a[%j] : memref<32xi32>\n"
		writeA  = "memref.store %x, %a[%t] : memref<32xi32>\n"
		writeB  = "memref.store %v, %b[%t] : memref<32xi32>\n"
		count   = "%old = memref.atomic_rmw addi %x, %b[%j] : (i32, memref<32xi32>) -> i32\n"
		// The scope, and semantics of AcquireRelease with WorkgroupMemory and with or without UniformMemory.
		fullBarrier   = "OpControlBarrier %uint_2 %uint_2 %uint_328"
		sharedBarrier = "OpControlBarrier %uint_2 %uint_2 %uint_264"
	)
	aliased := Options{Args: []ArgFacts{{AliasGroup: 1}, {AliasGroup: 1}}}
	for name, c := range map[string]struct {
		source    string
		opts      Options
		has, lack []string
	}{
		"separate buffers": {kernel(buffers, readA+writeB), Options{},
			[]string{"%a NonWritable", "%a Restrict", "%b NonReadable"}, []string{"Aliased", "Coherent"}},
		"aliased buffers": {kernel(buffers, readA+writeB), aliased,
			[]string{"%a Aliased", "%b Aliased"}, []string{"Restrict", "NonWritable"}},
		"a buffer across a barrier": {kernel(buffers, writeA+"gpu.barrier\n"+readA+writeB), Options{},
			[]string{fullBarrier, "%a Coherent"}, nil},
		"a buffer across a loop's back edge": {kernel(buffers, "%c1 = arith.constant 1 : index\nscf.for %i = %c1 to %j step %c1 {\ngpu.barrier\n"+writeA+"}"), Options{},
			[]string{fullBarrier}, nil},
		"a write after a read of an alias": {kernel(buffers, readA+"gpu.barrier\n"+writeB), aliased,
			[]string{fullBarrier}, nil},
		"nothing to order in buffers": {kernel(buffers, readA+"gpu.barrier\n"+writeB), Options{},
			[]string{sharedBarrier}, []string{"Coherent"}},
		"a histogram is relaxed": {kernel(buffers, writeA+count), Options{},
			[]string{"%uint_1 %uint_0"}, []string{"Coherent", "%uint_328"}},
		"a message is ordered": {kernel(buffers, writeA+count+readA+"%w = arith.addi %v, %old : i32\nmemref.store %w, %a[%j] : memref<32xi32>"), Options{},
			[]string{"%uint_1 %uint_328", "%a Coherent"}, nil},
		"unless it is relaxed": {kernel(buffers, writeA+strings.Replace(count, " : (", " {vkrun.relaxed} : (", 1)+readA+"%w = arith.addi %v, %old : i32\nmemref.store %w, %a[%j] : memref<32xi32>"), Options{},
			[]string{"%uint_1 %uint_0"}, []string{"Coherent", "%uint_328"}},
		"no OpSRem": {inPlace("i32", "%c = arith.constant 7 : T\n%y = arith.remsi %x, %c : T"), Options{},
			nil, []string{"OpSRem", "OpSMod"}},
		"no fusion": {inPlace("f32", "%p = arith.mulf %x, %x : T\n%y = arith.addf %p, %x : T"), Options{},
			[]string{"NoContraction", "SignedZeroInfNanPreserve 32"}, []string{"Fma"}},
		"fusion without reordering": {inPlace("f32", "%p = arith.mulf %x, %x fastmath<contract> : T\n%y = arith.addf %p, %x fastmath<contract> : T"), Options{},
			[]string{"NoContraction", "Fma"}, []string{"OpFMul"}},
		"fast math": {inPlace("f32", "%p = arith.mulf %x, %x fastmath<fast> : T\n%y = arith.addf %p, %x fastmath<fast> : T"), Options{},
			nil, []string{"NoContraction"}},
	} {
		t.Run(name, func(t *testing.T) {
			text := disassemble(t, build(t, c.source, c.opts))
			for _, want := range c.has {
				assert.True(t, strings.Contains(text, want), "no %s in\n%s", want, text)
			}
			for _, unwanted := range c.lack {
				assert.False(t, strings.Contains(text, unwanted), "%s in\n%s", unwanted, text)
			}
		})
	}
}
