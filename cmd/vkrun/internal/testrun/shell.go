package testrun

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/lazy"
)

// A command is one program of a RUN line. It is only ever read, never started.
type command struct {
	words []string
	// stdin and stdout are the files that they are redirected to, if any.
	stdin, stdout string
	// withStderr says that its standard error goes where its output does.
	withStderr bool
	// then is the operator after it: |, &&, ||, ; or &, or "" at the end.
	then string
}

var shellOperator = lazy.Regexp(`^(?:\|\||\|&|&&|&>>?|[0-9]?>&[0-9]|[0-9]?>>?|[|;&<])`)

// parseShell splits a line as lit's shell does.
func parseShell(line string) ([]command, error) {
	var commands []command
	var c command
	var ignored string
	var target *string // of the redirection that the next word completes
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimLeft(line, " \t") {
		operator := shellOperator().FindString(line)
		line = line[len(operator):]
		switch operator {
		case "":
			word, rest, err := cutWord(line)
			if err != nil {
				return nil, err
			}
			if line = rest; target != nil {
				*target, target = word, nil
			} else {
				c.words = append(c.words, word)
			}
		case "|", "|&", "||", "&&", ";", "&":
			if c.then = operator; operator == "|&" {
				c.then, c.withStderr = "|", true
			}
			commands, c, target = append(commands, c), command{}, nil
		case "<":
			target = &c.stdin
		case ">", ">>", "1>", "1>>":
			target = &c.stdout
		case "&>", "&>>":
			target, c.withStderr = &c.stdout, true
		case "2>&1":
			c.withStderr = true
		default:
			if !strings.Contains(operator, "&") {
				target = &ignored
			}
		}
	}
	return slices.DeleteFunc(append(commands, c), func(c command) bool { return len(c.words) == 0 }), nil
}

// cutWord returns the first word of a line, without its quotes.
func cutWord(line string) (word, rest string, err error) {
	var b strings.Builder
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote == 0 && strings.IndexByte(" \t|&;<>", c) >= 0:
			return b.String(), line[i:], nil
		case c == '\\' && i+1 < len(line) && (quote == 0 || quote == '"' && (line[i+1] == '"' || line[i+1] == '\\')):
			i++
			b.WriteByte(line[i])
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		default:
			b.WriteByte(c)
		}
	}
	if quote != 0 {
		return "", "", fmt.Errorf("the quote %c is never closed", quote)
	}
	return b.String(), "", nil
}

// Limits on the expansion of substitutions, which can refer to each other.
const (
	maxCommandBytes      = 1 << 20
	maxSubstitutionDepth = 64
)

// substitutions are the values that DEFINE lines give to %{name}.
type substitutions map[string]string

var substitutionName = lazy.Regexp(`%\{[A-Za-z_][\w:-]*\}`)

func (s substitutions) define(statement string) {
	name, value, _ := strings.Cut(statement, "=")
	s[strings.TrimSpace(name)] = strings.TrimSpace(value)
}

func (s substitutions) expand(line string) (string, error) {
	for range maxSubstitutionDepth {
		size := len(line)
		expanded := substitutionName().ReplaceAllStringFunc(line, func(name string) string {
			if size += len(s[name]); size > maxCommandBytes {
				return ""
			}
			if value, defined := s[name]; defined {
				return value
			}
			return name
		})
		if size > maxCommandBytes {
			break
		}
		if expanded == line {
			return line, nil
		}
		line = expanded
	}
	return "", fmt.Errorf("its substitutions never end, or make more than %d MiB; look for a DEFINE that uses itself", maxCommandBytes>>20)
}
