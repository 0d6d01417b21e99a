package tools

import (
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
)

// Includer returns the file that an #include in another names, or why that may not be read.
// It returns the same *diag.File each time that it finds the same file.
type Includer func(from *diag.File, name string) (*diag.File, error)

// GLSL is a compute shader.
type GLSL struct {
	// Name stands for it in messages and in debug information.
	Name, Text string
	// TargetEnv is "spv1.0" to "spv1.6", "vulkan1.0" to "vulkan1.4", or "vulkan1.1spv1.4". If it is "", it is Vulkan 1.1.
	TargetEnv string
	// Debug asks for line numbers.
	Debug bool
	// Include may be nil; then no file can be included.
	Include Includer
}

var targetEnv = lazy.Regexp(`^(vulkan1\.[0-4])?(?:spv(1\.[0-6]))?$`)

func glslangTarget(env string) (options []string, err error) {
	m := targetEnv().FindStringSubmatch(env)
	switch {
	case m == nil:
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "unknown target environment %q", env).Hint("write it like spv1.3 or vulkan1.1")
	case env == "":
		m[1] = "vulkan1.1"
	case m[1] == "":
		m[1] = "vulkan1." + string("0001123"[m[2][2]-'0']) // the oldest that takes the version
	}
	options = []string{"--target-env", m[1]}
	if m[2] != "" {
		options = append(options, "--target-env", "spirv"+m[2])
	}
	return options, nil
}

