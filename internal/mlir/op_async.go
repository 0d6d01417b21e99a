package mlir

// The types of the async dialect that hold no value.
var (
	TaskToken = intern(Type{Kind: KindTaskToken, text: "!async.token"})
	TaskGroup = intern(Type{Kind: KindTaskGroup, text: "!async.group"})
)

// FutureType returns !async.value<t>.
func FutureType(t *Type) *Type {
	return intern(Type{Kind: KindFuture, Results: []*Type{t}, text: "!async.value<" + t.text + ">"})
}

// Awaited returns the types of the values that some tokens and futures hold.
func Awaited(types ...*Type) (held []*Type) {
	for _, t := range types {
		if t.Kind == KindFuture {
			held = append(held, t.Results[0])
		}
	}
	return held
}

func isAwaitable(t *Type) bool { return t == TaskToken || t.Kind == KindFuture }

var (
	createGroup = opDef{types: "size:index -> result:group", syntax: "%size : type(result) attrs", traits: hostOnly}
	addToGroup  = opDef{types: "operand:awaitable group:group -> rank:index", syntax: "%operand , %group : type(operand) attrs", traits: hostOnly}
)

var asyncOps = []opDef{
	{
		code: AsyncExecute, name: "async.execute", regions: 1, yields: AsyncYield, traits: hostOnly | segmented,
		types:  "dependencies*:task bodyOperands*:future -> token:task bodyResults*:future",
		syntax: "$", custom: custom{parse: parseExecute, print: printExecute},
		verify: func(c *checker) { c.entry(0, Awaited(TypesOf(c.Operands)...)...) },
	},
	{
		code: AsyncYield, name: "async.yield", types: "operands*:any", syntax: "{{ %operands : type(operands) }} attrs", traits: terminator,
		verify: func(c *checker) { c.sameTypes("its operands", c.Operands, Awaited(TypesOf(c.Parent().Results)...)) },
	},
	{
		code: AsyncAwait, name: "async.await", types: "operand:awaitable -> result?:any", traits: hostOnly,
		syntax:   "%operand : type(operand) attrs",
		complete: func(st *opState) { st.setResults(Awaited(st.operands[0][0].Type)...) },
		verify:   func(c *checker) { c.sameTypes("its results", c.Results, Awaited(c.in())) },
	},
	row(AsyncCreateGroup, "async.create_group", createGroup),
	row(AsyncAddToGroup, "async.add_to_group", addToGroup),
	{code: AsyncAwaitAll, name: "async.await_all", types: "operand:group", syntax: "%operand attrs", traits: hostOnly},
	{
		code: AsyncFunc, name: "async.func", regions: 1, yields: AsyncReturn, traits: hostOnly | multiBlock, attrs: funcAttrs[:5],
		syntax: "$", custom: custom{parseFunc, printFunc, funcSpelt}, verify: func(c *checker) {
			verifyFunc(c)
			results := c.FuncType().Results
			c.require(len(results) > 0 && isAwaitable(results[0]) && len(Awaited(results[1:]...)) == len(results)-1,
				"needs results: an !async.token, some !async.value, or the one and then the others")
		},
	},
	{
		code: AsyncCall, name: "async.call", types: "operands*:any -> results*:awaitable", attrs: []attrDef{need("callee", symbolAttr)}, traits: hostOnly,
		syntax: "@callee ( %operands ) attrs : signature",
		verify: func(c *checker) { c.calls(c.target("async.func", AsyncFunc).FuncType(), c.Operands) },
	},
	row(AsyncReturn, "async.return", returning(func(c *checker) {
		c.sameTypes("its operands", c.Operands, Awaited(c.Parent().FuncType().Results...))
	})),
}

// futureType reads what follows !async.value.
func (p *parser) futureType() *Type {
	p.expect("<")
	held := p.typ()
	p.expect(">")
	return FutureType(held)
}

func parseExecute(p *parser, st *opState) {
	if p.at("[") {
		st.add("dependencies", p.operandsIn("[", "]")...)
	}
	var args []declaration
	if p.at("(") {
		p.list("(", ")", func() {
			future := p.operand()
			p.expect("as")
			arg := p.declaration(nil)
			p.expect(":")
			if p.typesOf([]*Value{future}); future.Type.Kind != KindFuture {
				panic(st.errorf("unwraps an !async.value, not %s", future.Type))
			}
			arg.typ = future.Type.Results[0]
			args = append(args, arg)
			st.add("bodyOperands", future)
		})
	}
	st.setResults(p.arrowTypes()...)
	p.keywordAttrDict(st)
	p.terminatedRegion(st, args)
}

func printExecute(p *printer, op *Op) {
	if tokens := op.Group("dependencies"); len(tokens) > 0 {
		p.word("[")
		p.values(tokens)
		p.attach("]")
	}
	if futures := op.Group("bodyOperands"); len(futures) > 0 {
		p.word("(")
		p.each(len(futures), func(i int) {
			p.value(futures[i])
			p.word("as " + p.name(op.Body().Args[i]) + ": " + futures[i].Type.text)
		})
		p.attach(")")
	}
	p.arrowTypes(TypesOf(op.Results[1:]))
	p.keywordAttrDict(op)
	p.region(op.Regions[0], false)
}
