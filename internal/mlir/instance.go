package mlir

import "github.com/vkrun/vkrun/internal/diag"

// Instance returns the types of an elementwise op whose first freely chosen
// type is first and whose second, if it has one, is second. It reports whether
// the verifier takes them. With it and Choices the table drives the fuzzer.
func (c Code) Instance(first, second *Type) (operands, results []*Type, ok bool) {
	def := c.def()
	types, free := make([]*Type, def.numGroups()), []*Type{first, second}
	for i := range types {
		if class := def.groupAt(i).class; class != nil && class.only != nil {
			types[i] = class.only
		} else if class != nil {
			if types[i], free = free[0], free[1:]; !class.holds(types[i]) {
				return nil, nil, false
			}
		}
	}
	for i := range types {
		if g := def.groupAt(i); g.class == nil {
			types[i] = g.derive(types[g.from])
		}
	}
	operands, results = types[:len(def.compiled.operands)], types[len(def.compiled.operands):]
	if def.verify == nil {
		return operands, results, true
	}
	op := NewOp(c, diag.Pos{}, nil, results)
	for _, t := range operands {
		op.Operands = append(op.Operands, &Value{Type: t})
	}
	var err error
	func() {
		defer catch(&err)
		def.verify(&checker{op, def})
	}()
	return operands, results, err == nil
}

// Choices returns, for each of the op's enumerated attributes, every value that
// it may have. A nil value means that it may be left out.
func (c Code) Choices() (choices [][]NamedAttr) {
	for _, def := range defs[c].attrs {
		var values []NamedAttr
		for i, word := range def.kind.words {
			for _, spelling := range []Attr{StringAttr(word), IntAttr{I64, int64(i)}} {
				if value := def.kind.canonical(spelling); value != nil {
					values = append(values, NamedAttr{def.name, value})
				}
			}
		}
		if len(values) > 0 {
			if !def.required {
				values = append(values, NamedAttr{Name: def.name})
			}
			choices = append(choices, values)
		}
	}
	return choices
}

// Keywords returns the words that one of the op's enumerated attributes or sets
// of flags is made of, or nil if the op has no such attribute.
func (c Code) Keywords(attr string) []string {
	if def := defs[c].attr(attr); def != nil {
		return def.kind.words
	}
	return nil
}
