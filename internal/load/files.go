package load

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/safefile"
	"github.com/vkrun/vkrun/internal/source"
	"github.com/vkrun/vkrun/internal/spec"
)

// fileFlag is a flag that names a file to read.
type fileFlag struct {
	*spec.Assignment
	name string
	path string
	// replaced says that a later flag takes its place.
	replaced bool
}

func (p *Program) fileFlags() (flags []fileFlag) {
	s := &p.Spec
	add := func(name string, a *spec.Assignment, replaced bool) {
		if _, path, isFile := a.CutFile(); isFile {
			flags = append(flags, fileFlag{a, name, path, replaced})
		}
	}
	last := map[string]int{}
	for i, a := range s.Args {
		last[a.Arg] = i
	}
	for i, a := range s.Args {
		add("arg", &s.Args[i], last[a.Arg] != i)
	}
	for i := range s.Expects {
		add("expect", &s.Expects[i], false)
	}
	if s.SPIRV.Value != "" {
		flags = append(flags, fileFlag{Assignment: &s.SPIRV, name: "spirv", path: s.SPIRV.Value})
		binaries, _ := os.ReadDir(s.SPIRV.Resolve(s.SPIRV.Value)) // a file has none
		for _, file := range binaries {
			if filepath.Ext(file.Name()) == ".spv" {
				flags = append(flags, fileFlag{Assignment: &s.SPIRV, name: "spirv", path: s.SPIRV.Value + string(filepath.Separator) + file.Name()})
			}
		}
	}
	return flags
}

// InputFiles lists the files that a run of the program reads: its source, what that
// includes, and those that --arg, --expect and --spirv name.
func (p *Program) InputFiles() []string {
	var files []string
	if p.Path != "" {
		files = append(files, p.Path)
	}
	for _, f := range p.fileFlags() {
		files = append(files, f.Resolve(f.path))
	}
	for _, file := range p.MayInclude() {
		files = append(files, file.Name)
	}
	return files
}

// InputFiles lists the files that a run may read, at either of the sizes that the device can choose.
func InputFiles(src Source, given spec.Spec) (files []string) {
	if src.Path != "" {
		files = append(files, src.Path)
	}
	for _, small := range []bool{false, true} {
		if program, err := Resolve(src, given, small); err == nil { // else the run reports it, and reads nothing
			files = append(files, program.InputFiles()...)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// CheckPaths refuses a path in a "// vkrun:" line that leads out of the folders that
// the user has named. A source may be a stranger's, and a report shows what a run has read.
func (p *Program) CheckPaths() error {
	for _, f := range p.fileFlags() {
		if path := f.Resolve(f.path); f.InFile() && !f.replaced && !safefile.Within(path, p.folders()) {
			return diag.Errorf(f.Pos(), diag.Input, "%s: %s leads outside this file's folder and the working folder", diag.Setting{Flag: "--" + f.name, InSource: true}, source.Quote(path)).
				Hint("run vkrun from a folder that holds both files%s", diag.Optional(", or move the flag to %s", diag.CommandLine))
		}
	}
	return nil
}

// folders returns those that the paths in a source may lead into.
func (p *Program) folders() []string { return slices.Concat([]string{p.Dir, "."}, p.Roots) }
