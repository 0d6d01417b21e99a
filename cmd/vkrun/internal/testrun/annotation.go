package testrun

import (
	"fmt"
	"go/build/constraint"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/vkrun/vkrun/internal/diag"
)

// annotations are what a test's comments say about it, CHECK lines aside.
type annotations struct {
	requires, unsupported, xfail []condition
	expected                     []expectation
	// prefixes are those that the RUN lines give to FileCheck.
	prefixes []string
	// timed says that a RUN line names upstream's Vulkan runtime, which prints timings.
	timed bool
	// split says that a RUN line has -split-input-file.
	split bool
}

// A condition is a Boolean expression over features, as lit has them.
type condition struct {
	text string
	expr constraint.Expr // nil for *
}

func (c condition) holds(has func(feature string) bool) bool {
	return c.expr == nil || c.expr.Eval(has)
}

// firstWhere returns the text of the first condition that comes out as want.
func firstWhere(conditions []condition, has func(string) bool, want bool) (string, bool) {
	for _, c := range conditions {
		if c.holds(has) == want {
			return c.text, true
		}
	}
	return "", false
}

// An expectation is an expected-error comment.
type expectation struct {
	at      int // the comment's line
	line    int // the error's; 0 for any
	text    string
	pattern *regexp.Regexp
}

func (e expectation) matches(d *diag.Diagnostic) bool {
	return (e.line == 0 || e.line == d.Pos.Line()) && e.pattern.MatchString(d.Message)
}

var (
	keywordLine  = lazyRegexp(`^\s*//\s*(REQUIRES|UNSUPPORTED|XFAIL|RUN):(.*)`)
	prefixFlag   = lazyRegexp(`\s--?check-prefix(?:es)?[= ]["']?([\w,-]+)`)
	vulkanRunner = lazyRegexp(`vulkan[-_](runtime|runner)`)
	expectedMark = lazyRegexp(`//\s*expected-error\b`)
	expectedRest = lazyRegexp(`^(-re)?\s*(?:@([-+][0-9]{1,9}|above|below|unknown))?\s*\{\{(.*)\}\}\s*$`)
)

func readAnnotations(file *diag.File) (*annotations, error) {
	a := &annotations{}
	lines := strings.Split(file.Text, "\n")
	var checkers []string // the RUN lines, from each mention of FileCheck on
	offset := 0
	for i, line := range lines {
		var err error
		if m := keywordLine().FindStringSubmatch(line); m != nil {
			switch m[1] {
			case "REQUIRES":
				a.requires, err = appendConditions(a.requires, m[2])
			case "UNSUPPORTED":
				a.unsupported, err = appendConditions(a.unsupported, m[2])
			case "XFAIL":
				a.xfail, err = appendConditions(a.xfail, m[2])
			case "RUN":
				a.timed = a.timed || vulkanRunner().MatchString(m[2])
				a.split = a.split || strings.Contains(m[2], "-split-input-file")
				if strings.Contains(m[2], "FileCheck") {
					checkers = append(checkers, "")
				}
				if len(checkers) > 0 {
					checkers[len(checkers)-1] += m[2]
				}
			}
		} else if at := expectedMark().FindStringIndex(line); at != nil {
			var e expectation
			e, err = readExpectation(lines, i, line[at[1]:])
			a.expected = append(a.expected, e)
		}
		if err != nil {
			return nil, diag.Errorf(file.Pos(offset+strings.Index(line, "//")), diag.Input, "%w", err)
		}
		offset += len(line) + 1
	}
	// Several FileCheck commands check several runs, and it is not known which is ours.
	if len(checkers) == 1 {
		for _, m := range prefixFlag().FindAllStringSubmatch(checkers[0], -1) {
			a.prefixes = append(a.prefixes, strings.Split(m[1], ",")...)
		}
	}
	return a, nil
}

// underscored spells a feature as a condition holds it.
func underscored(name string) string { return strings.ReplaceAll(name, "-", "_") }

func appendConditions(conditions []condition, list string) ([]condition, error) {
	for text := range strings.SplitSeq(list, ",") {
		c := condition{text: strings.TrimSpace(text)}
		if c.text != "*" {
			var err error
			// Go's build constraints have the same syntax.
			if c.expr, err = constraint.Parse("//go:build " + underscored(c.text)); err != nil {
				return nil, fmt.Errorf("cannot read the condition %q; write *, or features joined by !, && and ||", c.text)
			}
		}
		conditions = append(conditions, c)
	}
	return conditions, nil
}

// onlyExpects reports whether a line is an expected-error comment and nothing else.
func onlyExpects(line string) bool {
	return strings.HasPrefix(strings.TrimSpace(line), "//") && expectedMark().MatchString(line)
}

// readExpectation reads what follows "expected-error" on lines[i].
func readExpectation(lines []string, i int, rest string) (expectation, error) {
	m := expectedRest().FindStringSubmatch(rest)
	if m == nil {
		return expectation{}, fmt.Errorf("cannot read expected-error%s; write expected-error @+1 {{part of the message}}", rest)
	}
	e := expectation{at: i + 1, line: i + 1, text: m[3]}
	switch place := m[2]; place {
	case "unknown":
		e.line = 0
	case "above", "below":
		step := map[string]int{"above": -1, "below": 1}[place]
		for e.line >= 1 && e.line <= len(lines) && (e.line == e.at || onlyExpects(lines[e.line-1])) {
			e.line += step
		}
	default:
		distance, _ := strconv.Atoi(place) // no place reads as 0
		e.line += distance
	}
	if m[2] != "unknown" && (e.line < 1 || e.line > len(lines)) {
		return e, fmt.Errorf("expected-error @%s points outside the file", m[2])
	}
	var expr strings.Builder
	for text := e.text; text != ""; {
		plain, after, found := strings.Cut(text, "{{")
		regex, after, closed := strings.Cut(after, "}}")
		if m[1] == "" || !found || !closed {
			expr.WriteString(regexp.QuoteMeta(text))
			break
		}
		expr.WriteString(regexp.QuoteMeta(plain) + "(?:" + regex + ")")
		text = after
	}
	var err error
	e.pattern, err = regexp.Compile(expr.String())
	return e, err
}

// lazyRegexp compiles an expression at its first use, and not at every start of vkrun.
func lazyRegexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
