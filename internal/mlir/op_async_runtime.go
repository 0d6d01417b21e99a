package mlir

// What --async-to-async-runtime makes: tokens and values that are set by hand, and functions that are coroutines.

var (
	coroutineID     = intern(Type{Kind: KindCoroutine, text: "!async.coro.id"})
	coroutineHandle = intern(Type{Kind: KindCoroutine, text: "!async.coro.handle"})
	coroutineState  = intern(Type{Kind: KindCoroutine, text: "!async.coro.state"})
)

var asyncRuntimeOps = []opDef{
	{code: AsyncRuntimeAwait, name: "async.runtime.await", types: "operand:async", syntax: "%operand attrs : type(operand)", traits: hostOnly},
	{code: AsyncRuntimeIsError, name: "async.runtime.is_error", types: "operand:async -> is_error:i1", syntax: "%operand attrs : type(operand)", traits: hostOnly},
	row(AsyncRuntimeAddRef, "async.runtime.add_ref", referenceCount),
	row(AsyncRuntimeDropRef, "async.runtime.drop_ref", referenceCount),
	{code: AsyncRuntimeNumWorkerThreads, name: "async.runtime.num_worker_threads", types: "-> result:index", syntax: "attrs : type(result)", traits: hostOnly},
	{code: AsyncRuntimeCreate, name: "async.runtime.create", types: "-> result:awaitable", syntax: "attrs : type(result)", traits: hostOnly},
	row(AsyncRuntimeCreateGroup, "async.runtime.create_group", createGroup),
	row(AsyncRuntimeAddToGroup, "async.runtime.add_to_group", opDef{types: addToGroup.types, syntax: "%operand , %group attrs : type(operand)", traits: hostOnly}),
	row(AsyncRuntimeSetAvailable, "async.runtime.set_available", setState),
	row(AsyncRuntimeSetError, "async.runtime.set_error", setState),
	{
		code: AsyncRuntimeStore, name: "async.runtime.store", types: "value:any storage:future", traits: hostOnly,
		syntax: "%value , %storage attrs : $", custom: storageType,
		complete: func(st *opState) {
			v := st.operands[0][0]
			assertType(v.Pos, v, st.operands[1][0].Type.Results[0])
		},
		verify: func(c *checker) { c.sameTypes("its value", c.Operands[:1], Awaited(c.typeOf("storage"))) },
	},
	{
		code: AsyncRuntimeLoad, name: "async.runtime.load", types: "storage:future -> result:any", traits: hostOnly,
		syntax: "%storage attrs : $", custom: storageType,
		complete: func(st *opState) { st.setResults(Awaited(st.operands[0][0].Type)...) },
		verify:   func(c *checker) { c.sameTypes("its result", c.Results, Awaited(c.in())) },
	},
	row(AsyncRuntimeResume, "async.runtime.resume", onHandle),
	{
		code: AsyncRuntimeAwaitAndResume, name: "async.runtime.await_and_resume", types: "operand:async handle:handle", traits: hostOnly,
		syntax: "%operand , %handle attrs : type(operand)",
	},
	{code: AsyncCoroID, name: "async.coro.id", types: "-> id:coro", syntax: "attrs", traits: hostOnly},
	{code: AsyncCoroBegin, name: "async.coro.begin", types: "id:coro -> handle:handle", syntax: "%id attrs", traits: hostOnly},
	{code: AsyncCoroSave, name: "async.coro.save", types: "handle:handle -> state:state", syntax: "%handle attrs", traits: hostOnly},
	{
		code: AsyncCoroSuspend, name: "async.coro.suspend", types: "state:state", successors: 3, traits: hostOnly | terminator,
		syntax: "%state $ attrs", custom: custom{parse: parseSuspend, print: printSuspend}, verify: verifyBranch,
	},
	{code: AsyncCoroFree, name: "async.coro.free", types: "id:coro handle:handle", syntax: "%id , %handle attrs", traits: hostOnly},
	row(AsyncCoroEnd, "async.coro.end", onHandle),
}

var referenceCount = opDef{types: "operand:async", attrs: []attrDef{need("count", i64Attr)}, syntax: "%operand attrs : type(operand)", traits: hostOnly}

var (
	setState = opDef{types: "operand:awaitable", syntax: "%operand attrs : type(operand)", traits: hostOnly}
	onHandle = opDef{types: "handle:handle", syntax: "%handle attrs", traits: hostOnly}
)

// storageType is that of an op's last operand, an !async.value, whose name may be left out.
var storageType = custom{
	parse: func(p *parser, st *opState) {
		pos, read := p.pos(), p.typ
		if p.at("<") {
			read = p.futureType
		}
		t := read()
		if t.Kind != KindFuture {
			panic(st.errorf("needs an !async.value, not %s", t))
		}
		assertType(pos, st.operands[len(st.operands)-1][0], t)
	},
	print: func(p *printer, op *Op) { p.word(op.Operand("storage").Type.text) },
}

func parseSuspend(p *parser, st *opState) {
	for range 3 {
		if p.expect(","); len(p.successor(st)) > 0 {
			panic(st.errorf("passes no values to its successors"))
		}
	}
}

func printSuspend(p *printer, op *Op) {
	for i := range op.Successors {
		p.literal(",")
		p.successor(op, i)
	}
}
