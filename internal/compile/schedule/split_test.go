package schedule_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vkrun/vkrun/internal/testenv/testkernel"
)

// rowReduction returns a kernel in which some ops make %new of the sum %old and an element %v.
func rowReduction(step string) string {
	return testkernel.Source("(%x: memref<3x515xf32>, %y: memref<3xf32>, %trail: memref<3x515xf32>)", `
		%i = gpu.block_id x
		%c0 = arith.constant 0 : index
		affine.for %k = 0 to 515 {
		  %v = memref.load %x[%i, %k] : memref<3x515xf32>
		  %old = memref.load %y[%i] : memref<3xf32>
		  `+step+`
		  memref.store %new, %y[%i] : memref<3xf32>
		}`)
}

func TestWhichReductionsAreSplit(t *testing.T) {
	const sum = "%new = arith.addf %old, %v fastmath<reassoc> : f32\n"
	runner := testkernel.NewRunner(t)
	for step, split := range map[string]bool{
		"%new = arith.maximumf %old, %v : f32":                  true,
		"%new = arith.minimumf %old, %v fastmath<fast> : f32":   true,
		"%new = arith.maxnumf %v, %old fastmath<reassoc> : f32": true,
		"%new = arith.maxnumf %v, %old : f32":                   false,
		"%new = math.fma %v, %v, %old fastmath<reassoc> : f32":  true,
		"%new = math.fma %v, %v, %old : f32":                    false,
		"%new = math.fma %old, %v, %v fastmath<reassoc> : f32":  false,

		sum + "memref.store %v, %trail[%i, %k] : memref<3x515xf32>":   true,
		sum + "memref.store %new, %trail[%i, %k] : memref<3x515xf32>": false,
	} {
		schedule := schedules(runner.Pass(t, rowReduction(step), "--grid 3 --block 1"+onSim))[0]
		assert.NotEmpty(t, schedule, step)
		assert.Equal(t, split, strings.Contains(schedule, "split"), step)
	}
}

func TestASplitExtremumAddsNoValueOfItsOwn(t *testing.T) {
	runner := testkernel.NewRunner(t)
	for _, value := range []string{"nan", "-inf", "-3"} {
		runner.Pass(t, rowReduction("%new = arith.maxnumf %v, %old fastmath<reassoc> : f32"), "--grid 3 --block 1 --arg y=nan --arg x="+value+onSim)
	}
}

func TestATrailThatIsReadKeepsItsLoop(t *testing.T) {
	step := `%first = memref.load %trail[%i, %c0] : memref<3x515xf32>
		%new = arith.addf %old, %first fastmath<reassoc> : f32
		memref.store %v, %trail[%i, %k] : memref<3x515xf32>`
	assert.Empty(t, schedules(testkernel.NewRunner(t).Pass(t, rowReduction(step), "--grid 3 --block 1"+onSim))[0])
}
