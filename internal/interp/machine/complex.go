package machine

import (
	"math"
	"math/cmplx"

	"github.com/vkrun/vkrun/internal/strictmath"
	"github.com/vkrun/vkrun/internal/value"
)

// ComplexOp is a function of one or two complex numbers. Each part of its
// result may be off by some ulps of the modulus.
type ComplexOp struct {
	eval func(x, y complex128) complex128
	ulps float64
	// angular functions inherit the error of sin, cos or atan2, and of exp.
	angular bool
	// innerCut, if set, reports whether a step on the way lands so near a cut that it may take either side.
	innerCut func(f *format, x, y complex128) bool
	// phase, if set, returns the angle whose sine and cosine the function takes.
	phase func(x, y complex128) float64
	// slack is the further error of those, and of logarithms, that FastMath.Approximate allows.
	slack float64
}

// productUlps is the error of ComplexMul, the one function that is linear in each part.
const productUlps = 4

// nearZero reports whether a number other than an exact zero is so small that its error or a flush could undo it.
func nearZero(f *format, re, im approx) bool {
	size, e := strictmath.Hypot(re.v, im.v), re.e+im.e
	return size+e > 0 && size < 16*(e+f.minNormal)
}

func ofOne(f func(complex128) complex128) func(x, _ complex128) complex128 {
	return func(x, _ complex128) complex128 { return f(x) }
}

func complexExpm1(z complex128) complex128 {
	if real(z) > 1 { // nothing cancels, and the exponential alone may overflow
		w := strictmath.ComplexExp(z)
		return complex(real(w)-1, imag(w))
	}
	half := strictmath.Sin(imag(z) / 2)
	return complex(float64(strictmath.Expm1(real(z))*strictmath.Cos(imag(z)))-float64(2*half*half), strictmath.Exp(real(z))*strictmath.Sin(imag(z)))
}

func complexLog1p(z complex128) complex128 {
	if strictmath.Abs(z) > 0.5 {
		return strictmath.ComplexLog(complex(1+real(z), imag(z))) // 1 + z would lose the sign of a zero
	}
	x, y := real(z), imag(z)
	return complex(strictmath.Log1p(float64(x*(2+x))+float64(y*y))/2, strictmath.Atan2(y, 1+x))
}

func square(z complex128) complex128 { return strictmath.Mul(z, z) }

func complexTan(z complex128) complex128 {
	w := strictmath.ComplexTanh(complex(-imag(z), real(z))) // a product with i would lose infinities and the signs of zeros
	return complex(imag(w), -real(w))
}

func complexAtan2(y, x complex128) complex128 {
	return strictmath.Mul(-1i, strictmath.ComplexLog(strictmath.Div(x+strictmath.Mul(1i, y), strictmath.ComplexSqrt(square(x)+square(y)))))
}

func complexSign(z complex128) complex128 {
	if math.IsInf(strictmath.Abs(z), 0) {
		z = complex(real(z)/2, imag(z)/2)
	}
	if size := strictmath.Abs(z); size != 0 {
		return complex(real(z)/size, imag(z)/size)
	}
	return z
}

func realPart(z, _ complex128) float64 { return real(z) }

func imagPart(z, _ complex128) float64 { return imag(z) }

func powerPhase(x, y complex128) float64 {
	if x == 0 {
		return 0
	}
	return strictmath.Abs(y) * strictmath.Abs(strictmath.ComplexLog(x)) // which bounds the terms of the angle
}

// squaresNearCut reports whether x² + y², scaled to about 1, is negative with an
// imaginary part whose sign rounding or a flush could lose.
func squaresNearCut(f *format, x, y complex128) bool {
	if onAxis := func(z complex128) bool { return real(z) == 0 || imag(z) == 0 }; onAxis(x) && onAxis(y) {
		return false // the signs of the zeros decide
	}
	scale := complex(max(strictmath.Abs(x), strictmath.Abs(y)), 0)
	x, y = square(strictmath.Div(x, scale)), square(strictmath.Div(y, scale))
	return real(x+y) < 0 && math.Abs(imag(x+y)) <= 8*(float64(f.ulp*(math.Abs(imag(x))+math.Abs(imag(y))))+f.minNormal)
}

