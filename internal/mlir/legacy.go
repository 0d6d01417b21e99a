package mlir

import (
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
)

// oldOp is another name of an op, mostly one of MLIR 16 to 21. If it has a
// syntax of its own, parse reads that.
type oldOp struct {
	code  Code
	parse func(*parser, *opState)
}

var oldOps = map[string]oldOp{
	"module":                {code: BuiltinModule},
	"return":                {code: FuncReturn},
	"call":                  {code: FuncCall},
	"call_indirect":         {code: FuncCallIndirect},
	"constant":              {code: FuncConstant},
	"arith.maxf":            {code: ArithMaximumF},
	"arith.minf":            {code: ArithMinimumF},
	"vector.splat":          {VectorBroadcast, parseSplat},
	"vector.extractelement": {VectorExtract, parseExtractElement},
	"vector.insertelement":  {VectorInsert, parseInsertElement},
	"llvm.mlir.constant":    {ArithConstant, parseLLVMConstant},

	"unrealized_conversion_cast": {code: BuiltinConversionCast},

	"bufferization.to_memref":         {code: BufferizationToBuffer},
	"linalg.elemwise_unary":           elemwise("exp"),
	"linalg.elemwise_binary":          elemwise("add"),
	"tensor.pack":                     {code: LinalgPack},
	"tensor.unpack":                   {code: LinalgUnpack},
	"linalg.matmul_transpose_a":       transposed(linalgMatmul, "km,kn,mn"),
	"linalg.matmul_transpose_b":       transposed(linalgMatmul, "mk,nk,mn"),
	"linalg.batch_matmul_transpose_a": transposed(linalgBatchMatmul, "bkm,bkn,bmn"),
	"linalg.batch_matmul_transpose_b": transposed(linalgBatchMatmul, "bmk,bnk,bmn"),
}

func parseSplat(p *parser, st *opState) {
	st.add("source", p.operand())
	p.attrDict(st)
	p.expect(":")
	st.setResults(p.typ())
}

// elementPosition reads "[%i : i32]" or "[]", then the type of the vector.
func (p *parser) elementPosition(st *opState, vector *Value) {
	position := DenseArrayAttr{Elem: I64}
	if p.expect("["); p.at("%") {
		i := p.operand()
		p.expect(":")
		if p.typesOf([]*Value{i}); i.Type != Index {
			i = p.emit(st, ArithIndexCast, Index, nil, i)
		}
		st.add("dynamic_position", i)
		position.Values = []int64{Dynamic}
	}
	p.expect("]")
	st.set("static_position", position)
	p.attrDict(st)
	p.expect(":")
	p.typesOf([]*Value{vector})
}

func parseExtractElement(p *parser, st *opState) {
	source := p.operand()
	st.add("source", source)
	p.elementPosition(st, source)
	st.setResults(source.Type.Scalar())
}

func parseInsertElement(p *parser, st *opState) {
	st.add("valueToStore", p.operand())
	p.expect(",")
	st.add("dest", p.operand())
	p.elementPosition(st, st.get("dest")[0])
}

func parseLLVMConstant(p *parser, st *opState) {
	p.expect("(")
	value := p.attr()
	p.expect(")")
	p.attrDict(st)
	p.expect(":")
	t := p.typ()
	if n, ok := value.(IntAttr); ok && t.IsWide() {
		value = WideAttr{t, wideWords(big.NewInt(n.Value), t)}
	} else if ok && t.IsInt() { // it is often written as an index
		value = IntAttr{t, extend(IntAttr{t, n.Value}.Bits(), t)}
	}
	st.set("value", value)
	st.setResults(t)
}

// oldAttrNames lists attributes that were renamed, for one op or for all.
var oldAttrNames = []struct {
	code     Code
	old, now string
}{
	{Invalid, "operand_segment_sizes", segmentSizes},
	{GPUFunc, "kernel", "gpu.kernel"}, // its name after MLIR 22
	{GPUFunc, "gpu.known_block_size", "known_block_size"},
	{GPUFunc, "gpu.known_grid_size", "known_grid_size"},
	{FuncFunc, "gpu.known_block_size", "known_block_size"},
	{FuncFunc, "gpu.known_grid_size", "known_grid_size"},
	{VectorExtract, "position", "static_position"},
	{VectorInsert, "position", "static_position"},
	{VectorTranspose, "transp", "permutation"},
	{AffineFor, "lower_bound", "lowerBoundMap"},
	{AffineFor, "upper_bound", "upperBoundMap"},
}

// modernize rewrites attributes of older versions.
func modernize(op *Op) {
	for _, name := range oldAttrNames {
		if name.code != op.Code && name.code != Invalid {
			continue
		}
		if value := op.Attr(name.old); value != nil {
			op.Attrs = op.Attrs.set(name.old, nil).set(name.now, value)
		}
	}
	if op.Code == AffineLinearizeIndex && op.Attr("disjoint") == (IntAttr{I1, 0}) { // how MLIR prints its absence
		op.Attrs = op.Attrs.set("disjoint", nil)
	}
	if op.Code == LLVMGetElementPtr { // dropped in the custom form too; see parseGEP
		op.Attrs = op.Attrs.set("noWrapFlags", nil).set("inbounds", nil)
	}
	if op.Code == LinalgMap {
		addMapInit(op)
	}
	sizes, ok := Ints(op.Attr(segmentSizes))
	if !ok {
		return
	}
	// Launches had no clusters and no async object before MLIR 18.
	switch sizes = slices.Clone(sizes); {
	case op.Code == GPULaunch && len(sizes) == 8:
		sizes = slices.Insert(sizes, 7, 0, 0, 0)
	case op.Code == GPULaunchFunc && len(sizes) == 9:
		sizes = append(slices.Insert(sizes, 7, 0, 0, 0), 0)
	}
	op.Attrs = op.Attrs.set(segmentSizes, DenseArrayAttr{I32, sizes})
}

