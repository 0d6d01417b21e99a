package mlir

var ubOps = []opDef{
	{
		code: UBPoison, name: "ub.poison", types: "-> result:any", traits: pure,
		attrs:  []attrDef{preset("value", anyAttr, &DialectAttr{Name: "ub.poison"})},
		syntax: "attrs {{ < @value > }} : type(result)",
	},
	{
		code: UBUnreachable, name: "ub.unreachable", syntax: "attrs", traits: terminator,
	},
}
