package spec

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/source"
)

// Parser collects flags into a Spec, later ones over earlier ones.
type Parser struct {
	spec Spec
	at   Origin
	// err is about the first bad value. It is kept from pflag, which would reword it.
	err error
}

// AddFlags defines the flags of some groups in a set. It leaves out those whose
// names the set has already, so a command can give one a meaning of its own.
func AddFlags(set *pflag.FlagSet, groups Group) *Parser {
	p := &Parser{}
	p.Add(set, groups)
	return p
}

// Add adds the flags of more groups.
func (p *Parser) Add(set *pflag.FlagSet, groups Group) {
	set.SortFlags = false
	for i := range table {
		f := &table[i]
		if f.group&groups == 0 || set.Lookup(f.name) != nil {
			continue
		}
		added := set.VarPF(flagValue{p, f}, f.name, f.short, f.usage)
		added.Hidden = f.usage == ""
		if f.value == "" {
			added.NoOptDefVal = "true"
		}
	}
}

// Spec returns what the flags say. The error is a diagnostic.
func (p *Parser) Spec() (Spec, error) { return p.spec, p.err }

// Line is the words of one "// vkrun:" line.
type Line struct {
	Pos   diag.Pos
	Words []string
}

// Parse reads a command line that holds nothing but flags.
func Parse(words ...string) (Spec, error) { return ParseLines("", Line{Words: words}) }

// ParseGroups is Parse for a command that takes only some flags.
func ParseGroups(groups Group, words ...string) (Spec, error) {
	return parseLines(groups, "", Line{Words: words})
}

// ParseLines reads the "// vkrun:" lines of a file in a folder. They can neither write files nor run programs.
func ParseLines(dir string, lines ...Line) (Spec, error) {
	return parseLines(AllFlags|PassFlag|DebugFlag, dir, lines...)
}

func parseLines(groups Group, dir string, lines ...Line) (Spec, error) {
	if len(lines) == 0 {
		return Spec{}, nil
	}
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	p := AddFlags(set, groups)
	for _, line := range lines {
		p.at = Origin{dir, line.Pos}
		if err := set.Parse(line.Words); err != nil {
			d := flagError(set, err, line.Pos.IsValid())
			d.Pos = line.Pos
			return Spec{}, d
		}
		if len(line.Words) > 0 && set.NArg() > 0 {
			return Spec{}, diag.Errorf(line.Pos, diag.Input, "%q is not a flag or a flag's value", set.Arg(0))
		}
	}
	return p.Spec()
}

// flagValue is a flag as pflag sees it.
type flagValue struct {
	parser *Parser
	flag   *flag
}

func (v flagValue) String() string { return "" }
func (v flagValue) Type() string   { return cmp.Or(v.flag.value, "bool") }

// LastWins reports whether a flag that is given again forgets its earlier value.
func LastWins(f *pflag.Flag) bool {
	if v, ok := f.Value.(flagValue); ok {
		return v.flag.field != nil && v.flag.field.lastWins()
	}
	_, isList := f.Value.(pflag.SliceValue)
	return !isList
}

func (v flagValue) Set(text string) error {
	if p := v.parser; p.err == nil {
		p.err = p.spec.set(v.flag, text, p.at)
	}
	return nil
}

// set applies one flag to a Spec that shares no memory with another.
func (s *Spec) set(f *flag, text string, at Origin) error {
	if f.commandLineOnly && at.InFile() {
		return diag.Errorf(at.pos, diag.Input, "%s is not allowed in a file, which can neither write files nor run programs", diag.Setting{Flag: "--" + f.name, InSource: true}).
			Hint("give it on %s", diag.CommandLine)
	}
	if f.alias != "" {
		f = lookup(f.alias)
	}
	if f.field == nil {
		return nil
	}
	s.makeWayFor(f)
	if f.literal || !strings.Contains(text, "${") {
		return f.fail(text, at, f.field.parse(s, text, at))
	}
	template := Assignment{Value: text, Template: true, Origin: at}
	if inOrder, ok := f.field.(list[Assignment]); ok {
		*inOrder.at(s) = append(*inOrder.at(s), template)
	} else {
		s.addTemplates(f, template)
	}
	return nil
}

// fail returns err, unless it is nil, as a diagnostic about a flag with a value.
func (f *flag) fail(text string, at Origin, err error) error {
	if err == nil {
		return nil
	}
	d := diag.Errorf(at.pos, diag.Input, "%s: %w", at.Flag(f.spelling(), text), err)
	if undefined, ok := errors.AsType[*source.UndefinedError](err); ok {
		return d.Hint("add %s", diag.Flag("-D", undefined.Name+"=VALUE"))
	}
	return d
}

// FlagError turns an error of pflag into a diagnostic, with a suggestion for a
// misspelt name.
func FlagError(set *pflag.FlagSet, err error) *diag.Diagnostic { return flagError(set, err, false) }

func flagError(set *pflag.FlagSet, err error, inFile bool) *diag.Diagnostic {
	d := diag.From(err, diag.Input)
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		set.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		word := unknown.GetSpecifiedName()
		if short := unknown.GetSpecifiedShortnames(); short != "" {
			word, _, _ = strings.Cut(short, "=")
		}
		if near := diag.Closest(word, names); near != "" {
			return d.Hint("did you mean %s?", diag.Setting{Flag: "--" + near, InSource: inFile})
		}
	}
	return d
}
