// Package filecheck matches a program's output against the CHECK lines of a
// test file, as LLVM's FileCheck does.
//
// It knows the suffixes -NEXT, -SAME, -NOT, -DAG, -LABEL, -EMPTY and -COUNT-n,
// the modifier {LITERAL}, {{regex}}, [[VAR:regex]], [[VAR]] and [[@LINE+n]].
// Numeric blocks, [[#...]], are refused.
package filecheck

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/vkrun/vkrun/internal/lazy"
)

type kind uint8

const (
	plain kind = iota
	next
	same
	not
	dag
	label
	empty
)

var kindOfSuffix = map[string]kind{
	"": plain, "-NEXT": next, "-SAME": same, "-NOT": not, "-DAG": dag, "-LABEL": label, "-EMPTY": empty,
}

// A directive is one CHECK line.
type directive struct {
	prefix  string
	kind    kind
	count   int
	line    int    // 0 for --implicit-check-not
	text    string // as written, from the prefix to the end of the line
	pattern *pattern
}

// A step is a directive that is matched in order, with the -DAG and -NOT
// directives that stand before it. The last step may have only those.
type step struct {
	before []*directive
	*directive
}

// A Script is the directives of one file. It is safe for concurrent use.
type Script struct {
	options Options
	steps   []step
}

// A SyntaxError is a directive that cannot be understood.
type SyntaxError struct {
	Line    int
	Message string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Message) }

var (
	// suffixSyntax is what may follow a prefix: the kind, the modifiers, a colon.
	suffixSyntax = lazy.Regexp(`^([-_][A-Z_-]+[0-9]*)?(\{\s*LITERAL\s*(?:,\s*LITERAL\s*)*\})?:`)
	notCombined  = lazy.Regexp(`^-(NOT-(DAG|NEXT|SAME|EMPTY)|(DAG|NEXT|SAME|EMPTY)-NOT)$`)
)

// An UnusedError lists the prefixes that start no directive.
type UnusedError struct{ Prefixes []string }

func (e *UnusedError) Error() string {
	return "the file has no line with the check prefix " + strings.Join(e.Prefixes, " or ")
}

// Parse reads the directives of a file. A bad one is a *SyntaxError, and a prefix
// that has to be used and is not, an *UnusedError.
func Parse(source string, o Options) (*Script, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	implicit, err := o.implicitDirectives()
	if err != nil {
		return nil, err
	}
	finder := regexp.MustCompile(strings.Join(slices.Concat(o.CheckPrefixes(), o.commentPrefixes()), "|"))
	finder.Longest()

	script, before, unused := &Script{options: o}, implicit, slices.Clone(o.CheckPrefixes())
	for i, line := range strings.Split(o.canonical(source), "\n") {
		for _, part := range strings.Split(line, "\r") {
			d, err := o.parseLine(finder, part, i+1)
			switch {
			case err != nil:
				return nil, &SyntaxError{Line: i + 1, Message: narrow(err.Error())}
			case d == nil:
				continue
			case d.kind == dag || d.kind == not:
				before = append(before, d)
			case len(script.steps) == 0 && (d.kind == next || d.kind == same || d.kind == empty):
				return nil, &SyntaxError{Line: i + 1, Message: d.name() + " needs an earlier match to follow"}
			default:
				script.steps = append(script.steps, step{before, d})
				before = implicit
			}
			unused = slices.DeleteFunc(unused, func(prefix string) bool { return prefix == d.prefix })
		}
	}
	if len(before) > 0 {
		script.steps = append(script.steps, step{before: before})
	}
	onlyImplicit := len(implicit) > 0 && len(o.Prefixes) == 0
	if !onlyImplicit && len(unused) > 0 && (!o.AllowUnusedPrefixes || len(unused) == len(o.CheckPrefixes())) {
		return nil, &UnusedError{unused}
	}
	return script, nil
}

// implicitDirectives returns the -NOT directives that stand before every step.
func (o Options) implicitDirectives() ([]*directive, error) {
	var list []*directive
	for _, text := range o.ImplicitNot {
		// FileCheck leaves the blanks in these patterns as they are.
		d := &directive{kind: not, count: 1, text: "--implicit-check-not: " + widen(text)}
		if err := o.parsePattern(d, widen(text), false); err != nil {
			return nil, fmt.Errorf("--implicit-check-not=%s: %s", text, narrow(err.Error()))
		}
		list = append(list, d)
	}
	return slices.Clip(list), nil
}

// name returns the directive without its pattern, such as CHECK-NEXT.
func (d *directive) name() string {
	name, _, _ := strings.Cut(d.text, ":")
	return name
}

