package diag

import (
	"fmt"
	"sort"
	"strings"
	"sync"
)

// File is a source text. It is safe for concurrent use.
type File struct {
	Name string
	Text string

	once  sync.Once
	lines []int // the offset at which each line starts
}

// NewFile returns the file of that name and text.
func NewFile(name, text string) *File { return &File{Name: name, Text: text} }

// Pos returns the position of a byte offset.
func (f *File) Pos(offset int) Pos { return Pos{f, offset} }

// lineOf returns the line (from 1) that holds offset, and where that line starts.
func (f *File) lineOf(offset int) (line, start int) {
	f.once.Do(func() {
		f.lines = append(f.lines, 0)
		for i := range len(f.Text) {
			if f.Text[i] == '\n' {
				f.lines = append(f.lines, i+1)
			}
		}
	})
	line = sort.SearchInts(f.lines, offset+1)
	return line, f.lines[line-1]
}

// Pos is a place in a file. It is comparable, and its zero value means nowhere.
type Pos struct {
	File   *File
	Offset int
}

// IsValid reports whether p is somewhere.
func (p Pos) IsValid() bool { return p.File != nil }

// Line returns the line from 1, or 0 for nowhere.
func (p Pos) Line() int {
	if p.File == nil {
		return 0
	}
	line, _ := p.File.lineOf(p.Offset)
	return line
}

// Column returns the column in bytes from 1, or 0 for nowhere.
func (p Pos) Column() int {
	if p.File == nil {
		return 0
	}
	_, start := p.File.lineOf(p.Offset)
	return p.Offset - start + 1
}

// SourceLine returns the text of p's line without its line ending.
func (p Pos) SourceLine() string {
	if p.File == nil {
		return ""
	}
	_, start := p.File.lineOf(p.Offset)
	line, _, _ := strings.Cut(p.File.Text[start:], "\n")
	return strings.TrimSuffix(line, "\r")
}

// String returns "file:line:column", or "" for nowhere.
func (p Pos) String() string {
	if p.File == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d:%d", p.File.Name, p.Line(), p.Column())
}
