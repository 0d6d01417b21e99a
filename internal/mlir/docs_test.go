package mlir

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite docs/reference/ops.md")

func TestOpsDocIsCurrent(t *testing.T) {
	const path = "../../docs/reference/ops.md"
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(opsDoc()), 0o644))
	}
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, opsDoc(), string(text), "run go generate ./internal/mlir")
}

const docHead = `<!-- Generated from the op table by "go generate ./internal/mlir". -->
# Ops and types

vkrun reads the custom and the generic syntax of MLIR 16 to 22, with aliases and locations. Of later versions it reads the
ops below, and attributes that are written as keywords, such as 'alignment(4)' or 'alignment = 4'. Each op means what
MLIR's documentation says. An op that is not listed here gets an error that names it and, where there is one,
the 'mlir-opt' pass that lowers it.

## Types

| Kind | Taken | Refused |
|---|---|---|
| Integers | 'i1' to 'i1024', 'si' and 'ui' spellings, 'index' | wider ones |
| Floats | 'f16', 'bf16', 'f32', 'f64', 'complex' of them | 'f80', 'f128' |
| [Small floats](precision.md#small-floats) | 'tf32', 'f8E5M2', 'f8E4M3', 'f8E3M4', 'f8E4M3FN', 'f8E5M2FNUZ', 'f8E4M3FNUZ', 'f8E4M3B11FNUZ', 'f8E8M0FNU', 'f6E2M3FN', 'f6E3M2FN', 'f4E2M1FN' | 'complex' and '!gpu.mma_matrix' of them |
| 'vector' | any rank, up to %d elements | scalable vectors |
| 'memref' | of scalars, complex numbers or vectors; dynamic, strided, unranked, or with [any affine layout](lowering.md#layouts-that-are-not-strided) | layouts of other dialects |
| ['tensor'](../guides/host-programs.md#tensors-and-linalg) | of scalars, complex numbers or vectors; dynamic, unranked; in a kernel only constants, read with 'tensor.extract' | sparse |
| Others | '!gpu.mma_matrix', '!gpu.async.token', '!async.token', '!async.value', '!async.group', '!llvm.ptr', functions | |

[Integers past 64 bits](precision.md#emulated-types) work in 'arith', 'math', 'linalg', the reductions and products of 'vector' and 'vector.print', and
in the ops that load, store, rearrange, shuffle or pass on values. They are refused by scans, the reductions of 'gpu' and 'affine', atomics, pointers
and 'gpu.printf', and as a loop's bounds, a switch's flag or a gather's indices.

'builtin.unrealized_conversion_cast' may change the signedness of the integers in one value, and nothing else. A 'dense_resource'
needs its data at the end of the file, and is printed as 'dense', as are 'sparse' elements.

A memory space is none, 1 (buffer), 3 (workgroup), 4 (constant), 5 or 6 (private), or one that 'gpu', 'spirv', 'llvm', 'nvvm', 'amdgpu',
'xegpu' or 'hal' names. In any other space, what the host allocates is a buffer, and what a kernel allocates is private; a kernel with a
barrier cannot allocate there. A shape has at most %d dimensions and 2^48 elements. Regions, types and attributes nest at most
%d deep, an affine expression has at most as many terms, and aliases expand to at most %d MiB.

## Reading the tables

An operand or result is 'name:type'; '*' after the name means any number and '?' one or none. 'same(x)' is the type of
'x', 'elem(x)' its element type and 'bool(x)' its shape with 'i1' elements. An attribute with '?' may be left out.

| Type | Means |
|---|---|
`

const docSpellings = `
## Other spellings

The parser turns these into the ops above, as it does the older syntax of an op that kept its name.

| Written | Read as |
|---|---|
`

func opsDoc() string {
	var b strings.Builder
	fmt.Fprintf(&b, strings.ReplaceAll(strings.ReplaceAll(docHead, "'", "`"), "MLIR`s", "MLIR's"), MaxVectorElements, MaxRank, MaxNesting, maxAliasText>>20)
	for _, name := range slices.Sorted(maps.Keys(typeClasses)) {
		if class := typeClasses[name]; class.description != name {
			fmt.Fprintf(&b, "| `%s` | %s |\n", name, class.description)
		}
	}
	var dialects []string
	for code := Invalid + 1; code < NumCodes; code++ {
		dialects = append(dialects, strings.Split(code.String(), ".")[0])
	}
	for _, dialect := range slices.Compact(dialects) {
		writeDialect(&b, dialect)
	}
	b.WriteString(strings.ReplaceAll(docSpellings, "'", "`"))
	for _, name := range slices.Sorted(maps.Keys(oldOps)) {
		if strings.Contains(name, ".") {
			fmt.Fprintf(&b, "| `%s` | `%s` |\n", name, oldOps[name].code)
		}
	}
	return b.String()
}

// writeDialect writes one row for all the ops that have the same description.
func writeDialect(b *strings.Builder, dialect string) {
	fmt.Fprintf(b, "\n## %s\n\n| Ops | Operands and results | Attributes | Only |\n|---|---|---|---|\n", dialect)
	var order []string
	ops := map[string][]string{}
	for _, def := range defs[Invalid+1:] {
		if name, ok := strings.CutPrefix(def.name, dialect+"."); ok {
			cells := describe(def)
			if ops[cells] == nil {
				order = append(order, cells)
			}
			ops[cells] = append(ops[cells], "`"+name+"`")
		}
	}
	for _, cells := range order {
		fmt.Fprintf(b, "| %s | %s |\n", strings.Join(ops[cells], " "), cells)
	}
}

func describe(def *opDef) string {
	types, where := "", ""
	if def.types != "" {
		types = "`" + def.types + "`"
	}
	attrs := joinWith(def.attrs, func(a attrDef) string {
		if a.required {
			return "`" + a.name + "`"
		}
		return "`" + a.name + "?`"
	})
	switch {
	case !def.code.InKernel():
		where = "host"
	case !def.code.OnHost():
		where = "kernel"
	}
	return types + " | " + attrs + " | " + where
}
