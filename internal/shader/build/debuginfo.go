package build

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
	"github.com/vkrun/vkrun/internal/shader"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/tools"
)

// debugInfo is the metadata of a module of LLVM IR.
type debugInfo struct {
	// lines has the text of each node by its name, such as "!12". nodes has those that have been parsed.
	lines map[string]string
	nodes map[string]node
	files map[string]*diag.File
	// positions saves finding a line twice.
	positions map[string]diag.Pos
	// paramNames has the names of a subprogram's parameters by their numbers, from 1.
	paramNames map[[2]string]string
	// visited counts the types that have been laid out.
	visited int
}

// node has the fields of a node such as !DILocation(line: 3, scope: !5).
type node map[string]string

func (n node) number(field string) int64 {
	value, _ := strconv.ParseInt(n[field], 10, 64)
	return value
}

func readDebugInfo(ir tools.IR) *debugInfo {
	d := &debugInfo{lines: map[string]string{}, nodes: map[string]node{}, files: ir.Files, positions: map[string]diag.Pos{}, paramNames: map[[2]string]string{}}
	for line := range strings.Lines(ir.Text) {
		name, text, found := strings.Cut(line, " = ")
		if !found || !strings.HasPrefix(name, "!") {
			continue
		}
		if d.lines[name] = strings.TrimSpace(text); strings.HasPrefix(text, "!DILocalVariable(") {
			n := d.node(name)
			d.paramNames[[2]string{n["scope"], n["arg"]}] = n["name"]
		}
	}
	return d
}

var (
	nodeField = lazy.Regexp(`(\w+): ("[^"]*"|[^,)]*)`)
	escape    = lazy.Regexp(`\\([0-9A-F]{2}|\\)`)
)

