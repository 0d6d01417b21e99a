package mlir

import (
	"context"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/memlimit"
)

// scanner reads a file character by character, since what a token is depends on
// where it stands (4x4xf32). Between calls it is at the start of a token.
// An error unwinds by a panic that catch turns back into an error.
type scanner struct {
	file    *diag.File
	text    string
	off     int
	depth   int
	tooDeep bool
	// closed is the end of what skipBrackets last skipped.
	closed int

	ctx context.Context
	// nextPoll is the offset from which poll is due.
	nextPoll int
	// itemStart is where the latest op or alias began, and itemReserved the length for which memory is reserved.
	itemStart, itemReserved int
}

// catch is deferred to recover a diagnostic's panic as an error.
func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *diag.Diagnostic:
		*err = r
	default:
		panic(r)
	}
}

func inputError(pos diag.Pos, format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(pos, diag.Input, format, args...)
}

// suggest adds a hint if word is close to a candidate.
func suggest(d *diag.Diagnostic, sigil, word string, candidates []string) *diag.Diagnostic {
	if near := diag.Closest(word, candidates); near != "" {
		return d.Hint("did you mean %q?", sigil+near)
	}
	return d
}

func (s *scanner) pos() diag.Pos { return s.file.Pos(s.off) }

// unexpected fails at the next token.
func (s *scanner) unexpected(wanted string) { panic(s.mismatch(wanted)) }

func (s *scanner) mismatch(wanted string) *diag.Diagnostic {
	if s.atEnd() {
		end := len(strings.TrimRight(s.text, " \t\r\n"))
		return inputError(s.file.Pos(end), "expected %s, found the end of the file", wanted)
	}
	r, end := utf8.DecodeRuneInString(s.text[s.off:])
	if c := s.peek(); isIdentChar(c) || strings.IndexByte("%@^#!", c) >= 0 {
		end = s.span(s.off+1, isIdentChar) - s.off
	}
	d := inputError(s.pos(), "expected %s, found %.40q", wanted, s.text[s.off:s.off+end])
	if s.at("${") {
		return d.Hint("give the parameter a value with %s", diag.Flag("-D", "NAME=VALUE"))
	}
	if hint := strayCharacters[r]; hint != "" {
		return d.Hint("%s", hint)
	}
	return d
}

// strayCharacters explains the characters that get into a file unseen.
var strayCharacters = map[rune]string{
	'\u00a0':       "this is a no-break space, as in code copied from a web page: replace it with a plain space",
	'\ufeff':       "this is a byte-order mark inside the file, as joining files leaves one: delete it",
	'\x1a':         "this is a Ctrl-Z, which copy on Windows puts at the end of a file: delete it",
	'\x1b':         "this is a terminal's escape code: write the file again with colours turned off",
	utf8.RuneError: "this byte is not UTF-8; only comments and strings may hold such bytes",
}

func (s *scanner) enter() {
	if s.depth++; s.depth > MaxNesting {
		s.tooDeep = true
		panic(inputError(s.pos(), "nested deeper than the limit of %d levels", MaxNesting))
	}
}

func (s *scanner) leave() { s.depth-- }

// moveTo goes to the first token at or after an offset.
func (s *scanner) moveTo(off int) {
	for off < len(s.text) {
		switch s.text[off] {
		case ' ', '\t', '\n', '\r':
			off++
			continue
		case '/':
			if strings.HasPrefix(s.text[off:], "//") {
				off = s.span(off, func(c byte) bool { return c != '\n' && c != '\r' })
				continue
			}
		}
		break
	}
	if s.off = off; off >= s.nextPoll {
		s.poll()
	}
}

// span returns the end of the run of characters in a class that starts at off.
func (s *scanner) span(off int, class func(byte) bool) int {
	for off < len(s.text) && class(s.text[off]) {
		off++
	}
	return off
}

// take returns the text up to end and moves past it.
func (s *scanner) take(end int) string {
	token := s.text[s.off:end]
	s.moveTo(end)
	return token
}

func (s *scanner) atEnd() bool { return s.off >= len(s.text) }

