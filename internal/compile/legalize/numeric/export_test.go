package numeric

// What the tests on a device share with those on a simulated driver. They stand
// outside the package, since the runtime imports it.
var (
	GoFunctions = goFunctions
	GoPow       = goPow
	Edges       = edges
	Sample      = sample
	Bound       = bound
	ErrorULPs   = errorULPs
	RoundTo     = roundTo
	ULP         = ulp
	Decode      = decode
	Relation    = relation
	FMAOperands = fmaOperands
	Binary64    = binary64
)