// unquote returns the text of a string or a name of LLVM's, which may be in quotes.
func unquote(text string) string {
	if !strings.HasPrefix(text, `"`) {
		return text
	}
	return escape().ReplaceAllStringFunc(strings.Trim(text, `"`), func(code string) string {
		if b, err := strconv.ParseUint(code[1:], 16, 8); err == nil {
			return string([]byte{byte(b)})
		}
		return `\`
	})
}

func (d *debugInfo) node(name string) node {
	if d.nodes[name] == nil {
		d.nodes[name] = node{}
		for _, m := range nodeField().FindAllStringSubmatch(d.lines[name], -1) {
			d.nodes[name][m[1]] = unquote(m[2])
		}
	}
	return d.nodes[name]
}

// list returns the elements of a node such as !{null, !6}.
func (d *debugInfo) list(name string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Trim(strings.TrimPrefix(d.lines[name], "!{"), "}"), ",", " "))
}

// position returns the place of a location or a subprogram in the user's files. What is inlined from others has that of its call.
func (d *debugInfo) position(name string) diag.Pos {
	pos, known := d.positions[name]
	if known || name == "" {
		return pos
	}
	n := d.node(name)
	file := d.node(cmp.Or(n["file"], d.node(n["scope"])["file"]))
	if source := d.files[filepath.Clean(file["filename"])]; source != nil && n.number("line") > 0 {
		pos = source.At(int(n.number("line")), int(n.number("column")))
	} else {
		pos = d.position(n["inlinedAt"])
	}
	d.positions[name] = pos
	return pos
}

// kernel returns what a subprogram declares.
func (d *debugInfo) kernel(subprogram string) *kernel {
	n := d.node(subprogram)
	k := &kernel{name: n["name"], pos: d.position(subprogram)}
	for i, typ := range d.list(d.node(n["type"])["types"]) {
		if i == 0 {
			continue // the result
		}
		t := d.underlying(typ)
		if t["tag"] == "DW_TAG_pointer_type" || t["tag"] == "DW_TAG_reference_type" {
			t = d.underlying(t["baseType"])
		}
		k.params = append(k.params, shader.Declaration{Name: d.paramNames[[2]string{subprogram, strconv.Itoa(i)}], Fields: d.fields(t), Bytes: t.number("size") / 8})
	}
	return k
}

// underlying returns a type without its aliases and qualifiers. It is empty for void.
func (d *debugInfo) underlying(name string) node {
	for {
		switch n := d.node(name); strings.TrimPrefix(n["tag"], "DW_TAG_") {
		case "typedef", "const_type", "volatile_type", "restrict_type", "atomic_type", "enumeration_type":
			name = n["baseType"]
		default:
			return n
		}
	}
}

// maxTypes bounds the work on types that hold many others.
const maxTypes = 1 << 16

// fields returns those of a type. What has no plainer form, such as bit fields, is bytes.
func (d *debugInfo) fields(t node) []spv.Field {
	bits := t.number("size")
	asBytes := []spv.Field{{Element: spv.Element{Bits: 8, Lanes: 1}, Unsigned: true, Dims: []spv.Dim{{Count: bits / 8, Stride: 1}}}}
	switch d.visited++; {
	case bits == 0:
		return nil
	case d.visited > maxTypes:
		return asBytes
	case t["tag"] == "DW_TAG_pointer_type" || t["tag"] == "DW_TAG_reference_type":
		return []spv.Field{{Element: spv.Element{Bits: int(bits), Lanes: 1}, Pointee: 1}}
	case t["encoding"] == "DW_ATE_boolean":
		return []spv.Field{{Element: spv.Element{Bits: 1, Lanes: 1}}}
	case t["encoding"] != "" && slices.Contains([]int64{8, 16, 32, 64}, bits):
		return []spv.Field{{Element: spv.Element{Float: t["encoding"] == "DW_ATE_float", Bits: int(bits), Lanes: 1}, Unsigned: strings.HasPrefix(t["encoding"], "DW_ATE_unsigned")}}
	case t["tag"] == "DW_TAG_array_type":
		return d.arrayFields(t)
	}
	if fields := d.memberFields(t); len(fields) > 0 {
		return asVector(fields)
	}
	return asBytes
}

func (d *debugInfo) arrayFields(t node) []spv.Field {
	element := d.underlying(t["baseType"])
	fields, stride := d.fields(element), element.number("size")/8
	for _, subrange := range slices.Backward(d.list(t["elements"])) {
		count := d.node(subrange).number("count")
		for i := range fields {
			fields[i].Dims = slices.Concat([]spv.Dim{{Count: count, Stride: stride}}, fields[i].Dims)
		}
		stride *= count
	}
	return fields
}

// memberFields returns those of a struct, or of a union's largest member. It returns none if there are bit fields.
func (d *debugInfo) memberFields(t node) (fields []spv.Field) {
	var largest int64
	for _, name := range d.list(t["elements"]) {
		member := d.node(name)
		switch {
		case member["tag"] != "DW_TAG_member" && member["tag"] != "DW_TAG_inheritance", strings.Contains(member["flags"], "DIFlagStaticMember"):
			continue
		case strings.Contains(member["flags"], "DIFlagBitField"):
			return nil
		case t["tag"] == "DW_TAG_union_type" && member.number("size") <= largest:
			continue
		case t["tag"] == "DW_TAG_union_type":
			fields, largest = nil, member.number("size")
		}
		for _, f := range d.fields(d.underlying(member["baseType"])) {
			if f.Offset += member.number("offset") / 8; member["name"] != "" {
				f.Path = slices.Concat([]string{member["name"]}, f.Path)
			}
			fields = append(fields, f)
		}
	}
	return fields
}

// asVector joins the members of a struct such as HIP's float4 into one field.
func asVector(fields []spv.Field) []spv.Field {
	first := fields[0]
	for i, f := range fields {
		if i >= len("xyzw") || !slices.Equal(f.Path, []string{"xyzw"[i : i+1]}) || f.Element != first.Element || f.Dims != nil || f.Offset != int64(i*f.Bits/8) {
			return fields
		}
	}
	first.Path, first.Dims = nil, []spv.Dim{{Count: int64(len(fields)), Stride: int64(first.Bits / 8)}}
	return []spv.Field{first}
}
