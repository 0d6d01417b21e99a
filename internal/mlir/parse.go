package mlir

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
)

// Parse reads and verifies a file. The error is a *diag.Diagnostic.
func Parse(name, text string) (*Module, error) { return ParseContext(context.Background(), name, text) }

// ParseContext is Parse that stops when ctx ends, with an error that wraps the context's.
func ParseContext(ctx context.Context, name, text string) (*Module, error) {
	m, err := parse(ctx, diag.NewFile(name, text))
	if err == nil {
		err = verify(ctx, m)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// ParseType reads a type.
func ParseType(text string) (t *Type, err error) {
	defer catchStop(&err)
	defer catch(&err)
	p := newParser(context.Background(), diag.NewFile("type", text))
	parsed := p.typ()
	if !p.atEnd() {
		p.unexpected("the end of the type")
	}
	return parsed, nil
}

// ParseAttr reads an attribute.
func ParseAttr(text string) (a Attr, err error) {
	defer catchStop(&err)
	defer catch(&err)
	p := newParser(context.Background(), diag.NewFile("attribute", text))
	parsed := p.attr()
	if !p.atEnd() {
		p.unexpected("the end of the attribute")
	}
	p.resolveResources()
	return parsed, nil
}

type parser struct {
	scanner
	resources
	aliases map[string]alias // by name, with its sigil
	// expanded is the length of the text that aliases have expanded to so far.
	expanded  int
	seenTypes map[string]*Type
	names     *nameScope
	labels    map[string]*Block // of the region being read
	block     *Block            // being read
	parent    Code              // of the op whose region that is
	spare     []*opState
	locations *locations
	// transforms has the text of the transform ops that were skipped.
	transforms []string
}

type alias struct {
	value  Attr
	length int
}

func newParser(ctx context.Context, file *diag.File) *parser {
	p := &parser{
		scanner: scanner{file: file, text: file.Text, ctx: ctx, nextPoll: pollBytes},
		aliases: map[string]alias{}, seenTypes: map[string]*Type{}, names: newNameScope(), locations: newLocations(file),
	}
	p.moveTo(0)
	return p
}

func parse(ctx context.Context, file *diag.File) (m *Module, err error) {
	defer catchStop(&err)
	defer catch(&err)
	p := newParser(ctx, file)
	top := &Block{Pos: file.Pos(0)}
	p.block = top
	for !p.atEnd() {
		switch {
		case p.at("#") || p.at("!"):
			p.defineAlias()
		case p.at("{-#"):
			p.fileMetadata()
		case p.skipTransform():
		default:
			p.op()
		}
	}
	p.names.checkResolved()
	p.resolveResources()
	file.Origins = p.locations.origins
	if len(top.Ops) > 1 {
		top.Ops = slices.DeleteFunc(top.Ops, heldOnlyTransforms)
	}
	m = &Module{File: file, Transforms: p.transforms, Op: &Op{Code: BuiltinModule, Pos: top.Pos, Regions: []*Region{{Blocks: []*Block{top}}}}}
	if len(top.Ops) == 1 && top.Ops[0].Code == BuiltinModule {
		m.Op = top.Ops[0]
	}
	m.Finish()
	return m, nil
}

func (p *parser) defineAlias() {
	p.startItem()
	pos, sigil := p.pos(), p.peek()
	name := string(sigil) + p.sigilName(sigil, "an alias")
	if _, defined := p.aliases[name]; defined {
		panic(inputError(pos, "%s is defined twice", name))
	}
	if strings.Contains(name, ".") {
		panic(inputError(pos, "the name of an alias cannot hold a dot"))
	}
	p.expect("=")
	if p.at("loc") {
		p.locations.ofAlias[name] = p.off
	}
	start := p.off + p.expanded
	var value Attr
	if sigil == '#' {
		value = p.item()
	} else if !p.skipTransformType() {
		value = p.typ()
	}
	p.aliases[name] = alias{value, p.off + p.expanded - start}
}

func (p *parser) useAlias(pos diag.Pos, sigil, name string) Attr {
	a, defined := p.aliases[sigil+name]
	if !defined {
		panic(suggest(inputError(pos, "%s%s is not defined", sigil, name), "", sigil+name, slices.Sorted(maps.Keys(p.aliases))))
	}
	if a.value == nil {
		panic(inputError(pos, "%s%s is a type for transform scripts, and is not supported outside them", sigil, name))
	}
	if p.expanded += a.length; p.expanded > maxAliasText {
		panic(inputError(pos, "aliases expand to more than the limit of %d MiB of text", maxAliasText>>20))
	}
	p.nextPoll -= a.length // the alias may stand for many results or arguments
	return a.value
}
