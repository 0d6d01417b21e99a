package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
)

// oldestClang is the first release that writes SPIR-V with no other tool.
const oldestClang = 22

// Clang is an installation of clang.
type Clang struct {
	path string
	// headers is the folder of its own headers.
	headers string
}

// FindClang looks on PATH for a clang that is new enough for a language.
func FindClang(ctx context.Context, language string) (Clang, error) {
	wanted := fmt.Sprint("clang-", oldestClang)
	path, err := find(language, wanted, wanted, fmt.Sprint("clang-", oldestClang+1), "clang")
	if err != nil {
		return Clang{}, err
	}
	output, err := run(ctx, nil, path, "-print-resource-dir")
	dir := strings.TrimSpace(string(output))
	if major, _, _ := strings.Cut(filepath.Base(dir), "."); err == nil && number(major) > 0 && number(major) < oldestClang {
		return Clang{}, diag.Errorf(diag.Pos{}, diag.Input, "%s needs %s, which is %w: %s is version %s", language, wanted, ErrMissing, path, major).
			Hint("install it (the package %s on Debian), and put it on PATH", wanted)
	}
	return Clang{path, filepath.Join(dir, "include")}, explain(ctx, err, language, func(string) *diag.Diagnostic { return nil })
}

// C is a source in OpenCL C or HIP.
type C struct {
	File *diag.File
	// Dir is the folder that it counts as lying in.
	Dir string
	HIP bool
	// Headers has the text of system headers by name. Prelude, unless "", is the one that is included ahead of the source.
	Headers map[string]string
	Prelude string
	// Defines are the names of macros.
	Defines []string
	// Included has the files that it is likely to include, and Include finds any other.
	Included []*diag.File
	Include  Includer
}

// IR is a module of LLVM IR as text, with debug information.
type IR struct {
	Text string
	// Files has the user's files by the paths that the debug information gives them.
	Files map[string]*diag.File
}

const (
	// systemDir is where clang sees C.Headers.
	systemDir = "/vkrun-headers"
	// mainName is the source's name in its folder. Its own might have characters that an #include cannot.
	mainName = "vkrun-source"
)

var (
	clangMessage = lazy.Regexp(`(?m)^(.*?):(\d+):(\d+): (fatal error|error|note): (.*)$`)
	notFound     = lazy.Regexp(`^'(.*)' file not found`)
)

