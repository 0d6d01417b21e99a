package load

import (
	"context"
	"errors"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlir/outline"
	"github.com/vkrun/vkrun/internal/source"
	"github.com/vkrun/vkrun/internal/spec"
)

// Program is a source with its ${…} filled in, and all its flags.
type Program struct {
	Source
	Spec spec.Spec
	// Notes are warnings about the flags.
	Notes []*diag.Diagnostic
	// Unused has the names of the caller's -D flags that nothing substitutes.
	Unused []string
	// Replayable, for a program that --lower has made, is the start of its pipeline that mlir-opt can repeat by itself.
	Replayable string

	// included has the files that a shader includes, by path.
	included map[string]*diag.File
	// asWritten is the text that --lower has made this one from.
	asWritten string
}

// Resolve joins a source's "// vkrun:" lines with the caller's flags, which come later
// and so win. With small, --small values apply. The error is a diagnostic.
func Resolve(src Source, given spec.Spec, small bool) (*Program, error) {
	own, err := src.Spec()
	if err != nil {
		return nil, err
	}
	return Expand(src, own.With(given), small)
}

// Spec returns what the source's "// vkrun:" lines say.
func (s Source) Spec() (spec.Spec, error) {
	directives, err := s.directives()
	if err != nil {
		return spec.Spec{}, positioned(s, err)
	}
	lines, positions := make([]spec.Line, len(directives)), newLocator(s)
	for i, d := range directives {
		lines[i] = spec.Line{Pos: positions.at(d.Line, d.Column), Words: d.Words}
	}
	return spec.ParseLines(s.Dir, lines...)
}

// Expand is Resolve for flags that are complete: it takes "// vkrun:" lines for comments.
func Expand(src Source, all spec.Spec, small bool) (*Program, error) {
	expanded, defines, err := all.Expand(small)
	if err != nil {
		return nil, err
	}
	p := &Program{Source: src, Spec: expanded}
	if p.Text, err = defines.Expand(src.Text); err != nil {
		return nil, positioned(src, err)
	}
	for _, d := range expanded.Defines {
		if !d.InFile() && !defines.Used(d.Arg) {
			p.Unused = append(p.Unused, d.Arg)
			p.Notes = append(p.Notes, diag.Errorf(diag.Pos{}, diag.Warning, "%s has no effect: %s has no ${%s}", d.Flag("-D", d.String()), src.Name, d.Arg))
		}
	}
	return p, p.Spec.Validate()
}

// ParseAsWritten parses the program.
func (p *Program) ParseAsWritten(ctx context.Context) (*mlir.Module, error) {
	if p.IsShader() {
		d := diag.Errorf(diag.Pos{}, diag.Input, "%s is %s, and this needs MLIR's gpu dialect", p.Name, p.Language)
		return nil, d.Hint("a shader is taken by vkrun FILE, and by test, bench, tune, profile and view")
	}
	if len(p.Spec.Constants) > 0 {
		return nil, diag.Errorf(p.Spec.Constants[0].Pos(), diag.Input, "%s sets a shader's specialization constant, and %s is MLIR", diag.Flag("--spec"), p.Name).Hint("use ${NAME} and %s",
			diag.Flag("-D"))
	}
	return p.parseMLIR(ctx)
}

// Parse parses the program, and turns each gpu.launch into a kernel of its own.
func (p *Program) Parse(ctx context.Context) (*mlir.Module, error) {
	module, err := p.ParseAsWritten(ctx)
	if err != nil {
		return nil, err
	}
	for op := range module.Op.Walk() {
		if op.Code == mlir.GPULaunch { // outlining copies the module
			const bytesPerOp = 512
			if err := memlimit.Reserve("outlining the kernels", int64(module.NumOps)*bytesPerOp); err != nil {
				return nil, err
			}
			break
		}
	}
	return outline.Launches(module), nil
}

// locator finds positions by line and column, in rising order of line.
type locator struct {
	file         *diag.File
	line, offset int
}

func newLocator(src Source) *locator {
	return &locator{file: diag.NewFile(src.Name, src.Text), line: 1}
}

func (l *locator) at(line, column int) diag.Pos {
	for ; l.line < line; l.line++ {
		l.offset += strings.IndexByte(l.file.Text[l.offset:], '\n') + 1
	}
	return l.file.Pos(l.offset + column - 1)
}

// positioned turns an error of package source into a diagnostic.
func positioned(src Source, err error) error {
	e, ok := errors.AsType[*source.Error](err)
	if !ok {
		return err
	}
	d := diag.Errorf(newLocator(src).at(e.Line, e.Column), diag.Input, "%s", e.Reason)
	if e.Hint.String() != "" {
		return d.Hint("%s", e.Hint)
	}
	return d
}