// WithKernelHint adds to the refusal of an op in a kernel the passes that replace it, if it is one of linalg or on tensors.
func (op *Op) WithKernelHint(d *diag.Diagnostic) *diag.Diagnostic {
	isTensor := func(v *Value) bool { return v.Type.IsTensor() }
	switch {
	case slices.Contains([]Code{LinalgSoftmax, LinalgPack, LinalgUnpack, LinalgWinogradFilter, LinalgWinogradInput, LinalgWinogradOutput,
		TensorGather, TensorScatter, TensorBitcast}, op.Code):
		return d.Hint("no pass of mlir-opt lowers it: move it to the host, or write it as loops")
	case slices.ContainsFunc(op.Operands, isTensor) || slices.ContainsFunc(op.Results, isTensor):
		return d.Hint("kernels work on memrefs: lower it first with mlir-opt %s",
			diag.ToolFlags("--convert-elementwise-to-linalg", "--one-shot-bufferize", "--convert-linalg-to-loops", "--canonicalize"))
	case op.Code.IsStructured():
		return d.Hint("lower it first with mlir-opt %s", diag.ToolFlags("--convert-linalg-to-loops"))
	}
	return d
}

var vendorHint = diag.Textf("it is for one vendor's devices; use the portable ops of the gpu and vector dialects")

// dialectHints has the way out for the ops of a whole dialect. A pass that one names has a case in testdata/script/hints.txtar.
var dialectHints = map[string]diag.Text{
	"tosa":          diag.Textf("upstream's conversion to linalg, through which vkrun reads tosa, does not take this op in this form"),
	"sparse_tensor": diag.Textf("upstream lowers it only to LLVM; give vkrun the program on dense tensors"),
	"shape": diag.Textf("lower it first with mlir-opt %s",
		diag.ToolFlags("--shape-to-shape-lowering", "--convert-shape-to-std", "--convert-shape-constraints", "--canonicalize")),
	"nvgpu": vendorHint, "nvvm": vendorHint, "amdgpu": vendorHint, "xegpu": vendorHint,
}

// lookupOp finds the row of an op's name, and the parser of an old spelling if it is one.
func lookupOp(pos diag.Pos, name string, generic bool) (*opDef, func(*parser, *opState)) {
	if code, ok := byName[name]; ok {
		return code.def(), nil
	}
	old, ok := oldOps[name]
	switch {
	case !ok:
		panic(unknownOp(pos, name))
	case generic && old.parse != nil && old.code != VectorBroadcast && old.code != ArithConstant:
		panic(inputError(pos, "the generic form of %s is not supported", name).Hint("use its custom form, or %s", old.code))
	}
	return old.code.def(), old.parse
}

const (
	clusterHint      = "Vulkan and OpenCL have no clusters of workgroups"
	namedBarrierHint = "Vulkan has no named barriers; use a barrier of the workgroup or of the subgroup"
)

func isSparseLibraryCall(name string) bool {
	prefixes := []string{"gpu.create_", "gpu.destroy_", "gpu.spm", "gpu.spgemm", "gpu.sddmm", "gpu.set_csr_pointers"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func unknownOp(pos diag.Pos, name string) *diag.Diagnostic {
	dialect, _, _ := strings.Cut(name, ".")
	unsupported := inputError(pos, "unsupported op %q", name)
	known := slices.Sorted(maps.Keys(byName))
	near := diag.Closest(name, known)
	switch {
	case dialectHints[dialect].String() != "":
		return unsupported.Hint("%s", dialectHints[dialect])
	case dialect == "spirv":
		return unsupported.Hint("give vkrun the MLIR from before %s%s",
			diag.ToolFlags("--convert-gpu-to-spirv"), diag.Optional(", and the binary with %s", diag.Flag("--spirv")))
	case dialect == "llvm" || dialect == "rocdl":
		return unsupported.Hint("give vkrun the MLIR from before its conversion to LLVM; of that dialect it takes getelementptr, load, store and addrspacecast")
	case strings.HasPrefix(name, "gpu.cluster"):
		return unsupported.Hint(clusterHint)
	case name == "gpu.initialize_named_barrier":
		return unsupported.Hint(namedBarrierHint)
	case name == "gpu.binary":
		return unsupported.Hint("give vkrun the MLIR from before %s", diag.ToolFlags("--gpu-module-to-binary"))
	case isSparseLibraryCall(name):
		return unsupported.Hint("it calls a vendor's sparse library; give vkrun the program on dense tensors")
	case name == "vector.vscale" || strings.HasPrefix(name, "vector.scalable."):
		return unsupported.Hint("a GPU has no scalable vectors; vectorize with fixed sizes")
	case near == "":
		// A missing dialect, as in "addi".
		if i := slices.IndexFunc(known, func(full string) bool { return strings.HasSuffix(full, "."+name) }); i >= 0 {
			near = known[i]
		}
	}
	unknown := inputError(pos, "unknown op %q", name)
	if near != "" {
		return unknown.Hint("did you mean %q?", near)
	}
	return unknown.Hint("docs/reference/ops.md lists the ops that vkrun takes")
}