// CompileGLSL returns a shader's binary as glslang makes it, with no optimization.
func CompileGLSL(ctx context.Context, shader GLSL) ([]byte, error) {
	tool, err := find("GLSL", "glslang-tools", "glslang", "glslangValidator")
	if err != nil {
		return nil, err
	}
	options, err := glslangTarget(shader.TargetEnv)
	if err != nil {
		return nil, err
	}
	if shader.Debug {
		options = append(options, "-g")
	}
	dir, err := os.MkdirTemp("", "vkrun-glsl-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	s := glslSources{include: shader.Include, files: []glslCopy{{File: diag.NewFile(shader.Name, shader.Text)}}}
	if err := s.write(dir); err != nil {
		return nil, err
	}
	if _, err = runIn(ctx, dir, nil, tool, append(options, "--quiet", "-S", "comp", "-o", "out.spv", copyName(0))...); err != nil {
		return nil, explain(ctx, err, shader.Name, s.locate)
	}
	data, err := os.ReadFile(filepath.Join(dir, "out.spv"))
	return renameStrings(data, func(text string) string {
		if file := s.file(text); file != nil {
			return file.Name
		}
		return text
	}), err
}

// glslSources is a shader and what it includes. glslang would open any path that it met, so it gets
// copies, in which the word "include" stands only in the directives that name another copy.
type glslSources struct {
	include Includer
	files   []glslCopy
	// refused has why an #include cannot be followed. That is an error only if the preprocessor reaches it.
	refused []*diag.Diagnostic
}

// glslCopy is a file as it is included at some depth. glslang has no limit of its own, and would follow a cycle until memory ran out.
type glslCopy struct {
	*diag.File
	depth int
}

const (
	copyPrefix    = "vkrun-source-"
	refusedMarker = "vkrun-refused-"
	// An #include names a gate, which includes the copy unless stopMacro is defined. The gate of
	// a refused one defines that: glslang goes on after an error, and a cycle would keep it busy.
	gateSuffix = ".gate"
	stopMacro  = "VKRUN_INCLUDE_REFUSED"
	// disguise is as long as the word that it stands for.
	disguise = "inc1ude"
	// maxIncluded bounds the files that one source includes.
	maxIncluded = 4000
	// maxIncludeDepth bounds how deeply they include one another.
	maxIncludeDepth = 24
)

var (
	glslInclude = lazy.Regexp(`^[ \t]*(?:/\*.*?\*/[ \t]*)*#[ \t]*include[ \t]*(?:"([^"\r\n]*)"|<([^>\r\n]*)>)`)
	// includeWord matches the word even where backslashes continue it over lines.
	includeWord  = lazy.Regexp(`\b` + strings.Join(strings.Split("include", ""), `(?:\\[\r\n]+)*`) + `\b`)
	glslangError = lazy.Regexp(`(?m)^ERROR: (?:(.*?):(\d+):(?:(\d+):)? )?(?:'' : +)?(.*?)\s*$`)
	refusedError = lazy.Regexp(refusedMarker + `(\d+)`)
)

func copyName(i int) string { return fmt.Sprint(copyPrefix, i) }

// file returns the file that a copy's name stands for, or nil.
func (s *glslSources) file(name string) *diag.File {
	if digits, ok := strings.CutPrefix(path.Base(name), copyPrefix); ok && digits != "" && !strings.HasSuffix(digits, gateSuffix) && uint(number(digits)) < uint(len(s.files)) {
		return s.files[number(digits)].File
	}
	return nil
}

func (s *glslSources) write(dir string) error {
	contents := map[string]string{}
	for i := 0; i < len(s.files); i++ {
		var text strings.Builder
		whole, copied, offset := s.files[i].Text, 0, 0
		hide := func(end int) {
			text.WriteString(includeWord().ReplaceAllStringFunc(whole[copied:end], func(word string) string { return strings.Replace(word, "l", "1", 1) }))
		}
		for line := range strings.Lines(whole) {
			if m := glslInclude().FindStringSubmatch(line); m != nil {
				hide(offset)
				text.WriteString(s.directive(s.files[i], offset, m[1]+m[2]))
				copied = offset + len(m[0])
			}
			offset += len(line)
		}
		hide(len(whole))
		contents[copyName(i)] = text.String() + "\n"
		if i > 0 {
			contents[copyName(i)+gateSuffix] = fmt.Sprintf("#ifndef %s\n#include %q\n#endif\n", stopMacro, copyName(i))
		}
	}
	for i := range s.refused {
		name := fmt.Sprint(refusedMarker, i)
		contents[name+gateSuffix] = fmt.Sprintf("#define %s\n#include %q\n", stopMacro, name)
	}
	for name, text := range contents {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// directive returns what stands for the #include on the line at an offset of a file.
func (s *glslSources) directive(from glslCopy, offset int, name string) string {
	var err error
	switch included := (glslCopy{depth: from.depth + 1}); {
	case s.include == nil:
		err = fmt.Errorf("cannot include %q: this shader is not a file of its own", name)
	case len(s.files) > maxIncluded:
		err = fmt.Errorf("more than %d files are included", maxIncluded)
	case from.depth == maxIncludeDepth:
		err = diag.Errorf(diag.Pos{}, diag.Input, "#include nests more than %d deep", maxIncludeDepth).Hint("guard a file that includes itself with #ifndef")
	default:
		if included.File, err = s.include(from.File, name); err != nil {
			break
		}
		if !slices.Contains(s.files, included) {
			s.files = append(s.files, included)
		}
		return fmt.Sprintf("#include %q", copyName(slices.Index(s.files, included))+gateSuffix)
	}
	refusal := *diag.From(err, diag.Input)
	refusal.Pos = from.Pos(offset)
	s.refused = append(s.refused, &refusal)
	return fmt.Sprintf(`#include "%s%d%s"`, refusedMarker, len(s.refused)-1, gateSuffix)
}

func (s *glslSources) locate(complaint string) *diag.Diagnostic {
	m := glslangError().FindStringSubmatch(complaint)
	if m == nil {
		return nil
	}
	file, message := s.file(m[1]), m[4]
	if r := refusedError().FindStringSubmatch(m[0]); r != nil && number(r[1]) < len(s.refused) {
		return s.refused[number(r[1])]
	}
	if file == nil {
		return diag.Errorf(diag.Pos{}, diag.Input, "%s: %s", s.files[0].Name, strings.TrimPrefix(strings.TrimPrefix(m[0], "ERROR: "), "#version: "))
	}
	pos := file.At(number(m[2]), number(m[3]))
	d := diag.Errorf(pos, diag.Input, "%s", strings.ReplaceAll(message, disguise, "include"))
	if strings.Contains(message, disguise) && strings.Contains(message, "directive") {
		return d.Hint(`write it on one line, as #include "FILE"`)
	}
	if strings.Contains(message, "extension not supported") {
		return d.Hint("a newer glslang may know it")
	}
	return d
}

// renameStrings returns a binary in which each OpString has the text that rename gives for it.
func renameStrings(data []byte, rename func(string) string) []byte {
	const header, opString = 20, 7
	renamed, rest := slices.Clone(data[:min(header, len(data))]), data[min(header, len(data)):]
	for len(rest) >= 4 {
		first := binary.LittleEndian.Uint32(rest)
		length := 4 * int(first>>16)
		if length == 0 || length > len(rest) {
			break
		}
		inst := rest[:length]
		if first&0xffff == opString && length > 8 {
			text, _, _ := strings.Cut(string(inst[8:]), "\x00")
			text = rename(text)
			inst = slices.Concat(inst[:8], []byte(text), make([]byte, 4-len(text)%4))
			binary.LittleEndian.PutUint16(inst[2:], uint16(len(inst)/4))
		}
		renamed, rest = append(renamed, inst...), rest[length:]
	}
	return append(renamed, rest...)
}
