package main

import "math/big"

// precision is the working precision in bits. The scaled erfc loses 1,075 of
// them to cancellation, and the table of 2/π needs 1,200.
const precision = 1600

func num(x float64) *big.Float       { return new(big.Float).SetPrec(precision).SetFloat64(x) }
func add(x, y *big.Float) *big.Float { return num(0).Add(x, y) }
func sub(x, y *big.Float) *big.Float { return num(0).Sub(x, y) }
func mul(x, y *big.Float) *big.Float { return num(0).Mul(x, y) }
func quo(x, y *big.Float) *big.Float { return num(0).Quo(x, y) }

// series sums the terms t₀ = first, tₖ₊₁ = tₖ·x·p/q, where p, q = ratio(k).
func series(first, x *big.Float, ratio func(k float64) (p, q float64)) *big.Float {
	sum, term := num(0), first
	for k := 0.0; term.Sign() != 0 && (k == 0 || term.MantExp(nil) > sum.MantExp(nil)-precision); k++ {
		sum = add(sum, term)
		p, q := ratio(k)
		term = quo(mul(mul(term, x), num(p)), num(q))
	}
	return sum
}

// atanOverX is atan(x)/x as a function of z = x², by Euler's series.
func atanOverX(z *big.Float) *big.Float {
	d := add(num(1), z)
	return series(quo(num(1), d), quo(z, d), func(k float64) (float64, float64) { return 2*k + 2, 2*k + 3 })
}

// atanhTail is Σ 2zᵏ/(2k+n): with z = s², what follows the powers of s below
// the nth in 2·atanh(s), divided by sⁿ.
func atanhTail(z *big.Float, n float64) *big.Float {
	return series(quo(num(2), num(n)), z, func(k float64) (float64, float64) { return 2*k + n, 2*k + n + 2 })
}

var (
	pi            = mul(num(4), atanOverX(num(1)))
	ln2           = quo(atanhTail(quo(num(1), num(9)), 1), num(3))
	twoOverRootPi = quo(num(2), num(0).Sqrt(pi))
)

// scaledErfc is exp(x²)·erfc(x).
func scaledErfc(x *big.Float) *big.Float {
	z := mul(x, x)
	exp := series(num(1), z, func(k float64) (float64, float64) { return 1, k + 1 })
	erf := series(mul(twoOverRootPi, x), z, func(k float64) (float64, float64) { return 2, 2*k + 3 })
	return sub(exp, erf)
}

// interpolate returns the coefficients, lowest power first, of the polynomial
// through the points (xs[i], f(xs[i])).
func interpolate(f func(*big.Float) *big.Float, xs []*big.Float) []*big.Float {
	n := len(xs)
	differences := make([]*big.Float, n)
	for i, x := range xs {
		differences[i] = f(x)
	}
	for order := 1; order < n; order++ {
		for i := n - 1; i >= order; i-- {
			differences[i] = quo(sub(differences[i], differences[i-1]), sub(xs[i], xs[i-order]))
		}
	}
	var p []*big.Float
	for i := n - 1; i >= 0; i-- { // p = p·(x − xs[i]) + differences[i]
		p = append([]*big.Float{differences[i]}, p...)
		for j := 0; j+1 < len(p); j++ {
			p[j] = sub(p[j], mul(xs[i], p[j+1]))
		}
	}
	return p
}

func evaluate(p []*big.Float, x *big.Float) *big.Float {
	sum := num(0)
	for i := len(p) - 1; i >= 0; i-- {
		sum = add(mul(sum, x), p[i])
	}
	return sum
}