func (s *scanner) charAt(off int) byte {
	if off >= len(s.text) {
		return 0
	}
	return s.text[off]
}

func (s *scanner) peek() byte { return s.charAt(s.off) }

// at reports whether a punctuation mark or a whole keyword is next.
func (s *scanner) at(token string) bool {
	return strings.HasPrefix(s.text[s.off:], token) && (!isIdentStart(token[0]) || !isIdentChar(s.charAt(s.off+len(token))))
}

func (s *scanner) accept(token string) bool {
	if !s.at(token) {
		return false
	}
	s.moveTo(s.off + len(token))
	return true
}

func (s *scanner) expect(token string) {
	if !s.accept(token) {
		s.unexpected(strconv.Quote(token))
	}
}

// list reads items between brackets, separated by commas.
func (s *scanner) list(open, end string, item func()) {
	s.expect(open)
	if s.accept(end) {
		return
	}
	for item(); s.accept(","); {
		item()
	}
	s.expect(end)
}

// peekWord returns the bare identifier that is next, or "".
func (s *scanner) peekWord() string {
	if !isIdentStart(s.peek()) {
		return ""
	}
	return s.text[s.off:s.span(s.off, isIdentChar)]
}

func (s *scanner) word(wanted string) string {
	word := s.peekWord()
	if word == "" {
		s.unexpected(wanted)
	}
	return s.take(s.off + len(word))
}

// wordOrString reads a name that may be quoted.
func (s *scanner) wordOrString(wanted string) string {
	if s.peek() == '"' {
		return s.stringLiteral()
	}
	return s.word(wanted)
}

// oneOf reads a keyword and returns its index in words.
func (s *scanner) oneOf(words []string) int {
	start, wanted := s.off, "a keyword"
	word := s.wordOrString(wanted)
	i := findWord(words, word)
	if i < 0 {
		s.off = start
		panic(suggest(s.mismatch("one of "+strings.Join(words, ", ")), "", word, words))
	}
	return i
}

func isSuffixChar(c byte) bool { return isIdentChar(c) || c == '-' }

// sigilEnd returns the end of the name after the %, ^, # or ! that is next.
func (s *scanner) sigilEnd(sigil byte, wanted string) int {
	class := isSuffixChar
	if isDigit(s.charAt(s.off + 1)) {
		class = isDigit
	}
	end := s.span(s.off+1, class)
	if s.peek() != sigil || end == s.off+1 {
		s.unexpected(wanted)
	}
	return end
}

// sigilName reads a name and returns it without its sigil.
func (s *scanner) sigilName(sigil byte, wanted string) string {
	return s.take(s.sigilEnd(sigil, wanted))[1:]
}

func (s *scanner) symbolName() string {
	if s.peek() != '@' {
		s.unexpected("a symbol such as @name")
	}
	s.off++
	return s.wordOrString("a name")
}

func (s *scanner) stringLiteral() string {
	if s.peek() != '"' {
		s.unexpected("a string")
	}
	// A string may hold a whole array in hex, so it does not count towards the length of the current op.
	if length := strings.IndexByte(s.text[s.off+1:], '"'); length > pollBytes {
		stopIfRefused(s.pos(), memlimit.Reserve(parsed, 3*int64(length)))
		s.itemStart += length
	}
	var b strings.Builder
	for off := s.off + 1; ; off++ {
		switch c := s.charAt(off); {
		case c == '"':
			s.moveTo(off + 1)
			return b.String()
		case c == '\n' || off >= len(s.text):
			panic(inputError(s.pos(), "this string has no closing quote"))
		case c != '\\':
			b.WriteByte(c)
		default:
			if i := strings.IndexByte(`"\nt`, s.charAt(off+1)); i >= 0 {
				b.WriteByte("\"\\\n\t"[i])
				off++
				continue
			}
			code, err := strconv.ParseUint(s.text[off+1:min(off+3, len(s.text))], 16, 8)
			if err != nil || off+3 > len(s.text) {
				panic(inputError(s.file.Pos(off), "unknown escape in a string").Hint(`the escapes are \n, \t, \", \\ and two hexadecimal digits`))
			}
			b.WriteByte(byte(code))
			off += 2
		}
	}
}

