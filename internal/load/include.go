package load

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
	"github.com/vkrun/vkrun/internal/safefile"
	"github.com/vkrun/vkrun/internal/source"
)

// Include returns the file that a shader's #include names, in the folder of the including
// file or else in that of the source. It must lie where the source's @file paths may lead.
func (p *Program) Include(from *diag.File, name string) (*diag.File, error) {
	dirs := []string{p.Dir}
	if p.included[from.Name] == from {
		dirs = []string{filepath.Dir(from.Name), p.Dir}
	}
	for i, dir := range dirs {
		path := filepath.Clean(name)
		if !filepath.IsAbs(name) {
			path = filepath.Join(dir, name)
		}
		// This comes first, so that the message does not tell which files exist outside.
		if !safefile.Within(path, p.folders()) {
			return nil, diag.Errorf(diag.Pos{}, diag.Input, "#include: %s leads outside this file's folder and the working folder", source.Quote(path)).
				Hint("run vkrun from a folder that holds both files")
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return p.readIncluded(path)
		} else if err == nil && i == len(dirs)-1 {
			return nil, diag.Errorf(diag.Pos{}, diag.Input, "#include: %s is not a regular file", source.Quote(path))
		}
	}
	return nil, diag.Errorf(diag.Pos{}, diag.Input, "#include: there is no file %s", source.Quote(name))
}

func (p *Program) readIncluded(path string) (*diag.File, error) {
	if p.included[path] != nil {
		return p.included[path], nil
	}
	data, err := source.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := source.Decode(path, data)
	if err != nil {
		return nil, err
	}
	if p.included == nil {
		p.included = map[string]*diag.File{}
	}
	p.included[path] = diag.NewFile(path, text)
	return p.included[path], nil
}

// Included returns the file of a name that Include has returned, or nil.
func (p *Program) Included(name string) *diag.File { return p.included[name] }

// mentionedFile matches a name that a directive may include, itself or through a macro.
var mentionedFile = lazy.Regexp(`(?m)^[ \t]*#.*?["<]([^"<>\n]+)[">]`)

// MayInclude returns the files that a shader may include, as far as that can be told without compiling it.
func (p *Program) MayInclude() []*diag.File {
	if !slices.Contains([]Language{GLSL, OpenCLC, HIP}, p.Language) {
		return nil
	}
	seen := map[*diag.File]bool{}
	for files := []*diag.File{diag.NewFile(p.Name, p.Text)}; len(files) > 0; files = files[1:] {
		for _, m := range mentionedFile().FindAllStringSubmatch(files[0].Text, -1) {
			if file, err := p.Include(files[0], m[1]); err == nil && !seen[file] {
				files, seen[file] = append(files, file), true
			}
		}
	}
	return slices.SortedFunc(maps.Values(p.included), func(a, b *diag.File) int { return strings.Compare(a.Name, b.Name) })
}
