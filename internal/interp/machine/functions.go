package machine

import (
	"math"

	"github.com/vkrun/vkrun/internal/strictmath"
)

// The latitude of a function is the wider of Vulkan's and what vkrun's own code needs. An ulp is of the op's type; bf16
// functions are f32 ones, rounded once.
//
//   - divf: 2.5 ulps. A subnormal reciprocal of the divisor may be flushed, which gives 0, or NaN for an infinite
//     dividend.
//   - sqrt, rsqrt: 5 ulps.
//   - exp, exp2: 5 ulps; below f64, 2|x| more.
//   - powf, fpowi: 16 ulps, and what exp2(y · log2 x) inherits.
//   - Other math functions: 16 ulps. Below f64 also Vulkan's terms: 2^-11 for sin and cos, growing with |x|; 8 ulps of
//     1 for logarithms near 1; 4096 f32 ulps for asin, acos, atan and atan2; what tan and the hyperbolic functions
//     inherit.
//   - complex products and functions: 4 to 64 ulps of the modulus; for transcendentals also 16 ulps of each operand,
//     and no bound near a pole or a cut.

// libraryUlps is what vkrun's own expansions and OpenCL's library may err by.
// Where Vulkan's table allows more, so do we, since a binary may be anyone's.
const libraryUlps = 16

// elementary is a function of one float.
type elementary struct {
	eval func(x float64) float64
	// ulps is the error allowed relative to the result.
	ulps float64
	// slack is the further absolute error allowed below f64; t is the result.
	slack func(f *format, x, t float64) float64
	// periodic functions have slack in f64 too, for the reduction of the argument.
	periodic bool
	// spread bounds the change of the result within x's error. Without it the
	// function is monotonic wherever that matters.
	spread func(x approx, t float64) float64
}

// apply is the function as a floatFunc.
func (fn *elementary) apply(f *format, x, _, _ approx) approx {
	t := fn.eval(x.v)
	var e float64
	switch {
	case x.e == 0:
	case !finite(x.e):
		return approx{t, infinite}
	case fn.spread != nil && finite(t):
		e = fn.spread(x, t)
	default:
		e = max(distance(fn.eval(x.v-x.e), t), distance(fn.eval(x.v+x.e), t))
	}
	if t == 0 && !signKnown(x) {
		e = max(e, f.tiny)
	}
	if fn.ulps == 0 || !finite(t) || !finite(x.v) && t == 0 {
		return approx{t, e}
	}
	size := math.Abs(t) + e
	e += float64(fn.ulps * f.unit * size)
	if fn.slack != nil && finite(x.v) && (f != double || fn.periodic) {
		e += fn.slack(f, x.v, size)
	}
	return approx{t, e}
}

// distance returns how far apart two results are; like infinities or NaNs are not.
func distance(a, b float64) float64 {
	if a == b || math.IsNaN(a) && math.IsNaN(b) {
		return 0
	}
	if d := math.Abs(a - b); finite(d) {
		return d
	}
	return infinite
}

// exponentSlack is Vulkan's 2|x| ulps for exp and exp2.
func exponentSlack(f *format, x, t float64) float64 { return 2 * math.Abs(x) * t * f.unit }

// logSlack is Vulkan's absolute error for logarithms near 1.
func logSlack(f *format, x, _ float64) float64 {
	if x < 0.5 || x > 2 {
		return 0
	}
	return 8 * f.unit
}

// trigSlack is Vulkan's absolute error for sin and cos, and the reduction of x beyond ±π.
func trigSlack(f *format, x, _ float64) float64 {
	switch f {
	case double:
		return min(math.Abs(x)*0x1p-80, 0x1p-51)
	case float16:
		return 0x1p-7 + float64(math.Abs(x)*4*f.unit)
	}
	return 0x1p-11 + float64(math.Abs(x)*4*f.unit)
}

// arcSlack is Vulkan's 4096 ulps of f32 for atan and what is built on it.
func arcSlack(_ *format, _, t float64) float64 { return float64(4096 * single.ulp * t) }

func tanSlack(f *format, x, t float64) float64 {
	return tanSpread(approx{x, 2 * trigSlack(f, x, t)}, strictmath.Tan(x))
}

func tanSpread(x approx, t float64) float64 {
	if 2*x.e >= math.Abs(strictmath.Cos(x.v)) {
		return infinite // a pole is in reach
	}
	return 4 * x.e * (1 + float64(t*t))
}

func trigSpread(x approx, _ float64) float64 { return min(x.e, 2) }

func expSpread(x approx, t float64) float64 {
	if x.e < 1 {
		return t * x.e * (1 + x.e)
	}
	return strictmath.Exp(x.v + x.e)
}

// hyperbolicSlack is what sinh, cosh and tanh inherit from exp.
func hyperbolicSlack(f *format, x, t float64) float64 {
	return float64((8 + float64(4*min(math.Abs(x), 90))) * f.unit * max(t, 1))
}

// overflowSlack is hyperbolicSlack for Vulkan's instructions, which may be built from an exp that
// overflows before the result does. Their tanh is then infinity over infinity.
func overflowSlack(f *format, x, t float64) float64 {
	if math.Abs(x) >= strictmath.Log(f.max)-1 {
		return infinite
	}
	return hyperbolicSlack(f, x, t)
}

// areaSlack is what the inverse hyperbolic functions inherit from log.
func areaSlack(f *format, _, _ float64) float64 { return 16 * f.unit }

