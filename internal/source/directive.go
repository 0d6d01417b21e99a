package source

import (
	"fmt"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
)

// DirectiveVersion is the version of the "// vkrun:" format. A line may state
// its version, as in "// vkrun/1:"; one that does not has version 1.
const DirectiveVersion = "1"

// The limits on a file's "// vkrun:" lines, which are read before its --timeout is known.
const (
	maxDirectives     = 10_000
	maxDirectiveBytes = 4 << 20
)

// Directive is one "// vkrun:" line, split into words as a shell would.
type Directive struct {
	Line, Column int // where the words begin
	Words        []string
}

// Directives returns the "// vkrun:" lines of text, in order. Only a comment
// that stands alone on its line counts. One that looks meant for such a line and is
// misspelt is an error, since its flags would be lost. A comment may also begin with one of otherComments.
func Directives(text string, otherComments ...string) ([]Directive, error) {
	var found []Directive
	number, size := 0, 0
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSuffix(line, "\n")
		length := len(line)
		for _, start := range otherComments {
			if code := strings.TrimLeft(line, " \t"); strings.HasPrefix(code, start) {
				line = line[:len(line)-len(code)] + "//" + code[len(start):]
			}
		}
		version, rest, ok := cutDirective(line)
		if !ok {
			if tag, misspelt := misspeltDirective(line); misspelt {
				return nil, &Error{Line: number, Column: strings.Index(line, "/") + 1,
					Reason: fmt.Sprintf("%q does not start a line of flags", tag),
					Hint:   diag.Textf(`did you mean "// vkrun:"? If this is only a comment, start it with another word`)}
			}
			continue
		}
		d := Directive{Line: number, Column: length - len(rest) + 1}
		if version != DirectiveVersion {
			return nil, &Error{Line: d.Line, Column: d.Column,
				Reason: fmt.Sprintf("this line has format version %s, and this vkrun reads version %s", version, DirectiveVersion),
				Hint:   diag.Textf("update vkrun")}
		}
		if size += len(rest); size > maxDirectiveBytes || len(found) == maxDirectives {
			return nil, &Error{Line: d.Line, Column: d.Column,
				Reason: fmt.Sprintf("the vkrun lines exceed the limit of %d lines and %d MiB", maxDirectives, maxDirectiveBytes>>20),
				Hint:   diag.Textf("pass large data with %s", diag.Flag("--arg", "N=@FILE.npy"))}
		}
		var err error
		if d.Words, err = Split(rest); err != nil {
			return nil, &Error{Line: d.Line, Column: d.Column, Reason: err.Error()}
		}
		found = append(found, d)
	}
	return found, nil
}

func cutDirective(line string) (version, rest string, ok bool) {
	if rest, ok = strings.CutPrefix(strings.TrimLeft(line, " \t"), "//"); !ok {
		return "", "", false
	}
	if rest, ok = strings.CutPrefix(strings.TrimLeft(rest, " \t"), "vkrun"); !ok {
		return "", "", false
	}
	tag, rest, ok := strings.Cut(rest, ":")
	rest = strings.TrimLeft(rest, " \t")
	if tag == "" {
		return DirectiveVersion, rest, ok
	}
	version, slash := strings.CutPrefix(tag, "/")
	return version, rest, ok && slash && version != "" && strings.Trim(version, "0123456789") == ""
}

// tagThenFlag matches a comment of one short word, or two, and then a flag. Its
// groups are all before the flag, the word, what follows it, and the flags.
var tagThenFlag = lazy.Regexp(`^\s*(/[/*][/!*]*[\s\pZ]*(\w{1,6}(?:[- .]\w{1,4})??)(?:/\w*)?([\s\pZ]*[:;=：]|[\s\pZ]))[\s\pZ]*(["']?[-–—]-?[A-Za-z].*)`)

// misspeltDirective returns the start of a comment that has a near miss of "vkrun:"
// ahead of flags. Prose that only mentions vkrun does not match, since it has other words too.
func misspeltDirective(line string) (tag string, ok bool) {
	if !strings.HasPrefix(strings.TrimLeft(line, " \t"), "/") || !strings.ContainsAny(line, "-–—") {
		return "", false
	}
	m := tagThenFlag().FindStringSubmatch(line)
	if m == nil || diag.NearMiss(m[2], []string{"vkrun"}) == "" {
		return "", false
	}
	return strings.TrimSpace(m[1]), strings.TrimSpace(m[3]) != "" || onlyFlags(m[4])
}

// onlyFlags reports whether each word is a flag, or could be the value of the one before it.
func onlyFlags(text string) bool {
	words, err := Split(text)
	afterFlag := false
	for _, word := range words {
		isFlag := strings.HasPrefix(word, "-")
		if !isFlag && (!afterFlag || strings.HasSuffix(word, ".mlir")) {
			return false
		}
		afterFlag = isFlag
	}
	return err == nil
}

// Split splits a line into words at blanks. Single or double quotes keep blanks
// in a word, and so does ${…}. Nothing else is special: no word is ever expanded
// by or given to a shell.
func Split(line string) ([]string, error) {
	var words []string
	var word strings.Builder
	inWord := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == ' ' || c == '\t':
			if inWord {
				words = append(words, word.String())
				word.Reset()
			}
			inWord = false
			continue
		case c == '\'' || c == '"':
			length := strings.IndexByte(line[i+1:], c)
			if length < 0 {
				return nil, fmt.Errorf("the quote %c is never closed", c)
			}
			word.WriteString(line[i+1 : i+1+length])
			i += length + 1
		case strings.HasPrefix(line[i:], "${"):
			length := strings.IndexByte(line[i:], '}')
			if length < 0 {
				return nil, errUnclosed
			}
			word.WriteString(line[i : i+length+1])
			i += length
		default:
			word.WriteByte(c)
		}
		inWord = true
	}
	if inWord {
		words = append(words, word.String())
	}
	return words, nil
}

// Quote returns word in a form that both Split and a POSIX shell read back as
// that one word.
func Quote(word string) string {
	special := func(r rune) bool {
		return r >= 0x80 || !isNameByte(byte(r)) && !strings.ContainsRune("-+=@%:,./", r)
	}
	if word != "" && !strings.ContainsFunc(word, special) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
}

// Join quotes words and joins them with blanks.
func Join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}

// Flag is diag.Flag for a value that may need quotes on the command line.
func Flag(flag, value string) diag.Setting {
	return diag.Setting{Flag: flag, Value: value, Word: Quote(value)}
}
