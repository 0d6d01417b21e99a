package load

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
	"github.com/vkrun/vkrun/internal/source"
)

// Language is what a source is written in. All but MLIR are shaders: they are made into SPIR-V, and that is checked and run.
type Language string

// The languages, as messages name them.
const (
	MLIR          Language = ""
	GLSL          Language = "GLSL"
	OpenCLC       Language = "OpenCL C"
	HIP           Language = "HIP"
	SPIRV         Language = "a SPIR-V binary"
	SPIRVAssembly Language = "SPIR-V assembly"
	SPIRVDialect  Language = "a spirv.module"
)

var (
	extensions = map[string]Language{".comp": GLSL, ".cl": OpenCLC, ".hip": HIP, ".spv": SPIRV, ".spvasm": SPIRVAssembly}
	// otherStages are the extensions that glslang knows the other stages by.
	otherStages = map[string]string{
		".vert": "vertex", ".frag": "fragment", ".geom": "geometry", ".tesc": "tessellation", ".tese": "tessellation",
		".mesh": "mesh", ".task": "task", ".rgen": "ray tracing", ".rchit": "ray tracing", ".rahit": "ray tracing", ".rmiss": "ray tracing",
	}
	// otherLanguages are those that vkrun does not compile, each with the way to something that it takes.
	otherLanguages = map[string][2]string{
		".cu": {"CUDA", "save its kernels as a .hip file"}, ".hlsl": {"HLSL", "make a .spv file with dxc -spirv"},
		".slang": {"Slang", "make a .spv file with slangc -target spirv"}, ".wgsl": {"WGSL", "make a .spv file with naga or tint"},
	}
	// glslStart matches a version line with nothing but comments ahead of it.
	glslStart   = lazy.Regexp(`^(?:\s|//.*\n|/\*(?s:.*?)\*/)*#version\s+\d`)
	spirvModule = lazy.Regexp(`(?m)^[ \t]*spirv\.module\s`)
	openCLModel = lazy.Regexp(`(?m)^\s*(?:OpMemoryModel|spirv\.module(?:\s+@\S+)?)\s+\w+\s+OpenCL\b`)
)

// IsShaderName reports whether a file's extension is that of a shader.
func IsShaderName(name string) bool { return extensions[strings.ToLower(filepath.Ext(name))] != MLIR }

// IsShader reports whether the source is in another language than MLIR's gpu dialect.
func (s Source) IsShader() bool { return s.Language != MLIR }

// byteOrder returns that of a SPIR-V binary, or nil for other data.
func byteOrder(data []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(data, []byte("\x03\x02\x23\x07")):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte("\x07\x23\x02\x03")):
		return binary.BigEndian
	}
	return nil
}

// decode takes the contents of a file, in the language that its extension says or else its start shows.
func decode(name, extension string, data []byte) (src Source, err error) {
	extension = strings.ToLower(extension)
	src = Source{Name: name, Language: extensions[extension]}
	if stage := otherStages[extension]; stage != "" {
		return src, diag.Errorf(diag.Pos{}, diag.Input, "%s is a %s shader, and vkrun runs compute shaders only", name, stage)
	}
	if other, found := otherLanguages[extension]; found {
		return src, diag.Errorf(diag.Pos{}, diag.Input, "%s is %s, which vkrun does not compile", name, other[0]).Hint("%s", other[1])
	}
	if isBytecode(data) {
		src.Language, src.Binary = MLIR, data
		return src, nil
	}
	if byteOrder(data) != nil || src.Language == SPIRV {
		src.Language, src.Binary = SPIRV, data
		return src, nil
	}
	switch src.Text, err = source.Decode(name, data); {
	case src.IsShader():
	case strings.HasPrefix(src.Text, "; SPIR-V"):
		src.Language = SPIRVAssembly
	case strings.Contains(src.Text, "#version") && glslStart().MatchString(src.Text):
		src.Language = GLSL
	case strings.Contains(src.Text, "spirv.module") && spirvModule().MatchString(src.Text):
		src.Language = SPIRVDialect
	}
	return src, err
}

// IsForOpenCL reports whether the source is a shader of the Kernel flavour. It needs no tool, and so goes by the looks of it.
func (s Source) IsForOpenCL() bool {
	const headerBytes, opMemoryModel, openCL = 20, 3<<16 | 14, 2
	switch s.Language {
	case OpenCLC, HIP:
		return true
	case SPIRVAssembly, SPIRVDialect:
		return openCLModel().MatchString(s.Text)
	}
	order := byteOrder(s.Binary)
	for at := headerBytes; order != nil && at+12 <= len(s.Binary); at += 4 * int(max(order.Uint32(s.Binary[at:])>>16, 1)) {
		if order.Uint32(s.Binary[at:]) == opMemoryModel {
			return order.Uint32(s.Binary[at+8:]) == openCL
		}
	}
	return false
}

// directives returns the source's "// vkrun:" lines. In assembly they may begin with its own kind of comment.
func (s Source) directives() ([]source.Directive, error) {
	if s.Language == SPIRVAssembly {
		return source.Directives(s.Text, ";")
	}
	return source.Directives(s.Text)
}

// HasFlags reports whether the source has a "// vkrun:" line, or a line that looks meant for one.
func (s Source) HasFlags() bool {
	lines, err := s.directives()
	return len(lines) > 0 || err != nil
}
