package strictmath

import "math"

// Mul returns x·y, with each of the four products rounded.
func Mul(x, y complex128) complex128 {
	a, b, c, d := real(x), imag(x), real(y), imag(y)
	return complex(float64(a*c)-float64(b*d), float64(a*d)+float64(b*c))
}

// Div returns x/y by Smith's method, with the infinities and zeros of C's Annex G.
func Div(x, y complex128) complex128 {
	a, b, c, d := real(x), imag(x), real(y), imag(y)
	var re, im float64
	if math.Abs(c) >= math.Abs(d) {
		ratio := d / c
		scale := c + float64(ratio*d)
		re, im = (a+float64(b*ratio))/scale, (b-float64(a*ratio))/scale
	} else {
		ratio := c / d
		scale := d + float64(ratio*c)
		re, im = (float64(a*ratio)+b)/scale, (float64(b*ratio)-a)/scale
	}
	scaled := func(z complex128, factor float64) complex128 {
		return complex(float64(real(z)*factor), float64(imag(z)*factor))
	}
	switch {
	case !math.IsNaN(re) || !math.IsNaN(im):
	case y == 0:
		return scaled(x, math.Copysign(math.Inf(1), c))
	case isInfinite(x) && finite(c) && finite(d):
		return scaled(Mul(direction(x), complex(c, -d)), math.Inf(1))
	case isInfinite(y) && finite(a) && finite(b):
		return scaled(Mul(x, direction(complex(c, -d))), 0)
	}
	return complex(re, im)
}

func isInfinite(z complex128) bool { return math.IsInf(real(z), 0) || math.IsInf(imag(z), 0) }

// direction makes each infinite part ±1, and each other ±0.
func direction(z complex128) complex128 {
	unit := func(x float64) float64 {
		if math.IsInf(x, 0) {
			return math.Copysign(1, x)
		}
		return math.Copysign(0, x)
	}
	return complex(unit(real(z)), unit(imag(z)))
}

// Abs returns the modulus.
func Abs(z complex128) float64 { return Hypot(real(z), imag(z)) }

// ComplexSqrt returns the root whose real part is not negative.
func ComplexSqrt(z complex128) complex128 {
	x, y, scale := real(z), imag(z), 1.0
	switch size := max(math.Abs(x), math.Abs(y)); {
	case math.IsInf(y, 0):
		return complex(math.Inf(1), y)
	case size == 0:
		return complex(0, y)
	case size > 0x1p1000:
		scale = 0x1p100
	case size < 0x1p-1000:
		scale = 0x1p-100
	}
	down := 1 / (scale * scale)
	greater := float64(scale * math.Sqrt((float64(math.Abs(x)*down)+Hypot(x*down, y*down))/2))
	lesser := math.Abs(y) / (greater + greater)
	if x < 0 {
		greater, lesser = lesser, greater
	}
	return complex(greater, math.Copysign(lesser, y))
}

// product is x·y, except that an exact zero stays one beside an infinity or a NaN.
func product(x, y float64) float64 {
	if x == 0 || y == 0 {
		return float64(math.Copysign(0, x) * math.Copysign(0, y))
	}
	return float64(x * y)
}

// polar returns the number with a modulus and an angle.
func polar(modulus, angle float64) complex128 {
	switch {
	case finite(angle):
		return complex(float64(modulus*Cos(angle)), product(modulus, Sin(angle)))
	case modulus == 0:
		return 0
	case math.IsInf(modulus, 0):
		return complex(modulus, math.NaN())
	}
	return complex(math.NaN(), math.NaN())
}

// ComplexExp returns e^z.
func ComplexExp(z complex128) complex128 {
	if modulus := Exp(real(z)); finite(modulus) || !finite(imag(z)) {
		return polar(modulus, imag(z))
	}
	root := Exp(real(z) / 2) // a part can be finite although the modulus is not
	w := polar(root, imag(z))
	return complex(product(real(w), root), product(imag(w), root))
}

// ComplexLog returns the logarithm whose imaginary part is within ±π.
func ComplexLog(z complex128) complex128 {
	x, y := real(z), imag(z)
	if modulus := Abs(z); finite(modulus) {
		return complex(Log(modulus), Atan2(y, x))
	}
	return complex(Log(Hypot(x/2, y/2))+math.Ln2, Atan2(y, x))
}

// ComplexPow returns x^y. For an x of zero, y has to be zero or to have a positive real part.
func ComplexPow(x, y complex128) complex128 {
	switch {
	case x == 0 && y == 0:
		return 1
	case x == 0:
		return 0
	}
	log := ComplexLog(x)
	modulus, angle := Pow(Abs(x), real(y)), float64(real(y)*imag(log))
	if imag(y) != 0 {
		modulus, angle = modulus*Exp(-imag(y)*imag(log)), angle+float64(imag(y)*real(log))
	}
	return complex(float64(modulus*Cos(angle)), float64(modulus*Sin(angle)))
}

// timesHyperbolic returns x·f(y), for Cosh or Sinh. It can be finite although f(y) is not.
func timesHyperbolic(x float64, f func(float64) float64, y float64) float64 {
	factor := f(y)
	if !math.IsInf(factor, 0) {
		return product(x, factor)
	}
	root := Exp(math.Abs(y) / 2)
	return product(product(x, root), math.Copysign(root/2, factor))
}

// ComplexSin returns the sine.
func ComplexSin(z complex128) complex128 {
	return complex(timesHyperbolic(Sin(real(z)), Cosh, imag(z)), timesHyperbolic(Cos(real(z)), Sinh, imag(z)))
}

// ComplexCos returns the cosine.
func ComplexCos(z complex128) complex128 {
	return complex(timesHyperbolic(Cos(real(z)), Cosh, imag(z)), -timesHyperbolic(Sin(real(z)), Sinh, imag(z)))
}

// ComplexTanh returns the hyperbolic tangent, in a form that does not cancel near its poles.
func ComplexTanh(z complex128) complex128 {
	x, y := real(z), imag(z)
	sin, cos := Sin(y), Cos(y)
	if math.Abs(x) > negligible {
		return complex(math.Copysign(1, x), product(4*sin*cos, Exp(-2*math.Abs(x))))
	}
	sinh := Sinh(x)
	scale := float64(sinh*sinh) + float64(cos*cos)
	return complex(sinh*Cosh(x)/scale, sin*cos/scale)
}
