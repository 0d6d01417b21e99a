package testrun

import (
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
)

// annotations are what a test's comments say about it, CHECK lines aside.
type annotations struct {
	requires, unsupported, xfail []condition
	expected                     []expectation
	// commands are the RUN, DEFINE and REDEFINE lines. They matter only if the test runs.
	commands []statement
	// comments are the others, from their slashes on.
	comments []located
}

// A statement is what follows one of lit's keywords, with the lines that continue it.
type statement struct {
	keyword string
	located
}

var keywordComment = lazy.Regexp(`^//+\s*(?:(REQUIRES|UNSUPPORTED|XFAIL|RUN|DEFINE|REDEFINE):\s*|END\.\s*$)`)

// readAnnotations reads a test's comments. With semicolons, those of assembly count too.
func readAnnotations(file *diag.File, semicolons bool) (*annotations, error) {
	a := &annotations{}
	written := strings.Split(file.Text, "\n")
	lines := slices.Clone(written)
	for i, line := range written {
		if at := commentStart(line, ";"); semicolons && at >= 0 && commentStart(line[:at], "//") < 0 {
			lines[i] = line[:at] + "//" + strings.TrimPrefix(strings.TrimLeft(line[at:], ";"), " ")
		}
	}
	var statements []statement
	offset, ended, continued := 0, false, false
	for i, line := range lines {
		start, lineOffset := commentStart(line, "//"), offset
		if offset += len(written[i]) + 1; start < 0 {
			continue
		}
		comment := located{strings.TrimSpace(line[start:]), file.Pos(lineOffset + start)}
		m := keywordComment().FindStringSubmatch(comment.text)
		switch {
		case m == nil || ended:
			if err := a.readComment(lines, i, comment); err != nil {
				return nil, err
			}
			continue
		case m[1] == "":
			ended = true
			continue
		}
		text, continues := strings.CutSuffix(comment.text[len(m[0]):], `\`)
		if !continued {
			statements = append(statements, statement{m[1], located{text, file.Pos(lineOffset + min(start+len(m[0]), len(written[i])))}})
		} else if last := &statements[len(statements)-1]; last.keyword == m[1] {
			last.text += " " + text
		} else {
			break
		}
		continued = continues
	}
	if continued {
		last := statements[len(statements)-1]
		return nil, diag.Errorf(last.pos, diag.Input, `this %s line ends with \, and the next one does not continue it`, last.keyword).Hint(`remove the \`)
	}
	return a, a.readStatements(statements)
}

// commentStart returns where a line's comment begins, or -1.
func commentStart(line, mark string) int {
	inString := false
	for i := 0; i < len(line); i++ {
		switch {
		case inString && line[i] == '\\':
			i++
		case line[i] == '"':
			inString = !inString
		case !inString && strings.HasPrefix(line[i:], mark):
			return i
		}
	}
	return -1
}

func (a *annotations) readComment(lines []string, i int, comment located) error {
	if expectedMark().MatchString(comment.text) {
		e, err := readExpectation(lines, i, comment)
		a.expected = append(a.expected, e)
		return err
	}
	a.comments = append(a.comments, comment)
	return checkKeyword(comment, lines[i])
}

func (a *annotations) readStatements(statements []statement) error {
	lists := map[string]*[]condition{"REQUIRES": &a.requires, "UNSUPPORTED": &a.unsupported, "XFAIL": &a.xfail}
	for _, s := range statements {
		list := lists[s.keyword]
		if list == nil {
			a.commands = append(a.commands, s)
			continue
		}
		conditions, err := parseConditions(s.text, s.within)
		if err != nil {
			return err
		}
		*list = append(*list, conditions...)
	}
	return nil
}

// within returns the position of a byte of the text, or that of its start for a
// byte on a later line.
func (l located) within(offset int) diag.Pos {
	if l.pos.Column()+offset > len(l.pos.SourceLine()) {
		return l.pos
	}
	return l.pos.File.Pos(l.pos.Offset + offset)
}

func (a *annotations) conditions() []condition {
	return slices.Concat(a.requires, a.unsupported, a.xfail)
}
