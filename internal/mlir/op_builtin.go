package mlir

import (
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
)

var builtinOps = []opDef{
	{
		code: BuiltinConversionCast, name: "builtin.unrealized_conversion_cast", types: "inputs*:any -> outputs*:any", traits: pure,
		syntax: "{{ %inputs : type(inputs) }} to type(outputs) attrs", verify: verifyConversionCast,
	},
}

// verifyConversionCast takes only the casts that keep every bit. Any other has no meaning of its own.
func verifyConversionCast(c *checker) {
	if len(c.Operands) != 1 || len(c.Results) != 1 || !sameButForSign(c.in(), c.out()) {
		panic(c.errorf("from (%s) to (%s) is not supported: it may only change the signedness of one value's integers",
			typeList(TypesOf(c.Operands)), typeList(TypesOf(c.Results))).
			Hint("finish the conversion that left it, and remove the pairs that cancel with mlir-opt %s", diag.ToolFlags("--reconcile-unrealized-casts")))
	}
}

func sameButForSign(a, b *Type) bool {
	switch {
	case a == b:
		return true
	case a.IsInt():
		return b.IsInt() && a.Bits == b.Bits
	case a.Elem == nil || b.Elem == nil || a.Kind == KindMMAMatrix:
		return false
	}
	return sameButForSign(a.Elem, b.Elem) && a.Kind == b.Kind && strings.Replace(a.text, a.Elem.text, b.Elem.text, 1) == b.text
}
