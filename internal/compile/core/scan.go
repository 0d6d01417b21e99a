package core

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/lazy"
)

// tokenPattern matches a comment, a string, a word such as %x, add.native or -1.5:f32, or any other character.
var tokenPattern = lazy.Regexp(`//.*|"(?:\\.|[^"\\\n])*"|[%@$]?[-+.\w]+(?::\w+)?|\n|\S`)

// scanner reads the tokens of core IR's text. The end of a line is a token, and the end of the text is "".
type scanner struct {
	tokens []string
	line   int
}

// syntaxError is the panic that unwinds the parser.
type syntaxError struct{ error }

func newScanner(text string) scanner {
	tokens := slices.DeleteFunc(tokenPattern().FindAllString(text, -1), func(token string) bool { return strings.HasPrefix(token, "//") })
	return scanner{tokens: tokens, line: 1}
}

func (s *scanner) fail(format string, args ...any) {
	panic(syntaxError{fmt.Errorf("line %d: %s", s.line, fmt.Sprintf(format, args...))})
}

func (s *scanner) peek() string {
	if len(s.tokens) == 0 {
		return ""
	}
	return s.tokens[0]
}

// startsWith reports whether the next token has a prefix.
func (s *scanner) startsWith(prefix string) bool { return strings.HasPrefix(s.peek(), prefix) }

// next returns the next token of this line.
func (s *scanner) next() string {
	token := s.peek()
	if token == "" || token == "\n" {
		s.fail("the line ends early")
	}
	s.tokens = s.tokens[1:]
	return token
}

func (s *scanner) accept(token string) bool {
	if s.peek() != token {
		return false
	}
	s.next()
	return true
}

func (s *scanner) expect(token string) {
	if !s.accept(token) {
		s.fail("expected %q, found %q", token, s.peek())
	}
}

func (s *scanner) skipBlankLines() {
	for s.peek() == "\n" {
		s.tokens, s.line = s.tokens[1:], s.line+1
	}
}

func (s *scanner) endLine() {
	if s.peek() != "\n" {
		s.fail("expected the end of the line, found %q", s.peek())
	}
	s.skipBlankLines()
}

func (s *scanner) toInt(word string) int {
	n, err := strconv.Atoi(word)
	if err != nil {
		s.fail("expected an integer, found %q", word)
	}
	return n
}

func (s *scanner) integer() int { return s.toInt(s.next()) }

// name reads a word or a quoted string.
func (s *scanner) name() string {
	if !s.startsWith(`"`) {
		return s.next()
	}
	text, err := strconv.Unquote(s.next())
	if err != nil {
		s.fail("malformed string")
	}
	return text
}

// oneOf reads a word, and returns its place in a list.
func (s *scanner) oneOf(words ...string) int {
	word := s.next()
	i := slices.Index(words, word)
	if i < 0 {
		s.fail("expected one of %s, found %q", strings.Join(words, ", "), word)
	}
	return i
}

// triple reads a word of three parts, such as 8x8x1.
func (s *scanner) triple() [3]string {
	word := s.next()
	parts := strings.SplitN(word, "x", 3)
	if len(parts) != 3 {
		s.fail("expected AxBxC, found %q", word)
	}
	return [3]string(parts)
}

// words reads a list that commas separate.
func (s *scanner) words() []string {
	list := []string{s.next()}
	for s.accept(",") {
		list = append(list, s.next())
	}
	return list
}
