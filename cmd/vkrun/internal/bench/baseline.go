package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vkrun/vkrun/internal/diag"
)

const (
	// maxBaselineBytes bounds a stored report.
	maxBaselineBytes = 64 << 20
	// shortest is less than any clock's tick, in seconds.
	shortest = 1e-15
)

// Load reads a report that --out saved.
func Load(path string) (*Report, error) {
	return ReadBaseline(path, "baseline", "bench", maxBaselineBytes, parse)
}

// ReadBaseline gives parse a file, of which it reads one byte more than the limit. Errors say what the file was to be, and which command saves one.
func ReadBaseline[R any](path, what, command string, limit int64, parse func([]byte) (*R, error)) (*R, error) {
	hint := diag.Textf("save one with %s of %s", diag.Flag("--out"), command)
	f, err := os.Open(path)
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "cannot read the baseline: %v", err).Hint("%s", hint)
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), limit+1))
	var r *R
	if err == nil {
		r, err = parse(data)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok { // whose words are of Go's types
		err = fmt.Errorf("the JSON %s at byte %d is of the wrong kind", wrong.Value, wrong.Offset)
	}
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s is no %s: %v", path, what, err).Hint("%s", hint)
	}
	return r, nil
}

func parse(data []byte) (*Report, error) {
	if len(data) > maxBaselineBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxBaselineBytes>>20)
	}
	var r Report
	err := json.Unmarshal(data, &r)
	switch {
	case r.Schema != 0 && r.Schema != Schema:
		return nil, fmt.Errorf("it has schema %d, and this vkrun reads schema %d", r.Schema, Schema)
	case err != nil:
		return nil, err
	case r.Schema == 0 || len(r.Results) == 0 || slices.Contains(r.Results, nil):
		return nil, errors.New("it lacks a schema or results")
	}
	for _, result := range r.Results {
		if s := result.Score; s != nil && (s.Median != 0 && s.Median < shortest || len(s.Rounds) == 0 || len(s.Rounds) > rounds || slices.Min(s.Rounds) < 0 || s.Drift.isDamaged(s.Median)) {
			return nil, fmt.Errorf("the times of %q are damaged", result.Name)
		}
	}
	return &r, nil
}
