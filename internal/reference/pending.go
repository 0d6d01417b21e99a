package reference

import (
	"context"
	"errors"
	"io"

	"github.com/vkrun/vkrun/internal/mlir"
)

const laneBits = 12

type lanes = []uint16

// Outcome describes what a launch left in one buffer.
type Outcome struct{}

func (r *Result) Outcome(b *Buffer) *Outcome                  { return r.outcomes[b] }
func (o *Outcome) Written() bool                              { return false }
func (o *Outcome) Plain() bool                                { return true }
func (o *Outcome) At(at int) (tolerance float64, c Certainty) { return 0, Certain }
func (o *Outcome) Writer(at int) (Access, bool)               { return Access{}, false }

// Host is what a host function needs from outside.
type Host struct {
	Stdout io.Writer
	Launch func(ctx context.Context, site *mlir.Op, l Launch) error
	Call   func(ctx context.Context, site *mlir.Op, name string, args []Value) ([]Value, error)
}

func Writes(kernel *mlir.Op) []bool { return make([]bool, len(kernel.Params())) }

func Run(ctx context.Context, l Launch, o Options) (*Result, error) {
	return nil, errors.ErrUnsupported
}

func RunHost(ctx context.Context, fn *mlir.Op, args []Value, h Host) ([]Value, error) {
	return nil, errors.ErrUnsupported
}
