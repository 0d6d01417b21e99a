package mlir

import "strings"

var (
	indexBinary     = opDef{types: "lhs:index rhs:index -> result:index", syntax: "%lhs , %rhs attrs", traits: pure | elementwise}
	indexScalarCast = cast("int", "int", noFlags, "one of the two must be index", oneIsIndex)
)

var indexOps = []opDef{
	{
		code: IndexConstant, name: "index.constant", types: "-> result:index", traits: pure,
		attrs: []attrDef{need("value", indexAttr)}, syntax: "attrs @value",
	},
	{
		code: IndexBoolConstant, name: "index.bool.constant", types: "-> result:i1", traits: pure,
		attrs: []attrDef{need("value", boolAttr)}, syntax: "attrs @value",
	},
	row(IndexAdd, "index.add", indexBinary),
	row(IndexSub, "index.sub", indexBinary),
	row(IndexMul, "index.mul", indexBinary),
	row(IndexDivS, "index.divs", indexBinary),
	row(IndexDivU, "index.divu", indexBinary),
	row(IndexCeilDivS, "index.ceildivs", indexBinary),
	row(IndexCeilDivU, "index.ceildivu", indexBinary),
	row(IndexFloorDivS, "index.floordivs", indexBinary),
	row(IndexRemS, "index.rems", indexBinary),
	row(IndexRemU, "index.remu", indexBinary),
	row(IndexMaxS, "index.maxs", indexBinary),
	row(IndexMaxU, "index.maxu", indexBinary),
	row(IndexMinS, "index.mins", indexBinary),
	row(IndexMinU, "index.minu", indexBinary),
	row(IndexShl, "index.shl", indexBinary),
	row(IndexShrS, "index.shrs", indexBinary),
	row(IndexShrU, "index.shru", indexBinary),
	row(IndexAnd, "index.and", indexBinary),
	row(IndexOr, "index.or", indexBinary),
	row(IndexXor, "index.xor", indexBinary),
	{
		code: IndexCmp, name: "index.cmp", types: "lhs:index rhs:index -> result:i1", traits: pure | elementwise,
		attrs:  []attrDef{need("pred", enum("index.cmp_predicate", strings.Join(intPredicates, " ")))},
		syntax: "@pred ( %lhs , %rhs ) attrs",
	},
	row(IndexCastS, "index.casts", indexScalarCast),
	row(IndexCastU, "index.castu", indexScalarCast),
	{
		code: IndexSizeOf, name: "index.sizeof", types: "-> result:index", syntax: "attrs", traits: pure,
	},
}