// The complex functions. ComplexAbs has a real result, and ComplexPowI an integer exponent.
var (
	ComplexMul   = &ComplexOp{eval: strictmath.Mul, ulps: productUlps}
	ComplexDiv   = &ComplexOp{eval: strictmath.Div, ulps: 16}
	ComplexAbs   = &ComplexOp{eval: func(x, _ complex128) complex128 { return complex(strictmath.Abs(x), 0) }, ulps: 16}
	ComplexSign  = &ComplexOp{eval: ofOne(complexSign), ulps: 32}
	ComplexSqrt  = &ComplexOp{eval: ofOne(strictmath.ComplexSqrt), ulps: 64}
	ComplexRsqrt = &ComplexOp{eval: func(x, _ complex128) complex128 { return strictmath.Div(1, strictmath.ComplexSqrt(x)) }, ulps: 64}
	ComplexExp   = &ComplexOp{eval: ofOne(strictmath.ComplexExp), ulps: 64, angular: true, phase: imagPart}
	ComplexExpm1 = &ComplexOp{eval: ofOne(complexExpm1), ulps: 64, angular: true, phase: imagPart}
	ComplexLog   = &ComplexOp{eval: ofOne(strictmath.ComplexLog), ulps: 64, angular: true}
	ComplexLog1p = &ComplexOp{eval: ofOne(complexLog1p), ulps: 64, angular: true}
	ComplexSin   = &ComplexOp{eval: ofOne(strictmath.ComplexSin), ulps: 64, angular: true, phase: realPart}
	ComplexCos   = &ComplexOp{eval: ofOne(strictmath.ComplexCos), ulps: 64, angular: true, phase: realPart}
	ComplexTanh  = &ComplexOp{eval: ofOne(strictmath.ComplexTanh), ulps: 64, angular: true, phase: imagPart}
	ComplexTan   = &ComplexOp{eval: ofOne(complexTan), ulps: 64, angular: true, phase: realPart}
	ComplexPow   = &ComplexOp{eval: complexPow, ulps: 64, angular: true, phase: powerPhase}
	ComplexPowI  = &ComplexOp{eval: complexPow, ulps: 64, angular: true, phase: powerPhase}
	ComplexAtan2 = &ComplexOp{eval: complexAtan2, ulps: 64, angular: true, innerCut: squaresNearCut}
)

func complexPow(x, y complex128) complex128 {
	if x == 0 && (cmplx.IsNaN(y) || cmplx.IsInf(y) || real(y) <= 0 && y != 0) {
		return cmplx.NaN() // as upstream's lowering has it
	}
	return strictmath.ComplexPow(x, y)
}

// apply returns the result, and the error allowed in either part. The arguments are the operands' parts.
func (fn ComplexOp) apply(f *format, args [4]approx) (complex128, float64) {
	at := func(args [4]approx) complex128 {
		return fn.eval(complex(args[0].v, args[1].v), complex(args[2].v, args[3].v))
	}
	r := at(args)
	size := strictmath.Abs(r)
	e := fn.ulps * f.ulp * size // each step may round to the type
	if fn.angular {
		e = (float64(fn.ulps*f.unit) + fn.slack) * (size + 1) // the 1 that log and expm1 cancel against
	}
	if size > f.max/4 || fn.ulps > productUlps && (nearZero(f, args[0], args[1]) || nearZero(f, args[2], args[3])) {
		return r, infinite // a step on the way may overflow, or be flushed
	}
	if fn.phase != nil && cmplx.IsNaN(r) && args[0].v == 0 && args[1].v == 0 && args[2].v < 0 {
		return r, infinite // at the pole of a power, libraries differ on which parts are infinite
	}
	if fn.phase != nil {
		angle := math.Abs(fn.phase(complex(args[0].v, args[1].v), complex(args[2].v, args[3].v)))
		if float64(libraryUlps*f.unit*angle)+args[0].e+args[1].e+args[2].e+args[3].e > 0.5 {
			return r, infinite // the angle may be any
		}
	}
	if fn.innerCut != nil && fn.innerCut(f, complex(args[0].v, args[1].v), complex(args[2].v, args[3].v)) {
		return r, infinite
	}
	own := e
	// Move each part by its error. The steps of an angular function also round what they work on.
	for i, x := range args {
		if !finite(x.v) || math.Abs(x.v) > f.max/4 {
			return r, infinite // libraries differ on infinities, and on overflow along the way
		}
		step := x.e
		if fn.angular {
			step += float64(libraryUlps*f.unit*math.Abs(x.v)) + float64(fn.slack*min(math.Abs(x.v), 1))
		}
		if x.v != 0 {
			step += float64(4 * f.minNormal)
		}
		if step != 0 {
			below, above := args, args
			below[i].v, above[i].v = x.v-step, x.v+step
			e += 2 * max(strictmath.Abs(at(below)-r), strictmath.Abs(at(above)-r))
		}
	}
	if fn.angular && e-own > (size+1)/2 {
		return r, infinite // a pole or a cut is in reach, and the slope says nothing
	}
	if size != 0 {
		e += float64(4 * f.minNormal)
	}
	return r, max(e, f.tiny) // a zero may have either sign
}

// Complex emits a complex function. The arguments and the results are parts of the given float type, the real one first.
func (b *Builder) Complex(o *ComplexOp, flags FastMath, typ *value.Type, parts []Reg) []Reg {
	fn, f, results, rounder := *o, formatOf(typ), make([]Reg, 2), b.rounder()
	if flags.Approximate && f != double {
		fn.slack = 0x1p-9
	}
	if o == ComplexAbs {
		results = results[:1]
	}
	for part := range results {
		b.code.flops += 3
		results[part] = b.scalarOp(300, parts, func(s []scalar) scalar {
			var args [4]approx
			for i, x := range s {
				args[i] = rounder.operand(f, x.bits, x.err)
			}
			if o == ComplexPowI {
				args[2] = approx{v: float64(int64(s[2].bits))}
			}
			r, e := fn.apply(f, args)
			if o == ComplexAtan2 && math.Pi-math.Abs(real(r)) <= e {
				e += 2 * math.Pi // on the cut, the sign of a computed zero picks the side
			}
			// The part is among the operands so that the two err independently.
			return rounder.scalar(f, approx{[2]float64{real(r), imag(r)}[part], e}, append(s, scalar{bits: uint64(part)})...)
		})
	}
	return results
}
