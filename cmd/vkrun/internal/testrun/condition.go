package testrun

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
)

// maxConditionTokens bounds a condition, and with it the depth of its parser.
const maxConditionTokens = 1000

// A condition is a Boolean expression over features, as lit has them.
type condition struct {
	text  string
	holds predicate
	// names are the features that it spells out.
	names []located
}

type predicate func(features) bool

// located is a piece of a comment.
type located struct {
	text string
	pos  diag.Pos
}

// firstWhere returns the text of the first condition that comes out as want.
func firstWhere(conditions []condition, present features, want bool) (string, bool) {
	for _, c := range conditions {
		if c.holds(present) == want {
			return c.text, true
		}
	}
	return "", false
}

var (
	conditionToken = lazy.Regexp(`(?:[-+=.\w]|\{\{.+?\}\})+|&&|\|\||\S`)
	featureToken   = lazy.Regexp(`^(?:[-+=.\w]|\{\{.)`)
)

// parseConditions reads a list with commas. at gives the position of a byte of it.
func parseConditions(list string, at func(offset int) diag.Pos) ([]condition, error) {
	var conditions []condition
	p, start := &conditionParser{}, 0
	for _, span := range append(conditionToken().FindAllStringIndex(list, -1), []int{len(list), len(list)}) {
		if token := list[span[0]:span[1]]; token != "," && token != "" {
			p.tokens = append(p.tokens, located{token, at(span[0])})
			continue
		}
		text := strings.TrimSpace(list[start:span[0]])
		holds, err := p.parse()
		if err != nil {
			return nil, diag.Errorf(at(start), diag.Input, "cannot read the condition %q: %w", text, err).
				Hint("write *, or features joined by !, && and ||")
		}
		conditions = append(conditions, condition{text, holds, p.names})
		p, start = &conditionParser{}, span[1]
	}
	return conditions, nil
}

type conditionParser struct {
	tokens, names []located
	err           error
}

func (p *conditionParser) parse() (predicate, error) {
	if len(p.tokens) > maxConditionTokens {
		return nil, errors.New("it is too long")
	}
	holds := func(features) bool { return true }
	if !p.take("*") {
		holds = p.or()
	}
	if len(p.tokens) > 0 {
		p.fail(p.tokens[0].text + " is out of place")
	}
	return holds, p.err
}

func (p *conditionParser) fail(reason string) {
	if p.err == nil {
		p.err = errors.New(reason)
	}
}

func (p *conditionParser) take(token string) bool {
	found := len(p.tokens) > 0 && p.tokens[0].text == token
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *conditionParser) or() predicate {
	left := p.and()
	if !p.take("||") {
		return left
	}
	right := p.or()
	return func(f features) bool { return left(f) || right(f) }
}

func (p *conditionParser) and() predicate {
	left := p.operand()
	if !p.take("&&") {
		return left
	}
	right := p.and()
	return func(f features) bool { return left(f) && right(f) }
}

func (p *conditionParser) operand() predicate {
	switch {
	case p.take("!"):
		inner := p.operand()
		return func(f features) bool { return !inner(f) }
	case p.take("("):
		inner := p.or()
		if !p.take(")") {
			p.fail("a ) is missing")
		}
		return inner
	case len(p.tokens) == 0 || !featureToken().MatchString(p.tokens[0].text):
		p.fail("a feature is missing")
		return nil
	}
	name := p.tokens[0]
	p.tokens = p.tokens[1:]
	if !strings.Contains(name.text, "{{") {
		p.names = append(p.names, name)
		return func(f features) bool { return f.has(name.text) }
	}
	pattern, err := regexp.Compile("^" + withRegexBlocks(name.text) + "$")
	if err != nil {
		p.fail(err.Error())
	}
	return func(f features) bool { return slices.ContainsFunc(f.all(), pattern.MatchString) }
}

// withRegexBlocks returns the expression for a text in which only {{regex}} is special.
func withRegexBlocks(text string) string {
	var expr strings.Builder
	for text != "" {
		plain, after, found := strings.Cut(text, "{{")
		regex, after, closed := strings.Cut(after, "}}")
		if !found || !closed {
			return expr.String() + regexp.QuoteMeta(text)
		}
		expr.WriteString(regexp.QuoteMeta(plain) + "(?:" + regex + ")")
		text = after
	}
	return expr.String()
}
