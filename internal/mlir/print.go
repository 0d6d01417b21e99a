package mlir

import (
	"slices"
	"strconv"
	"strings"
)

// Print returns a verified module as text that Parse and mlir-opt both take.
// Values keep their names where those are unique in their function.
func Print(m *Module) string { return printModule(m, false) }

// PrintGeneric is Print in MLIR's generic form.
func PrintGeneric(m *Module) string { return printModule(m, true) }

func printModule(m *Module, generic bool) string {
	p := &printer{generic: generic}
	p.op(m.Op)
	return p.out.String()[1:] + "\n"
}

type printer struct {
	out     strings.Builder
	generic bool
	indent  int
	// last is the token before, or "" at the start of a line.
	last  string
	names []string // of the current function's values, by ID
}

func (p *printer) newline() {
	p.out.WriteByte('\n')
	p.out.WriteString(strings.Repeat("  ", p.indent))
	p.last = ""
}

func (p *printer) attach(token string) {
	p.out.WriteString(token)
	p.last = token
}

// word writes a token after a space, unless it opens a line or a bracket.
func (p *printer) word(token string) {
	switch {
	case token == "":
	case p.last == "" || p.last == "(" || p.last == "[" || p.last == "<":
		p.attach(token)
	default:
		p.out.WriteByte(' ')
		p.attach(token)
	}
}

// spaced lists the tokens that take a space before an opening bracket.
var spaced = strings.Fields(", : = -> in into to by step init output_shape async disjoint scf.while")

// literal writes keywords and punctuation, spaced as MLIR does.
func (p *printer) literal(tokens ...string) {
	for _, token := range tokens {
		opens := strings.IndexByte("([<", token[0]) >= 0
		if strings.IndexByte(",)]>", token[0]) >= 0 || opens && !slices.Contains(spaced, p.last) {
			p.attach(token)
		} else {
			p.word(token)
		}
	}
}

// each writes n items, separated by commas.
func (p *printer) each(n int, item func(i int)) {
	for i := range n {
		if i > 0 {
			p.attach(",")
		}
		item(i)
	}
}

// nameValues names the values of a function and makes each name unique.
func (p *printer) nameValues(function *Op) {
	p.names = make([]string, function.NumValues)
	taken, suffixes := map[string]bool{}, map[string]int{}
	name := func(values []*Value) {
		for _, v := range values {
			name, prefix := strings.ReplaceAll(v.Name, "#", "_"), ""
			if name != "" && isDigit(name[0]) {
				name = ""
			} else if name != "" {
				prefix = name + "_"
			}
			for ; name == "" || taken[name]; suffixes[prefix]++ {
				name = prefix + strconv.Itoa(suffixes[prefix])
			}
			taken[name], p.names[v.ID] = true, "%"+name
		}
	}
	for op := range function.Walk() {
		name(op.Results)
		for _, region := range op.Regions {
			for _, block := range region.Blocks {
				name(block.Args)
			}
		}
	}
}

func (p *printer) name(v *Value) string { return p.names[v.ID] }

func (p *printer) value(v *Value) { p.word(p.name(v)) }

func (p *printer) values(values []*Value) { p.each(len(values), func(i int) { p.value(values[i]) }) }

func (p *printer) valuesIn(open string, values []*Value, end string) {
	p.literal(open)
	p.values(values)
	p.literal(end)
}

// colonTypes writes ": types" of the values.
func (p *printer) colonTypes(values ...*Value) {
	p.word(":")
	p.word(typeList(TypesOf(values)))
}

// arrowTypes writes "-> types" if there are any.
func (p *printer) arrowTypes(types []*Type) {
	if len(types) > 0 {
		p.word("->")
		p.word("(" + typeList(types) + ")")
	}
}

func (p *printer) declaration(v *Value) {
	p.word(p.name(v) + ":")
	p.word(v.Type.text)
}

func (p *printer) declarations(values []*Value) {
	p.literal("(")
	p.each(len(values), func(i int) { p.declaration(values[i]) })
	p.literal(")")
}

func (p *printer) assignments(args, values []*Value) {
	p.literal("(")
	p.each(len(args), func(i int) {
		p.value(args[i])
		p.word("=")
		p.value(values[i])
	})
	p.literal(")")
}

// iterArgs writes the values that a loop carries, which follow its induction variable.
func (p *printer) iterArgs(op *Op, inits []*Value) {
	if len(inits) > 0 {
		p.word("iter_args")
		p.assignments(op.Body().Args[1:], inits)
		p.arrowTypes(TypesOf(inits))
	}
}

func (p *printer) op(op *Op) {
	if op.Code.IsFunction() {
		p.nameValues(op)
	}
	p.newline()
	if len(op.Results) > 0 {
		p.values(op.Results)
		p.word("=")
	}
	def := op.Code.def()
	if p.generic || def.custom.parse != nil && def.custom.print == nil {
		p.genericForm(op)
		return
	}
	if op.Code == BuiltinModule {
		p.word("module")
	} else {
		p.word(def.name)
	}
	p.elements(def.compiled.elements, op)
}

