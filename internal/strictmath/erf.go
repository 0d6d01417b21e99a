package strictmath

import (
	"math"
	"sync"
)

var twoOverRootPi = doubleDouble{1.1283791670955126, 1.533545961316588e-17}

// slowErfc takes the Taylor series of erf from 0 to 2, and Laplace's continued fraction from there to 28.
func slowErfc(x float64) doubleDouble {
	square := exactly(-x).times(exactly(x))
	if x >= 2 {
		var rest float64
		for n := 8 + math.Ceil(400/(x*x)); n > 0; n-- {
			rest = n / 2 / (x + rest)
		}
		factor := twoOverRootPi.over(exactly(x).plus(exactly(rest)))
		return exactly(float64(exactly(scaledExp(square, 99)).times(factor).high * 0x1p-100))
	}
	term, sum := twoOverRootPi.times(exactly(-x)), exactly(1)
	for n := 1.0; math.Abs(term.high) > 0x1p-66; n++ {
		sum = sum.plus(term.over(exactly(n + n - 1)))
		term = term.times(square).over(exactly(n))
	}
	return sum
}

// Up to erfEnd, where erf rounds to 1, there is a Taylor series around each multiple of 1/erfSteps.
const erfEnd, erfSteps = 6, 16

type erfSeries struct {
	erf, erfc doubleDouble
	// slope is the difference quotient, as a polynomial in the distance.
	slope [15]float64
}

var erfTable = sync.OnceValue(func() *[erfEnd*erfSteps + 1]erfSeries {
	table := new([erfEnd*erfSteps + 1]erfSeries)
	for i := range table {
		s, x := &table[i], float64(float64(i)/erfSteps)
		s.erfc = slowErfc(x)
		s.erf = exactly(1).plus(s.erfc.negated())
		// The derivative g has g' = -2xg, which relates each of its coefficients to the two before.
		before, g := 0.0, exactly(Exp(-x*x)).times(twoOverRootPi).high
		for n := 1; n <= len(s.slope); n++ {
			s.slope[len(s.slope)-n] = g / float64(n)
			before, g = g, -2*math.FMA(x, g, before)/float64(n)
		}
	}
	return table
})

// nearErf returns the series for an x from 0 to erfEnd, and how far erf has risen from its centre.
func nearErf(x float64) (s *erfSeries, rise float64) {
	i := nearest(x * erfSteps)
	s, distance := &erfTable()[int(i)], x-float64(i/erfSteps)
	return s, float64(distance * polynomial(distance, s.slope[:]))
}

// Erf returns the error function.
func Erf(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	s, rise := nearErf(min(math.Abs(x), erfEnd))
	return math.Copysign(s.erf.high+(s.erf.low+rise), x)
}

// Erfc returns 1 - Erf(x).
func Erfc(x float64) float64 {
	switch {
	case !(x > 0):
		return 1 - Erf(x)
	case x >= 28:
		return 0
	case x > erfEnd:
		return slowErfc(x).high
	}
	s, rise := nearErf(x)
	return s.erfc.high + (s.erfc.low - rise)
}

// quantiles has the numerators and denominators of Wichura's algorithm AS 241, scaled for erf:
// for the centre, the tail and the far tail.
var quantiles = [3][2][]float64{
	{{
		887.09406962545518, 11819.493347062295, 23782.041382114385, 16235.862515167575,
		4854.8868893843883, 697.06266534389601, 47.072688112383979, 1.1975323115670913,
	}, {
		5226.4952788528544, 28729.085735721943, 39307.895800092709, 21213.794301586597,
		5394.1960214247511, 687.18700749205789, 42.313330701600911, 1,
	}},
	{{
		0.00077454501427834139, 0.022723844989269184, 0.24178072517745061, 1.2704582524523684,
		3.6478483247632045, 5.769497221460691, 4.6303378461565456, 1.4234371107496835,
	}, {
		1.4859850019840355e-09, 0.00077441459065157709, 0.021494160384252878, 0.2094506521051275,
		0.97547832001787427, 2.3707661626024534, 2.9036514445419948, 1.4142135623730951,
	}},
	{{
		2.0103343992922881e-07, 2.7115555687434876e-05, 0.0012426609473880784, 0.026532189526576124,
		0.29656057182850487, 1.7848265399172913, 5.4637849111641144, 6.6579046435011033,
	}, {
		2.8910246058729655e-15, 2.0103212076839431e-07, 2.6110884050805935e-05, 0.0011128009970788597,
		0.021036937682720691, 0.19364809469506591, 0.8482908416595164, 1.4142135623730951,
	}},
}

// Erfinv returns the inverse of Erf, for an x strictly between -1 and 1.
func Erfinv(x float64) float64 {
	if math.Abs(x) <= 0.85 {
		r := 0.180625 - float64(0.25*x*x)
		return x * polynomial(r, quantiles[0][0]) / polynomial(r, quantiles[0][1])
	}
	r, part, from := math.Sqrt(math.Ln2-Log(1-math.Abs(x))), &quantiles[1], 1.6
	if r > 5 {
		part, from = &quantiles[2], 5
	}
	return math.Copysign(polynomial(r-from, part[0])/polynomial(r-from, part[1]), x)
}