// parseLine returns the first directive of a line, or nil.
func (o Options) parseLine(finder *regexp.Regexp, line string, number int) (*directive, error) {
	for _, at := range finder.FindAllStringIndex(line, -1) {
		if at[0] > 0 && isWordByte(line[at[0]-1]) {
			continue
		}
		prefix, rest := line[at[0]:at[1]], line[at[1]:]
		if slices.Contains(o.commentPrefixes(), prefix) {
			if strings.HasPrefix(rest, ":") {
				return nil, nil
			}
			continue
		}
		m := suffixSyntax().FindStringSubmatch(rest)
		suffix := ""
		if m != nil {
			suffix = strings.ReplaceAll(m[1], "_", "-")
		}
		d := &directive{prefix: prefix, count: 1, line: number, text: strings.TrimRight(line[at[0]:], " ")}
		var known bool
		switch d.kind, known = kindOfSuffix[suffix]; {
		case strings.HasPrefix(rest, "-COUNT-"):
			count, err := strconv.ParseInt(strings.TrimPrefix(suffix, "-COUNT-"), 10, 32)
			if err != nil || count < 1 {
				return nil, fmt.Errorf("%s-COUNT-n needs a positive count and a colon", prefix)
			}
			d.count = int(count)
		case notCombined().MatchString(suffix):
			return nil, fmt.Errorf("-NOT cannot be combined with another suffix in %s", d.name())
		case m == nil || !known:
			continue
		case suffix != m[1]:
			return nil, fmt.Errorf("%s is misspelt; write %s%s", d.name(), prefix, suffix)
		}
		text := rest[len(m[0]):]
		if !o.keepsMargins() {
			text = strings.TrimLeft(text, " \t")
		}
		return d, o.parsePattern(d, text, m[2] != "")
	}
	return nil, nil
}

// keepsMargins reports whether the blanks around a pattern are a part of it.
func (o Options) keepsMargins() bool { return o.StrictWhitespace && o.MatchFullLines }

func (o Options) parsePattern(d *directive, text string, literal bool) (err error) {
	if !o.keepsMargins() {
		text = strings.TrimRight(text, " \t")
	}
	switch {
	case d.kind == empty && text != "":
		return fmt.Errorf("%s takes no pattern", d.name())
	case d.kind == empty:
		d.pattern = &pattern{pieces: []piece{{regex: `\n$`}}}
	case text == "":
		return fmt.Errorf("%s has no pattern", d.name())
	case literal: // FileCheck does not hold these to --match-full-lines
		d.pattern = &pattern{pieces: []piece{{text: text}}}
	default:
		if d.pattern, err = parsePattern(text, d.line); err != nil {
			return err
		}
		if o.MatchFullLines && d.kind != not {
			margin := " *"
			if o.StrictWhitespace {
				margin = ""
			}
			d.pattern.pieces = slices.Concat([]piece{{regex: "^" + margin}}, d.pattern.pieces, []piece{{regex: margin + "$", endsLine: true}})
		}
	}
	d.pattern.ignoreCase = o.IgnoreCase
	if d.kind == label && d.pattern.hasVariables {
		return fmt.Errorf("%s cannot define or use a variable", d.name())
	}
	return nil
}

func isWordByte(c byte) bool {
	return c == '-' || c == '_' || isDigit(c) || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// canonical widens a text, and turns CRLF into LF. Unless whitespace is strict, it
// turns each run of spaces and tabs into one space.
func (o Options) canonical(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	blank := func(i int) bool { return !o.StrictWhitespace && i < len(s) && (s[i] == ' ' || s[i] == '\t') }
	for i := range len(s) {
		switch {
		case strings.HasPrefix(s[i:], "\r\n"), blank(i) && blank(i+1):
		case blank(i):
			out.WriteByte(' ')
		default:
			out.WriteRune(runeOf(s[i]))
		}
	}
	return out.String()
}

// widen makes a rune of every byte, because FileCheck matches bytes and package
// regexp matches runes.
func widen(s string) string {
	var out strings.Builder
	for i := range len(s) {
		out.WriteRune(runeOf(s[i]))
	}
	return out.String()
}

// runeOf puts the bytes past ASCII in the private use area, where nothing has a case.
func runeOf(c byte) rune {
	if c < utf8.RuneSelf {
		return rune(c)
	}
	return 0xE000 + rune(c)
}

// narrow turns the runes of widened text back into bytes, for a message.
func narrow(s string) string {
	out := make([]byte, 0, len(s))
	for _, r := range s {
		out = append(out, byte(r))
	}
	return string(out)
}
