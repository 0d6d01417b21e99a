package spvfront

import (
	"maps"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/strictmath"
)

// The geometric functions of OpenCL.std. Unlike GLSL's they do not overflow or underflow on the way. The fast_ ones may.

// hypotenuse lengthens a vector by a component. Its ulps add up to more than OpenCL allows a distance.
var hypotenuse = machine.Function2(5, strictmath.Hypot)

func (f floats) carefulLength(x []reg) reg {
	length := f.number(0)
	for _, component := range x {
		length = f.apply(hypotenuse, length, f.apply(machine.AbsF, component))
	}
	return length
}

// plainDirection returns a vector over its length, or as it is if that is zero.
func (f floats) plainDirection(x []reg) []reg {
	squares := f.dot(x, x)
	scale := f.choose(f.compare(machine.Equal, squares, f.number(0)), f.number(1), f.apply(machine.Rsqrt, squares))
	return mapRegs(x, func(x reg) reg { return f.mul(x, scale) })
}

// carefulDirection first scales a vector by its largest component. Of one with infinities, only those count.
func (f floats) carefulDirection(x []reg) []reg {
	zero, one := f.number(0), f.number(1)
	largest := zero
	for _, component := range x {
		largest = f.apply(machine.MaxNumF, largest, f.apply(machine.AbsF, component))
	}
	divisor := f.choose(f.compare(machine.Equal, largest, zero), one, largest)
	return f.plainDirection(mapRegs(x, func(x reg) reg {
		return f.choose(f.Classify(machine.IsInf, f.of, x), f.apply(machine.CopySign, one, x), f.div(x, divisor))
	}))
}

func init() {
	of := func(eval func(f floats) []reg) evaluator {
		return func(t *translator) { t.result(eval(t.floatsOf(t.resultType()))...) }
	}
	fastLength := func(f floats, x []reg) []reg { return []reg{f.Either(f.of, f.length(x), f.carefulLength(x))} }
	maps.Copy(extended[spv.OpenCLSet], map[uint32]evaluator{
		spv.CLCross:        of(floats.cross),
		spv.CLLength:       of(func(f floats) []reg { return []reg{f.carefulLength(f.arg(0))} }),
		spv.CLDistance:     of(func(f floats) []reg { return []reg{f.carefulLength(f.differences())} }),
		spv.CLNormalize:    of(func(f floats) []reg { return f.carefulDirection(f.arg(0)) }),
		spv.CLFastLength:   quick(of(func(f floats) []reg { return fastLength(f, f.arg(0)) })),
		spv.CLFastDistance: quick(of(func(f floats) []reg { return fastLength(f, f.differences()) })),
		spv.CLFastNormalize: quick(of(func(f floats) []reg {
			plain, careful := f.plainDirection(f.arg(0)), f.carefulDirection(f.arg(0))
			return mapN(len(plain), func(i int) reg { return f.Either(f.of, plain[i], careful[i]) })
		})),
	})
}
