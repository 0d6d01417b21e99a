package build

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
	"github.com/vkrun/vkrun/internal/tools"
)

// clang's SPIR-V has no lines and no types behind its pointers, and its back end mistranslates some atomics. So this
// package stops at LLVM IR, takes both from the debug information, and edits the text before the back end gets it.
// LLVM's own passes would be simpler, but they give an uninitialized variable whatever value is convenient, and delete
// an access that is out of bounds.

// lineMarker is a function whose calls carry positions through clang's SPIR-V back end.
const lineMarker = "vkrun.line"

// irEditor prepares the text of LLVM IR, as clang prints it, for the back end.
type irEditor struct {
	debug *debugInfo
	// items are the module's variables and functions, and its other lines one by one.
	items   []*irItem
	symbols map[string]*irItem
	kernels []*kernel

	// positions has what each call of lineMarker stands for, by its argument.
	positions []diag.Pos
	// names has the source's names of variables and functions by their symbols.
	names map[string]string
	// dynamic is the variable that stands for all extern __shared__ arrays, and renamed has the others.
	dynamic string
	renamed map[string]string
	// added has the declarations that edits need, by symbol.
	added map[string]string
}

type irItem struct {
	// symbol is "" if it is neither a variable nor a function.
	symbol string
	lines  []string
	used   bool
}

const symbol = `(?:[-\w.$]+|"[^"]*")`

var (
	globalName   = lazy.Regexp(`@` + symbol)
	location     = lazy.Regexp(`,? !dbg (!\d+)`)
	externShared = lazy.Regexp(`^@` + symbol + ` = external .*addrspace\(3\) global`)
	boolParam    = lazy.Regexp(`\bi1 (?:noundef )?(?:zeroext )?%([-\w.$]+)`)
	inlineAsm    = lazy.Regexp(`^module asm |^  [^"]*\bcall [^"]* asm `)
	// genericFormat is HIP's printf, whose format SPIR-V wants in constant memory.
	genericFormat = lazy.Regexp(`\(ptr addrspace\(4\), \.\.\.\) @printf\(ptr addrspace\(4\) noundef addrspacecast \(ptr addrspace\(1\) (@[-\w.$]+) to ptr addrspace\(4\)\)`)
	// copyAlignments are those of the two pointers of a copy. The back end would promise the first of both.
	copyAlignments = lazy.Regexp(`^(  call .*@llvm\.mem(?:cpy|move)\.[^(]*\(ptr (?:addrspace\(\d\) )?align )(\d+)( .*?, ptr (?:addrspace\(\d\) )?align )(\d+)`)
	// atomicAccess is an atomic load or store, which the back end would make a plain one.
	atomicAccess = lazy.Regexp(`^  (?:(%` + symbol + `) = load|store) atomic (?:volatile )?(i32|i64|float|double)(?: (\S+))?, (ptr addrspace\((\d)\) .*?) (?:syncscope\("(\w+)"\) )?(\w+), align`)
)

func newIREditor(ir tools.IR) *irEditor {
	e := &irEditor{debug: readDebugInfo(ir), symbols: map[string]*irItem{}, names: map[string]string{}, renamed: map[string]string{}, added: map[string]string{}}
	for lines := strings.Split(ir.Text, "\n"); len(lines) > 0; {
		item, first := &irItem{lines: lines[:1]}, lines[0]
		if strings.HasPrefix(first, "define ") {
			item.lines = lines[:max(slices.Index(lines, "}")+1, 1)]
		}
		if strings.HasPrefix(first, "define ") || strings.HasPrefix(first, "declare ") || strings.HasPrefix(first, "@") {
			item.symbol = globalName().FindString(first)
			e.symbols[item.symbol] = item
		}
		if ahead, _, _ := strings.Cut(first, "@"); len(item.lines) > 1 && strings.Contains(ahead, " spir_kernel ") {
			k := e.debug.kernel(locationOf(first))
			k.symbol = unquote(item.symbol[1:])
			k.name, k.item = cmp.Or(k.name, k.symbol), item
			e.kernels = append(e.kernels, k)
		}
		e.items, lines = append(e.items, item), lines[len(item.lines):]
	}
	return e
}

