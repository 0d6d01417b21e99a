package mlir

import (
	"slices"
	"strings"
)

// group is a named run of operands or results, with the types that it may have.
type group struct {
	name  string
	count count
	// rule is the text after the colon. It is a class, or else derives the type from another group's.
	rule   string
	class  *typeClass
	from   int
	derive func(*Type) *Type
}

type count uint8

const (
	one count = iota
	optional
	many
)

// typeClass is a type constraint. Its field only is set if exactly one type meets it.
type typeClass struct {
	description string
	holds       func(*Type) bool
	only        *Type
}

func exactly(t *Type) *typeClass {
	return &typeClass{t.text, func(other *Type) bool { return other == t }, t}
}

func ofKind(description string, kind TypeKind) *typeClass {
	return &typeClass{description: description, holds: func(t *Type) bool { return t.Kind == kind }}
}

// orVector extends a test on scalars to vectors of them.
func orVector(scalar func(*Type) bool) func(*Type) bool {
	return func(t *Type) bool { return scalar(t) || t.IsVector() && scalar(t.Elem) }
}

var typeClasses = map[string]*typeClass{
	"i1":        exactly(I1),
	"i32":       exactly(I32),
	"index":     exactly(Index),
	"token":     exactly(AsyncToken),
	"any":       {description: "any type", holds: func(*Type) bool { return true }},
	"int":       {description: "an integer or index", holds: (*Type).IsIntOrIndex},
	"scalar":    {description: "an integer, index or float", holds: (*Type).IsScalar},
	"ints":      {description: "an integer or index, or a vector of them", holds: orVector((*Type).IsIntOrIndex)},
	"fixedints": {description: "an integer other than index, or a vector of them", holds: orVector((*Type).IsInt)},
	"floats":    {description: "a float, or a vector of them", holds: orVector((*Type).IsFloat)},
	"numbers":   {description: "an integer, index or float, or a vector of them", holds: orVector((*Type).IsScalar)},
	"bools":     {description: "i1, or a vector of it", holds: orVector(func(t *Type) bool { return t == I1 })},
	"bits":      {description: "a vector of i1", holds: func(t *Type) bool { return t.IsVector() && t.Elem == I1 }},
	"anymemref": {description: "a ranked or unranked memref", holds: (*Type).IsMemRef},
	"anytensor": {description: "a ranked or unranked tensor", holds: (*Type).IsTensor},
	"ranked":    {description: "a ranked tensor or memref", holds: isRanked},
	"shaped":    {description: "a tensor or memref", holds: func(t *Type) bool { return t.IsTensor() || t.IsMemRef() }},
	"complex":   ofKind("a complex number", KindComplex),
	"vector":    ofKind("a vector", KindVector),
	"tensor":    ofKind("a ranked tensor", KindTensor),
	"memref":    ofKind("a ranked memref", KindMemRef),
	"function":  ofKind("a function", KindFunction),
	"mma":       ofKind("a !gpu.mma_matrix", KindMMAMatrix),
	"task":      exactly(TaskToken),
	"group":     exactly(TaskGroup),
	"coro":      exactly(coroutineID),
	"handle":    exactly(coroutineHandle),
	"state":     exactly(coroutineState),
	"future":    ofKind("an !async.value", KindFuture),
	"awaitable": {description: "an !async.token or an !async.value", holds: isAwaitable},
	"async":     {description: "an !async.token, value or group", holds: func(t *Type) bool { return isAwaitable(t) || t == TaskGroup }},
	"ptr":       ofKind("an !llvm.ptr", KindPointer),
}

// derivations compute a type from another group's, which has been checked by then.
var derivations = map[string]func(*Type) *Type{
	"same": func(t *Type) *Type { return t },
	"bool": func(t *Type) *Type { return t.WithScalar(I1) },
	"elem": func(t *Type) *Type {
		if t.Elem == nil {
			return t
		}
		return t.Elem
	},
}

// parseGroups reads "lhs:ints rhs:same(lhs) indices*:index mask?:bits -> result:bool(lhs)".
func parseGroups(text string) (operands, results []group) {
	var all []group
	split := -1
	for _, field := range strings.Fields(text) {
		if field == "->" {
			split = len(all)
			continue
		}
		name, rule, _ := strings.Cut(field, ":")
		g := group{name: strings.TrimRight(name, "*?"), rule: rule, class: typeClasses[rule]}
		switch name[len(name)-1] {
		case '*':
			g.count = many
		case '?':
			g.count = optional
		}
		all = append(all, g)
	}
	for i := range all {
		if g := &all[i]; g.class == nil {
			how, from, _ := strings.Cut(strings.TrimSuffix(g.rule, ")"), "(")
			if g.derive, g.from = derivations[how], groupIndex(all, from); g.derive == nil || g.from < 0 {
				panic("mlir: bad type rule " + g.rule)
			}
		}
	}
	if split < 0 {
		split = len(all)
	}
	return all[:split], all[split:]
}

func groupIndex(groups []group, name string) int {
	return slices.IndexFunc(groups, func(g group) bool { return g.name == name })
}

// groupNumber finds a group by name; results are numbered after operands.
func (d *opDef) groupNumber(name string) int {
	if i := groupIndex(d.compiled.operands, name); i >= 0 {
		return i
	}
	if i := groupIndex(d.compiled.results, name); i >= 0 {
		return len(d.compiled.operands) + i
	}
	panic("mlir: " + d.name + " has no group " + name)
}

func (d *opDef) numGroups() int { return len(d.compiled.operands) + len(d.compiled.results) }

func (d *opDef) groupAt(i int) *group {
	if n := len(d.compiled.operands); i >= n {
		return &d.compiled.results[i-n]
	}
	return &d.compiled.operands[i]
}
