package filecheck

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/lazy"
)

// A pattern is the text of a directive, cut into pieces that match one after
// the other.
type pattern struct {
	pieces       []piece
	hasVariables bool
	repeats      bool // it uses a variable that it defines itself
	ignoreCase   bool
}

// A piece is fixed text, a regular expression or the use of a variable.
type piece struct {
	text     string
	regex    string // in Go's syntax, without capturing groups
	defines  string // the variable that takes what regex matches
	uses     string
	repeats  bool // uses names a variable of the same pattern
	endsLine bool // regex ends in $
}

var (
	variableName = lazy.Regexp(`^\$?[A-Za-z_][A-Za-z0-9_]*$`)
	lineNumber   = lazy.Regexp(`^@LINE([-+][0-9]{1,9})?$`)
)

func parsePattern(text string, line int) (*pattern, error) {
	p := &pattern{}
	defined := map[string]bool{}
	for text != "" {
		var pc piece
		var err error
		switch {
		case strings.HasPrefix(text, "{{"):
			body, rest, closed := strings.Cut(text[2:], "}}")
			if !closed {
				return nil, errors.New("{{ has no closing }}")
			}
			pc.regex, err = translate(body)
			pc.endsLine = strings.HasSuffix(body, "$") && !strings.ContainsAny(body, `|\`)
			text = rest
		case strings.HasPrefix(text, "[[") && !strings.HasPrefix(text, "[[["):
			end := variableEnd(text[2:])
			if end < 0 {
				return nil, errors.New("[[ has no closing ]]; to match brackets as text, add {LITERAL} before the colon")
			}
			pc, err = parseVariable(text[2:2+end], line)
			text = text[end+4:]
			p.hasVariables = true
			pc.repeats = defined[pc.uses]
			p.repeats = p.repeats || pc.repeats
			if pc.defines != "" {
				defined[pc.defines] = true
			}
		default:
			end := 1
			for end < len(text) && !strings.HasPrefix(text[end:], "{{") && !strings.HasPrefix(text[end:], "[[") {
				end++
			}
			pc.text, text = text[:end], text[end:]
		}
		if err != nil {
			return nil, err
		}
		p.pieces = append(p.pieces, pc)
	}
	return p, nil
}

// variableEnd finds the ]] that is outside the brackets of a regex, or -1.
func variableEnd(s string) int {
	for i, depth := 0, 0; i < len(s) && depth >= 0; i++ {
		switch {
		case depth == 0 && strings.HasPrefix(s[i:], "]]"):
			return i
		case s[i] == '\\':
			i++
		case s[i] == '[':
			depth++
		case s[i] == ']':
			depth--
		}
	}
	return -1
}

func parseVariable(body string, line int) (piece, error) {
	if m := lineNumber().FindStringSubmatch(body); m != nil && line > 0 {
		offset, _ := strconv.Atoi(m[1]) // no offset reads as 0
		return piece{text: strconv.Itoa(line + offset)}, nil
	}
	if strings.HasPrefix(body, "#") {
		return piece{}, errors.New("numeric blocks, [[#...]], are not supported; use [[NAME:[0-9]+]]")
	}
	name, regex, defines := strings.Cut(body, ":")
	switch {
	case !variableName().MatchString(name):
		return piece{}, fmt.Errorf("[[%s]] names no variable; to match brackets as text, add {LITERAL} before the colon", body)
	case !defines:
		return piece{uses: name}, nil
	case regex == "":
		return piece{defines: name, regex: "(?:)"}, nil
	}
	regex, err := translate(regex)
	return piece{defines: name, regex: regex}, err
}

// translate rewrites a POSIX extended regular expression in Go's syntax. There,
// a backslash only quotes the next character, and is itself inside brackets.
func translate(posix string) (string, error) {
	var out strings.Builder
	in := []rune(posix)
	repeated := false // the last thing read was a repetition
	for i := 0; i < len(in); i++ {
		c := in[i]
		bound := c == '{' && i+1 < len(in) && '0' <= in[i+1] && in[i+1] <= '9'
		repeats := bound || c == '*' || c == '+' || c == '?'
		if repeats && (repeated || i > 0 && in[i-1] == '(' && strings.HasSuffix(out.String(), "(?:")) {
			return "", fmt.Errorf("bad regular expression {{%s}}: %c has nothing to repeat", posix, c)
		}
		repeated = repeats
		switch {
		case bound:
			for ; i < len(in) && in[i] != '}'; i++ {
				out.WriteRune(in[i])
			}
			if i == len(in) {
				return "", fmt.Errorf("bad regular expression {{%s}}: { has no closing }", posix)
			}
			out.WriteByte('}')
		case c == '\\' && i+1 < len(in):
			i++
			if '1' <= in[i] && in[i] <= '9' {
				return "", fmt.Errorf("back references are not supported in {{%s}}; use a [[VAR:...]]", posix)
			}
			out.WriteString(regexp.QuoteMeta(string(in[i])))
		case c == '(':
			out.WriteString("(?:")
		case c == '[':
			i = translateBrackets(&out, in, i)
		default:
			out.WriteRune(c)
		}
	}
	if posix == "" {
		return "", errors.New("{{}} is an empty regular expression")
	}
	if _, err := regexp.Compile(out.String()); err != nil {
		return "", fmt.Errorf("bad regular expression {{%s}}: %w", posix, err)
	}
	return "(?:" + out.String() + ")", nil
}

// translateBrackets copies the bracket expression that opens at in[i], and
// returns the index of its last character. A negated one never matches a newline.
func translateBrackets(out *strings.Builder, in []rune, i int) int {
	out.WriteByte('[')
	i++
	if i < len(in) && in[i] == '^' {
		out.WriteString(`^\n`)
		i++
	}
	inClass := false // inside [:alpha:]
	for first := i; i < len(in); i++ {
		switch c := in[i]; {
		case c == '[' && i+1 < len(in) && in[i+1] == ':':
			inClass = true
			out.WriteRune(c)
		case c == ']' && inClass:
			inClass = false
			out.WriteRune(c)
		case c == ']' && i > first:
			out.WriteRune(c)
			return i
		case c == '\\' || c == '[' || c == ']' || c == '-' && i == first:
			out.WriteString(`\` + string(c))
		default:
			out.WriteRune(c)
		}
	}
	return i
}
