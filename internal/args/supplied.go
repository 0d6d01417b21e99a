package args

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/value/npy"
)

// Supplied is a value that a calling program holds in memory, and that an --arg or --expect stands for.
type Supplied struct {
	// Array takes the place of the flag's file, and is never changed. If it is nil, the flag's text is one number.
	Array *npy.Array
	// Arrays with the same Group, unless it is 0, overlap in the caller's memory. Each starts Offset bytes into it.
	Group  int
	Offset int64
	// Tangled says that dense copies cannot overlap as the arrays of the group do, so that Offset means nothing.
	Tangled bool
	// OverlapsItself says that some of its elements are one in the caller's memory.
	OverlapsItself bool
}

type suppliedKey struct{}

// WithSupplied returns a context in which some flags stand for values in memory.
// The key of an array is the flag's VALUE, and that of a number its whole N=VALUE.
func WithSupplied(ctx context.Context, byFlag map[string]*Supplied) context.Context {
	return context.WithValue(ctx, suppliedKey{}, byFlag)
}

// suppliedFor returns nil for an ordinary flag.
func suppliedFor(ctx context.Context, a spec.Assignment) *Supplied {
	byFlag, _ := ctx.Value(suppliedKey{}).(map[string]*Supplied)
	if a.InFile() {
		return nil
	}
	return cmp.Or(byFlag[a.Value], byFlag[a.String()])
}

func (s *Supplied) array() *npy.Array {
	if s == nil {
		return nil
	}
	return s.Array
}

// checkSupplied refuses a number for an array, which a flag would take as a fill.
func (arg *Argument) checkSupplied() error {
	isArray := arg.Type.IsBuffer() && (arg.Member == nil || len(arg.Type.Shape) > 0)
	if arg.supplied != nil && arg.supplied.Array == nil && isArray {
		return diag.Errorf(arg.Pos, diag.Input, "%s of type %s needs an array, and is given the number %s", arg.Name, arg.Type, arg.Given)
	}
	return nil
}

// isMemory reports whether the argument is a buffer that the program shares with its caller. A tensor is a value.
func (arg *Argument) isMemory(e *entry.Entry) bool {
	return arg.Type.IsBuffer() && (e.Op() == nil || !e.Op().Params()[arg.position].Type.IsTensor())
}

// findAliases marks the arguments that have to share a buffer: those that overlap, if one of them may be written.
// It refuses an overlap that the kernel would not see. The writer is e, or a later form of it.
func (list List) findAliases(e, writer *entry.Entry) error {
	overlapping := slices.DeleteFunc(slices.Clone(list), func(arg *Argument) bool {
		s := arg.supplied
		return s == nil || s.Group == 0 && !s.OverlapsItself || !arg.isMemory(e)
	})
	if len(overlapping) == 0 {
		return nil
	}
	writes := writer.Writes()
	for _, arg := range overlapping {
		if !writes[arg.position] {
			continue
		}
		if arg.supplied.OverlapsItself {
			return diag.Errorf(arg.Pos, diag.Input, "argument %d may be written, but its elements overlap each other", arg.Number).Hint("pass a copy")
		}
		group := slices.DeleteFunc(slices.Clone(overlapping), func(other *Argument) bool { return other.supplied.Group != arg.supplied.Group })
		for _, other := range group {
			if other == arg {
				continue
			}
			if arg.supplied.Tangled {
				return diag.Errorf(arg.Pos, diag.Input, "argument %d may be written, but overlaps argument %d with other strides or types", arg.Number, other.Number).
					Hint("pass a copy of one of them")
			}
			sameLayout := arg.Type.String() == other.Type.String() && arg.supplied.Offset == other.supplied.Offset && slices.Equal(arg.recipe.Shape(), other.recipe.Shape())
			dense := arg.recipe.IsDense() && other.recipe.IsDense()
			if e.Op() == nil || arg.Scalar() != other.Scalar() || !sameLayout && !dense {
				return diag.Errorf(other.Pos, diag.Input, "%s and %s overlap and one is written, which takes MLIR memrefs of one element type and layout", arg.Name, other.Name).
					Hint("pass a copy of the one that is only read")
			}
		}
		if len(group) > 1 {
			group[0].aliases = group
		}
	}
	return nil
}

// PassTo prepares the arguments for a later form of their entry too, which may write others.
func (list List) PassTo(e, later *entry.Entry) error {
	if len(later.Params) < len(list) {
		return nil // the comparison refuses such a form
	}
	return list.findAliases(e, later)
}

// joinAliases moves the values of arguments that overlap into one buffer.
func (list List) joinAliases() error {
	for _, first := range list {
		if first.aliases == nil {
			continue
		}
		var size int64
		for _, arg := range first.aliases {
			size = max(size, arg.supplied.Offset+arg.recipe.Bytes)
		}
		if err := memlimit.Reserve("the arguments that overlap", size); err != nil {
			return err
		}
		shared := &value.Buffer{Name: first.Name, Data: make([]byte, size)}
		for _, arg := range first.aliases {
			view := *arg.Value.View
			copy(shared.Data[arg.supplied.Offset:], view.Buffer.Data)
			view.Buffer, view.ByteShift = shared, arg.supplied.Offset
			arg.Value.View = &view
		}
	}
	return nil
}

// Changed returns the new contents of each supplied array that the run has changed.
func (list List) Changed(e *entry.Entry) map[*Supplied][]byte {
	changed := map[*Supplied][]byte{}
	writes := e.Writes()
	for i, arg := range list {
		if array := arg.supplied.array(); array != nil && arg.isMemory(e) && writes[i] {
			if data := value.Gather(arg.Value.View); !bytes.Equal(data, array.Data) {
				changed[arg.supplied] = data
			}
		}
	}
	return changed
}