// EmitIR compiles a source with no optimization, which would remove the faults that are to be found.
//
// clang sees a virtual file system that holds its own headers and copies of the source's files, so no directive, whatever
// macros build it, can open another. When it misses a file, Include is asked for that, and clang starts again.
func (c Clang) EmitIR(ctx context.Context, src C) (IR, error) {
	dir, err := os.MkdirTemp("", "vkrun-clang-")
	if err != nil {
		return IR{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	home, err := filepath.Abs(src.Dir)
	if err != nil {
		return IR{}, err
	}
	o := &overlay{dir: dir, files: map[string]*diag.File{}, Roots: []overlayEntry{{"directory-remap", c.headers, c.headers}}}
	o.addFile(filepath.Join(home, mainName), src.File)
	o.add(filepath.Join(dir, "empty"), "") // clang crashes if it cannot see its working folder
	for name, text := range src.Headers {
		o.add(filepath.Join(systemDir, name), text)
	}
	for _, file := range src.Included {
		o.addIncluded(file)
	}
	// The source is included into an empty input, since clang looks for an input on the real disk, where it need not be.
	args := slices.Concat(src.options(), []string{"-working-directory", dir, "-ivfsoverlay", o.path(), "-I", home, "-include", mainName, "-o", "-", "-"})
	for {
		if err := o.write(); err != nil {
			return IR{}, err
		}
		text, err := runIn(ctx, dir, nil, c.path, args...)
		retry := false
		err = explain(ctx, err, src.File.Name, func(complaint string) *diag.Diagnostic {
			d := o.locate(complaint)
			if d == nil || !d.Pos.IsValid() || len(o.files) > maxIncluded || !notFound().MatchString(d.Message) {
				return d
			}
			file, err := src.Include(d.Pos.File, notFound().FindStringSubmatch(d.Message)[1])
			if err != nil {
				refusal := *diag.From(err, diag.Input)
				refusal.Pos = d.Pos
				return &refusal
			}
			retry = o.addIncluded(file)
			return d
		})
		if !retry {
			return IR{string(text), o.files}, err
		}
	}
}

// commonOptions keep clang from reading a configuration, from writing a crash report, and from starting a process that a timeout would miss.
var commonOptions = []string{"--no-default-config", "-fno-crash-diagnostics", "-fintegrated-cc1", "-w", "-O0", "-fno-discard-value-names"}

func (src C) options() []string {
	// By C99's rule, an inline function would have no body where nothing is inlined.
	options := []string{"-x", "cl", "-target", "spirv64", "-cl-std=CL3.0", "-fgnu89-inline"}
	if src.HIP {
		options = []string{"-x", "hip", "--offload=spirv64", "--cuda-device-only", "-nogpuinc", "-nogpulib", "-std=c++20", "-ffreestanding"}
	}
	options = append(slices.Concat(options, commonOptions), "-S", "-emit-llvm", "-fno-caret-diagnostics", "-nostdlibinc", "-isystem", systemDir,
		"-Xclang", "-disable-O0-optnone", "-Xclang", "-debug-info-kind=standalone", "-fdebug-compilation-dir=.")
	if src.Prelude != "" {
		options = append(options, "-include", filepath.Join(systemDir, src.Prelude))
	}
	for _, name := range src.Defines {
		options = append(options, "-D", name)
	}
	return options
}

// EmitSPIRV returns the Kernel SPIR-V of a module of LLVM IR. It may use the extensions. The name is for messages.
func (c Clang) EmitSPIRV(ctx context.Context, name, ir string, extensions ...string) ([]byte, error) {
	binary, err := run(ctx, []byte(ir), c.path, slices.Concat(commonOptions, []string{
		"-x", "ir", "-target", "spirv64", "-fintegrated-objemitter", "-mllvm", "--spirv-ext=+" + strings.Join(extensions, ",+"), "-c", "-o", "-", "-",
	})...)
	return binary, explain(ctx, err, name, func(string) *diag.Diagnostic { return nil })
}

// overlay is a virtual file system in the form that clang reads.
type overlay struct {
	Version       int            `json:"version"`
	ExternalNames bool           `json:"use-external-names"`
	Fallthrough   bool           `json:"fallthrough"`
	Roots         []overlayEntry `json:"roots"`

	// dir holds the copies, and files has the user's among them by virtual path.
	dir   string
	files map[string]*diag.File
	err   error
}

type overlayEntry struct {
	Type string `json:"type"`
	Name string `json:"name"`
	Real string `json:"external-contents"`
}

func (o *overlay) path() string { return filepath.Join(o.dir, "overlay.json") }

func (o *overlay) add(path, text string) {
	copied := filepath.Join(o.dir, copyName(len(o.Roots)))
	if err := os.WriteFile(copied, []byte(text), 0o600); err != nil {
		o.err = err
	}
	o.Roots = append(o.Roots, overlayEntry{"file", path, copied})
}

// addFile reports whether the path is new.
func (o *overlay) addFile(path string, file *diag.File) bool {
	if o.files[path] != nil {
		return false
	}
	o.files[path] = file
	o.add(path, file.Text)
	return true
}

func (o *overlay) addIncluded(file *diag.File) bool {
	path, err := filepath.Abs(file.Name)
	return err == nil && o.addFile(path, file)
}

func (o *overlay) write() error {
	text, _ := json.Marshal(o) // it is plain data
	if err := os.WriteFile(o.path(), text, 0o600); err != nil {
		return err
	}
	return o.err
}

// locate returns clang's first error, at the first place in the user's files that it or its notes name.
func (o *overlay) locate(complaint string) (d *diag.Diagnostic) {
	for _, m := range clangMessage().FindAllStringSubmatch(complaint, -1) {
		switch isNote := m[4] == "note"; {
		case d == nil && !isNote:
			d = diag.Errorf(diag.Pos{}, diag.Input, "%s", m[5])
		case d != nil && !isNote:
			return d
		}
		if file := o.files[filepath.Clean(m[1])]; file != nil && d != nil {
			d.Pos = file.At(number(m[2]), number(m[3]))
			return d
		}
	}
	return d
}