// skipBrackets skips from the next bracket to the one that closes it.
func (s *scanner) skipBrackets() {
	start := s.pos()
	for depth := 0; ; {
		switch c := s.peek(); {
		case s.atEnd():
			panic(inputError(start, "this bracket is never closed"))
		case c == '"':
			s.stringLiteral()
			continue
		case s.at("->") || s.at(">="):
			s.off++
		case strings.IndexByte("(<[{", c) >= 0:
			depth++
		case strings.IndexByte(")>]}", c) >= 0:
			depth--
		}
		s.closed = s.off + 1
		if s.moveTo(s.closed); depth == 0 {
			return
		}
	}
}

// skipLocation skips loc(...) if it is there.
func (s *scanner) skipLocation() {
	if s.peek() == 'l' && s.accept("loc") {
		if !s.at("(") {
			s.unexpected(`"("`)
		}
		s.skipBrackets()
	}
}

// number is an integer, float or boolean literal whose type is not known yet.
type number struct {
	text     string
	off      int
	negative bool
}

func isHexDigit(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }

func (s *scanner) numberToken() number {
	n := number{off: s.off}
	if s.at("true") || s.at("false") {
		n.text = s.word("")
		return n
	}
	n.negative = s.accept("-")
	end := s.span(s.off, isDigit)
	switch {
	case end == s.off:
		s.unexpected("a number")
	case s.at("0x") && isHexDigit(s.charAt(s.off+2)):
		end = s.span(s.off+2, isHexDigit)
	case s.charAt(end) == '.':
		end = s.span(end+1, isDigit)
		if digits := end + 1; s.charAt(end)|0x20 == 'e' {
			if c := s.charAt(digits); c == '+' || c == '-' {
				digits++
			}
			if isDigit(s.charAt(digits)) {
				end = s.span(digits, isDigit)
			}
		}
	}
	n.text = s.take(end)
	return n
}

func (n number) isFloat() bool { return strings.Contains(n.text, ".") }
func (n number) isBool() bool  { return !isDigit(n.text[0]) }

// bits returns a literal's bits in the scalar type t.
func (s *scanner) bits(n number, t *Type) uint64 {
	pos := s.file.Pos(n.off)
	hex := strings.HasPrefix(n.text, "0x")
	switch {
	case !t.IsScalar() || n.isBool() && t.Bits != 1 || n.isFloat() && !t.IsFloat():
		panic(inputError(pos, "%.40s is not a value of type %s", n.text, t))
	case t.IsWide():
		panic(inputError(pos, "a number of type %s is not supported here: it may have at most 64 bits", t))
	case n.text == "true":
		return 1
	case n.text == "false":
		return 0
	case n.isFloat():
		value, _ := strconv.ParseFloat(n.text, 64) // out of range gives infinity, as in MLIR
		if n.negative {
			value = -value
		}
		return NewFloatAttr(t, value).Bits
	case t.IsFloat() && (!hex || n.negative):
		panic(inputError(pos, "an integer literal is not a value of type %s", t).Hint("write a decimal point, as in 1.0"))
	}
	digits, base := n.text, 10
	if hex {
		digits, base = n.text[2:], 16
	}
	magnitude, err := strconv.ParseUint(digits, base, 64)
	width := t.Bits
	if t == Index {
		width = 64
	}
	mask := ^uint64(0) >> (64 - width)
	limit := mask
	switch {
	case n.negative && t.Sign == Unsigned:
		limit = 0
	case n.negative:
		limit = mask>>1 + 1
	case t.Sign == Signed || t == Index:
		limit = mask >> 1
	}
	if err != nil || magnitude > limit {
		panic(inputError(pos, "this number does not fit in %s", t))
	}
	if n.negative {
		return -magnitude & mask
	}
	return magnitude
}

// integer reads a signed 64-bit integer.
func (s *scanner) integer() int64 { return int64(s.bits(s.numberToken(), Index)) }
