// Package source turns a file as someone saved it into the text that the parser
// sees: it decodes the file, reads its "// vkrun:" lines and fills in ${…}.
package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/memlimit"
)

// MaxBytes is the size of the largest source, before and after substitution.
const MaxBytes = 256 << 20

// Error is an error at a position in a source text. Line and Column count from 1.
type Error struct {
	Line, Column int
	Reason       string
	Hint         diag.Text
}

func (e *Error) Error() string {
	return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Reason)
}

// ReadFile reads the file at path, if it is not too large for a source.
func ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		var pathErr *fs.PathError
		if errors.As(err, &pathErr) {
			err = pathErr.Err
		}
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	defer func() { _ = f.Close() }()
	if info, err := f.Stat(); err == nil {
		if info.IsDir() {
			return nil, fmt.Errorf("%s is a folder: name a .mlir file in it, or run them all with: vkrun test %s", path, Quote(path))
		}
		if info.Size() > MaxBytes {
			return nil, tooLarge(path)
		}
	}
	return Read(path, f)
}

// Read reads r to its end, like ReadFile. The name is for messages.
func Read(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(&reservingReader{Reader: io.LimitReader(r, MaxBytes+1), name: name})
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	if len(data) > MaxBytes {
		return nil, tooLarge(name)
	}
	return data, nil
}

// reservingReader keeps room for a second copy of all that it has read, which io.ReadAll makes.
type reservingReader struct {
	io.Reader
	name           string
	read, reserved int64
}

func (r *reservingReader) Read(p []byte) (int, error) {
	if r.read+int64(len(p)) > r.reserved {
		r.reserved = min(2*(r.read+int64(len(p))), 2*MaxBytes)
		if err := memlimit.Reserve("reading "+r.name, 2*min(r.reserved, MaxBytes)); err != nil {
			return 0, err
		}
	}
	n, err := r.Reader.Read(p)
	r.read += int64(n)
	return n, err
}

func tooLarge(name string) error {
	return diag.Textf("%s is larger than the limit of %d MiB for a source%s",
		name, MaxBytes>>20, diag.Optional(": pass large data with %s", diag.Flag("--arg", "N=@FILE.npy"))).Err()
}

// otherFormats are the files that people pass by mistake, by their first bytes.
var otherFormats = []struct{ magic, is string }{
	{"BC\xc0\xde", "LLVM bitcode, not MLIR text: vkrun starts from MLIR's gpu dialect"},
	{"\x7fELF", "an executable or an object file, not MLIR text"},
	{"\x1f\x8b", "compressed with gzip: run it with: gzip -dc FILE | vkrun -"},
	{"\xff\xfe\x00\x00", isUTF32},
	{"\x00\x00\xfe\xff", isUTF32},
}

const isUTF32 = "encoded as UTF-32: save it as UTF-8"

// Decode returns data as text with "\n" line ends. A byte-order mark selects UTF-8
// or UTF-16. Without one the bytes stay as they are, as they do in upstream MLIR, so
// comments and strings may be in Latin-1. A binary file is an error that says what it is.
func Decode(name string, data []byte) (string, error) {
	if len(data) > MaxBytes {
		return "", tooLarge(name)
	}
	if bytes.HasPrefix(data, []byte("\x93NUMPY")) {
		return "", diag.Textf("%s is a NumPy array, not MLIR text%s", name, diag.Optional(": pass it to a kernel with %s", diag.Flag("--arg", "N=@"+Quote(name)))).Err()
	}
	for _, format := range otherFormats {
		if bytes.HasPrefix(data, []byte(format.magic)) {
			return "", fmt.Errorf("%s is %s", name, strings.ReplaceAll(format.is, "FILE", Quote(name)))
		}
	}
	// Each step below may copy the text.
	if err := memlimit.Reserve("reading "+name, 4*int64(len(data))); err != nil {
		return "", err
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", fmt.Errorf("cannot decode %s: %w", name, err)
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", fmt.Errorf("%s has NUL bytes, so it is a binary file or UTF-16 without a byte-order mark: save MLIR text as UTF-8", name)
	}
	return strings.ReplaceAll(strings.ReplaceAll(strings.TrimLeft(string(data), "\uFEFF"), "\r\n", "\n"), "\r", "\n"), nil
}
