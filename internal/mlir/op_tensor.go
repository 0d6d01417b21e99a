package mlir

var tensorOps = []opDef{
	{
		code: TensorExtract, name: "tensor.extract", types: "tensor:tensor indices*:index -> result:elem(tensor)", traits: pure,
		syntax: "%tensor [ %indices ] attrs : type(tensor)", verify: func(c *checker) { c.indexes(c.in(), c.Operands[1:]) },
	},
}
