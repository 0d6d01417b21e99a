package load

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/kernelize"
	"github.com/vkrun/vkrun/internal/lazy"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/source"
	"github.com/vkrun/vkrun/internal/tools"
)

// Bytecode and tosa are read through the installed mlir-opt. Positions then count in the text that it
// prints, and each op's loc(...) leads back to the file.

func isBytecode(data []byte) bool { return bytes.HasPrefix(data, []byte("ML\xefR")) }

// AsText returns the program as MLIR text.
func (p *Program) AsText(ctx context.Context) (*diag.File, error) {
	if !isBytecode(p.Binary) {
		return diag.NewFile(p.Name, p.Text), nil
	}
	text, err := p.opt(ctx, "MLIR bytecode", diag.NewFile(p.Name, string(p.Binary)), "")
	return diag.NewFile(p.Name+" (as text)", text), err
}

// Readable returns the text that the parser gets: the program's own, or what mlir-opt makes of bytecode and of tosa.
func (p *Program) Readable(ctx context.Context) (*diag.File, error) {
	file, err := p.AsText(ctx)
	if err != nil || !tools.HasTosa(file.Text) {
		return file, err
	}
	text, err := p.opt(ctx, "the tosa dialect", file, tools.TosaPipeline)
	if errors.Is(err, tools.ErrMissing) {
		err = diag.From(err, diag.Input).Hint("or lower the file elsewhere, with mlir-opt %s='builtin.module(%s)'", diag.ToolFlags("--pass-pipeline"), tools.TosaPipeline)
	}
	return diag.NewFile(p.Name+" (as linalg)", text), err
}

// parseMLIR parses the program, through mlir-opt if that is the only way.
func (p *Program) parseMLIR(ctx context.Context) (*mlir.Module, error) {
	if !isBytecode(p.Binary) {
		if module, err := mlir.ParseContext(ctx, p.Name, p.Text); err == nil || ctx.Err() != nil || !tools.HasTosa(p.Text) {
			if err == nil && p.asWritten != "" {
				restoreNames(module, p.asWritten)
			}
			return module, err
		}
	}
	file, err := p.Readable(ctx)
	if err != nil {
		return nil, err
	}
	module, err := mlir.ParseContext(ctx, file.Name, file.Text)
	if err == nil {
		restoreNames(module, cmp.Or(p.asWritten, p.Text))
	}
	return module, err
}

// opt returns what a pipeline makes of a file. purpose is what needs mlir-opt.
func (p *Program) opt(ctx context.Context, purpose string, file *diag.File, pipeline string) (string, error) {
	text, err := tools.Transform(ctx, purpose, p.Spec.MLIRBin, file, pipeline)
	return named(text, file), cmp.Or(err, p.checkSize(text))
}

// named puts a file's name in the locations of what mlir-opt has made of it.
func named(text string, file *diag.File) string {
	return strings.ReplaceAll(text, `"<stdin>":`, mlir.StringAttr(file.Name).String()+":")
}

func (p *Program) checkSize(made string) error {
	if len(made) > source.MaxBytes {
		return diag.Errorf(diag.Pos{}, diag.Input, "mlir-opt makes more than the limit of %d MiB of %s", source.MaxBytes>>20, p.Name)
	}
	return nil
}

// Lower returns the program that --lower makes of this one, whose Notes are the lowering's.
// After an error that is nil, or has the text that the failed step was given.
func (p *Program) Lower(ctx context.Context) (*Program, error) {
	if p.IsShader() {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s is %s, and %s needs MLIR", p.Name, p.Language, diag.Flag("--lower")).Hint("leave out %s", diag.Flag("--lower"))
	}
	file, err := p.AsText(ctx)
	if err != nil {
		return nil, err
	}
	lowering, err := kernelize.Run(ctx, file, &p.Spec)
	text := string(lowering.Text)
	if err != nil && (text == "" || text == file.Text) {
		return nil, err
	}
	lowered := &Program{Source: p.Source, Spec: p.Spec, Notes: lowering.Notes, Replayable: strings.Join(lowering.Replayable, ","), asWritten: p.Text}
	lowered.Name, lowered.Text, lowered.Binary, lowered.Spec.Lower = p.Name+" (lowered)", named(text, file), nil, ""
	return lowered, cmp.Or(err, p.checkSize(text))
}

var parameter = lazy.Regexp(`%([\w$.-]+)\s*:`)

// restoreNames gives the parameters of host functions the names that they have in a text, since flags use them and mlir-opt drops them.
func restoreNames(module *mlir.Module, text string) {
	const most = 100 // each takes a search of the text
	functions := hostFunctions(module.Op, nil)
	for _, fn := range functions[:min(len(functions), most)] {
		header := regexp.MustCompile(`(?m)^[^/\n]*func\.func\s+(?:\w+\s+)?@"?` + regexp.QuoteMeta(strings.ToValidUTF8(fn.SymName(), "")) + `"?\s*\(`).FindStringIndex(text)
		if header == nil {
			continue
		}
		for i, name := range parameter().FindAllStringSubmatch(text[header[1]:], len(fn.Params())) {
			fn.Params()[i].Name = name[1]
		}
	}
}
