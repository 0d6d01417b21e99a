package engine

import (
	"errors"
	"fmt"
	"io"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/value"
)

// MaxOutputBytes bounds what one program prints.
const MaxOutputBytes = 256 << 20

// limitedWriter keeps a program from printing without end.
type limitedWriter struct {
	to      io.Writer
	written int
}

func (w *limitedWriter) Write(p []byte) (int, error) {
	if w.written += len(p); w.written > MaxOutputBytes {
		return 0, diag.Errorf(diag.Pos{}, diag.Input, "the program prints more than the limit of %d MiB", MaxOutputBytes>>20).
			Hint("write large arrays with %s", diag.Flag("--save"))
	}
	n, err := w.to.Write(p)
	if err != nil {
		err = fmt.Errorf("cannot write the program's output: %w", err)
	}
	return n, err
}

// flush passes on what a buffered writer holds.
func (w *limitedWriter) flush() {
	if buffered, ok := w.to.(interface{ Flush() error }); ok {
		_ = buffered.Flush() // the writer keeps the error for its owner
	}
}

// reportCopies is the memory that a byte of text takes on its way into a JSON
// report: the encoder and the indenter each grow a buffer by copying it.
const reportCopies = 10

// capture holds what a program prints, for Report.Stdout.
type capture struct{ text []byte }

func (c *capture) Write(p []byte) (n int, err error) {
	if c.text, err = memlimit.Grow("the program's output", c.text, len(p)); err != nil {
		return 0, err
	}
	c.text = append(c.text, p...)
	return len(p), nil
}

// enter puts the output in the report of a run that ended with err. If there is
// no room to encode output and traces, that is the run's error, and they are cut.
func (c *capture) enter(r *Report, err error) error {
	size := encodedSize(c.text)
	for _, launch := range r.Launches {
		for _, line := range launch.Trace {
			size += encodedSize(line.Text)
		}
	}
	const kept = 64 << 10
	if size > kept {
		if refused := memlimit.Reserve("a report with all that was printed", reportCopies*size); refused != nil {
			c.text = c.text[:min(len(c.text), kept)]
			for _, launch := range r.Launches {
				launch.Trace = nil
			}
			r.note(diag.Errorf(diag.Pos{}, diag.Remark, "the report has only the first %s of the output, and no trace", diag.FormatBytes(kept)))
			if !errors.Is(err, memlimit.ErrOutOfMemory) {
				err = refused
			}
		}
	}
	r.Stdout = string(c.text)
	return err
}

// encodedSize bounds the length of a text as a JSON string.
func encodedSize[T string | []byte](text T) int64 {
	size := int64(len(text))
	for i := range len(text) {
		switch c := text[i]; {
		case c == '\n' || c == '"' || c == '\\':
			size++
		case c < ' ' || c > '~':
			size += int64(len(`\u0000`)) - 1
		}
	}
	return size
}

// formatResult writes what a host function returns as mlir-runner does.
func formatResult(v value.Value) string {
	switch {
	case v.Type.IsFloat():
		return fmt.Sprintf("%e", v.Type.Number(v.Bits[0]))
	case v.View != nil && value.InBounds(v.View), v.Type.Scalar().IsScalar():
		text, _ := value.Show(v)
		return text
	}
	return v.Type.String()
}