// edit returns a module with one kernel and what that uses: what the others need is then no reason
// to refuse it. sharedBytes is the size of HIP's extern __shared__ memory, or 0.
func (e *irEditor) edit(k *kernel, sharedBytes int) (string, error) {
	k.item.used = true
	for pending := []*irItem{k.item}; len(pending) > 0; pending = pending[1:] {
		for _, name := range globalName().FindAllString(strings.Join(pending[0].lines, "\n"), -1) {
			if item := e.symbols[name]; item != nil && !item.used {
				item.used, pending = true, append(pending, item)
			}
		}
	}
	var out []string
	for _, item := range e.items {
		if item.symbol != "" && !item.used {
			continue
		}
		if i := slices.IndexFunc(item.lines, inlineAsm().MatchString); i >= 0 {
			return "", diag.Errorf(e.debug.position(locationOf(item.lines[i])), diag.Input, "inline assembly has no SPIR-V")
		}
		switch line := item.lines[0]; {
		case externShared().MatchString(line) && sharedBytes == 0:
			return "", diag.Errorf(k.pos, diag.Input, "the extern __shared__ array %s needs a size", unquote(item.symbol[1:])).Hint("add %s",
				diag.Flag("--shared-memory", "BYTES"))
		case strings.HasPrefix(line, "@"):
			out = append(out, e.global(item.symbol, line, sharedBytes))
		case strings.HasPrefix(line, "define "):
			out = append(out, e.function(item, item == k.item)...)
		case strings.HasPrefix(line, "declare "):
			out = append(out, strings.NewReplacer("declare hidden ", "declare ", "@printf(ptr addrspace(4)", "@printf(ptr addrspace(2)").Replace(location().ReplaceAllString(line, "")))
		case strings.HasPrefix(line, "attributes #"):
			out = append(out, strings.Replace(line, " noinline ", " ", 1)) // it is only there for -O0, and would bind the driver
		default:
			// With a version that it does not know, LLVM drops the debug information.
			out = append(out, strings.Replace(line, `!"Debug Info Version", i32 3`, `!"Debug Info Version", i32 0`, 1))
		}
	}
	return strings.Join(append(out, slices.Sorted(maps.Values(e.added))...), "\n") + "\n", nil
}

// locationOf returns the node that a line has as its !dbg, or "".
func locationOf(line string) string {
	if m := location().FindStringSubmatch(line[strings.LastIndexByte(line, '"')+1:]); m != nil {
		return m[1]
	}
	return ""
}

// global returns the definition of a variable as the back end is to get it.
func (e *irEditor) global(name, line string, sharedBytes int) string {
	e.names[unquote(name[1:])] = e.debug.node(e.debug.node(locationOf(line))["var"])["name"]
	switch {
	case !externShared().MatchString(line):
		return strings.Replace(line, " externally_initialized ", " ", 1)
	case e.dynamic != "": // all begin at the same address
		e.renamed[name] = e.dynamic
		return ""
	}
	e.dynamic = name
	return fmt.Sprintf("%s = internal addrspace(3) global [%d x i8] undef, align 16", name, sharedBytes)
}

func (e *irEditor) function(item *irItem, isKernel bool) []string {
	header := item.lines[0]
	body := slices.DeleteFunc(slices.Clone(item.lines[1:]), func(line string) bool { return strings.HasPrefix(line, "    #dbg_") })
	if isKernel {
		// OpenCL cannot pass a boolean, so HIP's becomes the byte that it is in memory.
		for _, m := range boolParam().FindAllStringSubmatch(header, -1) {
			header = strings.Replace(header, m[0], "i8 %"+m[1]+".byte", 1)
			body = slices.Insert(body, 1, fmt.Sprintf("  %%%s = icmp ne i8 %%%[1]s.byte, 0", m[1]))
		}
	} else if strings.HasPrefix(item.symbol, "@_Z") {
		e.names[item.symbol[1:]] = e.debug.node(locationOf(header))["name"]
	}
	out := []string{header}
	var last diag.Pos
	for _, line := range forwardStores(body) {
		switch pos := e.debug.position(locationOf(line)); {
		case !strings.HasPrefix(line, " "):
			last = diag.Pos{}
		case pos.IsValid() && pos != last && !strings.HasPrefix(line, "  ]") && !strings.Contains(line, " = phi "):
			e.added[lineMarker] = "declare spir_func void @" + lineMarker + "(i32)"
			out, e.positions, last = append(out, fmt.Sprintf("  call spir_func void @%s(i32 %d)", lineMarker, len(e.positions))), append(e.positions, pos), pos
		}
		out = append(out, e.instruction(line))
	}
	return shareNullEvent(out)
}