// The functions of one float.
var (
	Ceil      = (&elementary{eval: math.Ceil}).asOp()
	Floor     = (&elementary{eval: math.Floor}).asOp()
	Trunc     = (&elementary{eval: math.Trunc}).asOp()
	Round     = (&elementary{eval: math.Round}).asOp()
	RoundEven = (&elementary{eval: math.RoundToEven}).asOp()

	Sqrt  = (&elementary{eval: math.Sqrt, ulps: 5}).asOp()
	Rsqrt = (&elementary{eval: func(x float64) float64 { return 1 / math.Sqrt(x) }, ulps: 5}).asOp()
	Cbrt  = (&elementary{eval: strictmath.Cbrt, ulps: libraryUlps}).asOp()
	Exp   = (&elementary{eval: strictmath.Exp, ulps: 5, slack: exponentSlack, spread: expSpread}).asOp()
	Exp2  = (&elementary{eval: strictmath.Exp2, ulps: 5, slack: exponentSlack}).asOp()
	Expm1 = (&elementary{eval: strictmath.Expm1, ulps: libraryUlps}).asOp()
	Log   = (&elementary{eval: strictmath.Log, ulps: libraryUlps, slack: logSlack}).asOp()
	Log2  = (&elementary{eval: strictmath.Log2, ulps: libraryUlps, slack: logSlack}).asOp()
	Log10 = (&elementary{eval: strictmath.Log10, ulps: libraryUlps, slack: logSlack}).asOp()
	Log1p = (&elementary{eval: strictmath.Log1p, ulps: libraryUlps}).asOp()
	Sin   = (&elementary{eval: strictmath.Sin, ulps: libraryUlps, slack: trigSlack, spread: trigSpread, periodic: true}).asOp()
	Cos   = (&elementary{eval: strictmath.Cos, ulps: libraryUlps, slack: trigSlack, spread: trigSpread, periodic: true}).asOp()
	Tan   = (&elementary{eval: strictmath.Tan, ulps: libraryUlps, slack: tanSlack, spread: tanSpread, periodic: true}).asOp()
	Asin  = (&elementary{eval: strictmath.Asin, ulps: libraryUlps, slack: arcSlack}).asOp()
	Acos  = (&elementary{eval: strictmath.Acos, ulps: libraryUlps, slack: arcSlack}).asOp()
	Atan  = (&elementary{eval: strictmath.Atan, ulps: libraryUlps, slack: arcSlack}).asOp()
	Sinh  = (&elementary{eval: strictmath.Sinh, ulps: libraryUlps, slack: hyperbolicSlack}).asOp()
	Cosh  = (&elementary{eval: strictmath.Cosh, ulps: libraryUlps, slack: hyperbolicSlack}).asOp()
	Tanh  = (&elementary{eval: strictmath.Tanh, ulps: libraryUlps, slack: hyperbolicSlack}).asOp()
	Asinh = (&elementary{eval: strictmath.Asinh, ulps: libraryUlps, slack: areaSlack}).asOp()
	Acosh = (&elementary{eval: strictmath.Acosh, ulps: libraryUlps, slack: areaSlack}).asOp()
	Atanh = (&elementary{eval: strictmath.Atanh, ulps: libraryUlps, slack: areaSlack}).asOp()
	Erf   = (&elementary{eval: strictmath.Erf, ulps: libraryUlps}).asOp()
	Erfc  = (&elementary{eval: strictmath.Erfc, ulps: libraryUlps}).asOp()
)

// The hyperbolic functions of GLSL.std.450.
var (
	VulkanSinh = (&elementary{eval: strictmath.Sinh, ulps: libraryUlps, slack: overflowSlack}).asOp()
	VulkanCosh = (&elementary{eval: strictmath.Cosh, ulps: libraryUlps, slack: overflowSlack}).asOp()
	VulkanTanh = (&elementary{eval: strictmath.Tanh, ulps: libraryUlps, slack: overflowSlack}).asOp()
)

// corners bounds the change of a function that is monotonic in each operand.
func corners(fn func(x, y float64) float64, x, y approx, t float64) float64 {
	if x.e == 0 && y.e == 0 {
		return 0
	}
	if !finite(x.e + y.e) {
		return infinite
	}
	var e float64
	for _, dx := range [2]float64{-x.e, x.e} {
		for _, dy := range [2]float64{-y.e, y.e} {
			e = max(e, distance(fn(x.v+dx, y.v+dy), t))
		}
	}
	return e
}

func atan2F(f *format, y, x, _ approx) approx {
	t := strictmath.Atan2(y.v, x.v)
	e := corners(strictmath.Atan2, y, x, t)
	if !signKnown(y) && x.v <= x.e {
		e = max(e, 2*math.Pi)
	}
	size := math.Abs(t) + e
	if f != double {
		e += arcSlack(f, 0, size)
	}
	return approx{t, e + float64(libraryUlps*f.unit*size)}
}

// powF allows what Vulkan's pow inherits from exp2(y·log2 x).
func powF(f *format, x, y, _ approx) approx {
	t := strictmath.Pow(x.v, y.v)
	e := corners(strictmath.Pow, x, y, t)
	// Below zero, a whole exponent is unlike its neighbours.
	maybeWhole := y.e != 0 && math.Ceil(y.v-y.e) <= y.v+y.e
	if !signKnown(x) && y.v <= y.e || (math.Signbit(x.v) || !signKnown(x)) && maybeWhole {
		e = infinite
	}
	if !finite(t) || !finite(x.v) || !finite(y.v) || x.v == 0 {
		return approx{t, e}
	}
	base := math.Abs(x.v)
	exponentErr := float64(math.Abs(y.v) * 6 * f.unit * math.Abs(strictmath.Log2(base)))
	if f != double {
		exponentErr += float64(math.Abs(y.v) * logSlack(f, base, 0))
	}
	if size := math.Abs(t) + e; size > 0 {
		e += float64(size * (float64(libraryUlps*f.unit) + strictmath.Expm1(exponentErr)))
	}
	return approx{t, e}
}
