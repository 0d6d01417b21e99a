// Package filecheck matches a program's output against the CHECK lines of a
// test file, as LLVM's FileCheck does with its default options.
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
)

// DefaultPrefix starts a directive unless other prefixes are asked for.
const DefaultPrefix = "CHECK"

// commentPrefixes hide the directives on the rest of their line.
var commentPrefixes = []string{"COM", "RUN"}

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
	kind    kind
	count   int
	line    int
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
	steps []step
}

// A SyntaxError is a directive that cannot be understood.
type SyntaxError struct {
	Line    int
	Message string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Message) }

var (
	validPrefix = lazyRegexp(`^[A-Za-z0-9_-]+$`)
	// suffixSyntax is what may follow a prefix: the kind, the modifiers, a colon.
	suffixSyntax = lazyRegexp(`^([-_][A-Z_-]+[0-9]*)?(\{ ?LITERAL ?(?:, ?LITERAL ?)*\})?:`)
	notCombined  = lazyRegexp(`^-(NOT-(DAG|NEXT|SAME|EMPTY)|(DAG|NEXT|SAME|EMPTY)-NOT)$`)
)

// ValidatePrefixes reports a prefix that cannot start a directive.
func ValidatePrefixes(prefixes []string) error {
	for _, prefix := range prefixes {
		if !validPrefix().MatchString(prefix) {
			return fmt.Errorf("check prefix %q may hold only letters, digits, - and _", prefix)
		}
		if slices.Contains(commentPrefixes, prefix) {
			return fmt.Errorf("check prefix %q starts a comment", prefix)
		}
	}
	return nil
}

// Parse reads the directives that start with one of the prefixes, or with
// DefaultPrefix when there are none. A bad directive is a *SyntaxError.
func Parse(source string, prefixes ...string) (*Script, error) {
	if err := ValidatePrefixes(prefixes); err != nil {
		return nil, err
	}
	if len(prefixes) == 0 {
		prefixes = []string{DefaultPrefix}
	}
	finder := regexp.MustCompile(strings.Join(slices.Concat(prefixes, commentPrefixes), "|"))
	finder.Longest()

	script := &Script{}
	var before []*directive
	for i, line := range strings.Split(canonical(source), "\n") {
		for _, part := range strings.Split(line, "\r") {
			d, err := parseLine(finder, part, i+1)
			switch {
			case err != nil:
				return nil, &SyntaxError{Line: i + 1, Message: narrow(err.Error())}
			case d == nil:
			case d.kind == dag || d.kind == not:
				before = append(before, d)
			case len(script.steps) == 0 && (d.kind == next || d.kind == same || d.kind == empty):
				return nil, &SyntaxError{Line: i + 1, Message: d.name() + " needs an earlier match to follow"}
			default:
				script.steps = append(script.steps, step{before, d})
				before = nil
			}
		}
	}
	if len(before) > 0 {
		script.steps = append(script.steps, step{before: before})
	}
	return script, nil
}

// Empty reports whether the file has no directive.
func (s *Script) Empty() bool { return len(s.steps) == 0 }

// name returns the directive without its pattern, such as CHECK-NEXT.
func (d *directive) name() string {
	name, _, _ := strings.Cut(d.text, ":")
	return name
}

// parseLine returns the first directive of a line, or nil.
func parseLine(finder *regexp.Regexp, line string, number int) (*directive, error) {
	for _, at := range finder.FindAllStringIndex(line, -1) {
		if at[0] > 0 && isWordByte(line[at[0]-1]) {
			continue
		}
		prefix, rest := line[at[0]:at[1]], line[at[1]:]
		if slices.Contains(commentPrefixes, prefix) {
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
		d := &directive{count: 1, line: number, text: strings.TrimRight(line[at[0]:], " ")}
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
		return d, d.parsePattern(strings.Trim(rest[len(m[0]):], " "), m[2] != "")
	}
	return nil, nil
}

func (d *directive) parsePattern(text string, literal bool) (err error) {
	switch {
	case d.kind == empty && text != "":
		return fmt.Errorf("%s takes no pattern", d.name())
	case d.kind == empty:
		d.pattern = &pattern{pieces: []piece{{regex: `\n$`}}}
	case text == "":
		return fmt.Errorf("%s has no pattern", d.name())
	case literal:
		d.pattern = &pattern{pieces: []piece{{text: text}}}
	default:
		if d.pattern, err = parsePattern(text, d.line); err != nil {
			return err
		}
	}
	if d.kind == label && d.pattern.hasVariables {
		return fmt.Errorf("%s cannot define or use a variable", d.name())
	}
	return nil
}

func isWordByte(c byte) bool {
	return c == '-' || c == '_' || isDigit(c) || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// canonical turns each run of spaces and tabs into one space and CRLF into LF.
// It also makes a rune of every byte, because FileCheck matches bytes and
// package regexp matches runes.
func canonical(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	blank := func(i int) bool { return i < len(s) && (s[i] == ' ' || s[i] == '\t') }
	for i := range len(s) {
		switch {
		case strings.HasPrefix(s[i:], "\r\n"), blank(i) && blank(i+1):
		case blank(i):
			out.WriteByte(' ')
		default:
			out.WriteRune(rune(s[i]))
		}
	}
	return out.String()
}

// narrow turns the runes of canonical text back into bytes, for a message.
func narrow(s string) string {
	out := make([]byte, 0, len(s))
	for _, r := range s {
		out = append(out, byte(r))
	}
	return string(out)
}