func (p *printer) elements(elements []element, op *Op) {
	for i := range elements {
		elements[i].print(p, op)
	}
}

// discardable lists the attributes that our rows define but MLIR's do not.
var discardable = map[Code][]string{
	FuncFunc:        {"known_block_size", "known_grid_size"},
	GPUFunc:         {"sym_name", "sym_visibility", "gpu.kernel", "workgroup_attributions"},
	GPULaunch:       {"workgroup_attributions"},
	AffineDMAStart:  dmaMaps,
	AffineDMAWait:   dmaMaps,
	MemRefAtomicRMW: {Relaxed},
}

func (p *printer) genericForm(op *Op) {
	p.word(StringAttr(op.Name()).String())
	p.valuesIn("(", op.Operands, ")")
	if len(op.Successors) > 0 {
		p.attach("[" + joinWith(op.Successors, blockLabel) + "]")
	}
	// Inherent attributes are printed as properties, and the rest as discardable attributes.
	var properties, others DictAttr
	for _, a := range op.Attrs {
		if op.Code.def().attr(a.Name) != nil && !slices.Contains(discardable[op.Code], a.Name) || a.Name == segmentSizes {
			properties = append(properties, a)
		} else {
			others = append(others, a)
		}
	}
	if len(properties) > 0 {
		p.word("<" + properties.String() + ">")
	}
	if len(op.Regions) > 0 {
		p.word("(")
		p.each(len(op.Regions), func(i int) { p.region(op.Regions[i], true) })
		p.attach(")")
	}
	if len(others) > 0 {
		p.word(others.String())
	}
	p.word(":")
	p.signature(op)
}

func blockLabel(b *Block) string { return "^bb" + strconv.Itoa(b.Index) }

// region writes {...}, with the arguments of its entry unless the op has named them.
func (p *printer) region(region *Region, entryArgs bool) {
	p.word("{")
	for _, block := range region.Blocks {
		if block.Index > 0 || entryArgs && (len(block.Args) > 0 || p.generic && len(block.Ops) == 0) {
			p.newline()
			if p.word(blockLabel(block)); len(block.Args) > 0 {
				p.declarations(block.Args)
			}
			p.attach(":")
		}
		p.indent++
		for _, op := range block.Ops {
			if !p.implied(op) {
				p.op(op)
			}
		}
		p.indent--
	}
	if len(region.Blocks) > 0 {
		p.newline()
	}
	p.attach("}")
}

// implied reports whether op is an implicit terminator, which the parser adds again.
func (p *printer) implied(op *Op) bool {
	if p.generic || len(op.Operands) > 0 || len(op.Attrs) > 0 || !op.Code.IsTerminator() {
		return false
	}
	parent := op.Parent().Code
	return parent == SCFFor || parent == SCFIf || parent == AffineFor || parent == AffineIf
}

func (p *printer) successor(op *Op, i int) {
	p.word(blockLabel(op.Successors[i]))
	p.successorOperands(op.SuccessorOperands(i))
}

func (p *printer) successorOperands(values []*Value) {
	if len(values) > 0 {
		p.literal("(")
		p.values(values)
		p.colonTypes(values...)
		p.literal(")")
	}
}

func (p *printer) signature(op *Op) {
	p.word("(" + typeList(TypesOf(op.Operands)) + ") -> " + resultList(TypesOf(op.Results)))
}

// otherAttrs returns the attributes that the custom form has not spelt or implied.
func otherAttrs(op *Op) (others DictAttr) {
	def := op.Code.def()
	for _, a := range op.Attrs {
		known := def.attr(a.Name)
		implied := a.Name == segmentSizes && def.traits&segmented != 0 || known != nil && known.isPreset(a.Value)
		if !implied && !slices.Contains(def.compiled.spelt, a.Name) {
			others = append(others, a)
		}
	}
	return others
}

func (p *printer) attrDict(op *Op) {
	if others := otherAttrs(op); len(others) > 0 {
		p.word(others.String())
	}
}

func (p *printer) keywordAttrDict(op *Op) {
	if others := otherAttrs(op); len(others) > 0 {
		p.word("attributes " + others.String())
	}
}

func (p *printer) async(op *Op) {
	if n := len(op.Results); n > 0 && op.Results[n-1].Type == AsyncToken {
		p.word("async")
	}
	if dependencies := op.Group("asyncDependencies"); len(dependencies) > 0 {
		p.word("[")
		p.values(dependencies)
		p.attach("]")
	}
}

func (p *printer) mixedList(list []Mixed, open, end string) {
	p.literal(open)
	p.each(len(list), func(i int) {
		if list[i].Value != nil {
			p.value(list[i].Value)
		} else {
			p.word(strconv.FormatInt(list[i].Const, 10))
		}
	})
	p.literal(end)
}