// shareNullEvent has a function take OpenCL's null event from one load. The back end garbles that constant if it is used twice.
func shareNullEvent(lines []string) []string {
	const event, name = `target("spirv.Event")`, "%vkrun.no_event"
	const null = event + " zeroinitializer"
	if !slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, null) }) {
		return lines
	}
	for i, line := range lines {
		lines[i] = strings.ReplaceAll(line, null, event+" "+name)
	}
	return slices.Insert(lines, 2, // after the header and the first label
		"  "+name+".addr = alloca "+event, "  store "+null+", ptr "+name+".addr", "  "+name+" = load "+event+", ptr "+name+".addr")
}

func (e *irEditor) instruction(line string) string {
	if m := atomicAccess().FindStringSubmatch(line); m != nil {
		line = e.atomic(m[1], m[2], m[3], m[4], m[5], m[6], m[7])
	}
	if m := copyAlignments().FindStringSubmatch(line); m != nil {
		to, _ := strconv.Atoi(m[2])
		from, _ := strconv.Atoi(m[4])
		line = fmt.Sprintf("%s%d%s%[2]d", m[1], min(to, from), m[3]) + line[len(m[0]):]
	}
	if m := genericFormat().FindStringSubmatch(line); m != nil && e.symbols[m[1]] != nil {
		format := m[1] + ".format"
		definition := location().ReplaceAllString(strings.TrimPrefix(e.symbols[m[1]].lines[0], m[1]), "")
		e.added[format] = format + strings.Replace(definition, "addrspace(1)", "addrspace(2)", 1)
		line = strings.Replace(line, m[0], "(ptr addrspace(2), ...) @printf(ptr addrspace(2) "+format, 1)
	}
	return globalName().ReplaceAllStringFunc(line, func(name string) string { return cmp.Or(e.renamed[name], name) })
}

// atomic returns a call of the back end's own function for an atomic load, which has a result, or for a store.
func (e *irEditor) atomic(result, typ, stored, pointer, space, scope, ordering string) string {
	const allMemory = 0x300 // workgroup and global
	code := map[string]string{"i32": "i", "i64": "l", "float": "f", "double": "d"}[typ]
	operands := fmt.Sprintf("%s, i32 %d, i32 %d", pointer, map[string]int{"device": 1, "workgroup": 2, "subgroup": 3, "singlethread": 4}[scope],
		map[string]int{"acquire": allMemory | 0x2, "release": allMemory | 0x4, "seq_cst": allMemory | 0x10}[ordering])
	if result != "" {
		name := fmt.Sprintf("%s @_Z18__spirv_AtomicLoadPU3AS%s%sii", typ, space, code)
		e.added[name] = fmt.Sprintf("declare spir_func %s(ptr addrspace(%s), i32, i32)", name, space)
		return fmt.Sprintf("  %s = call spir_func %s(%s)", result, name, operands)
	}
	name := fmt.Sprintf("void @_Z19__spirv_AtomicStorePU3AS%s%sii%[2]s", space, code)
	e.added[name] = fmt.Sprintf("declare spir_func %s(ptr addrspace(%s), i32, i32, %s)", name, space, typ)
	return fmt.Sprintf("  call spir_func %s(%s, %s %s)", name, operands, typ, stored)
}
