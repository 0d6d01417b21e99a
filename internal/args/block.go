package args

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/source"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/value/input"
)

// Each member of a shader's block is an argument with a type of its own. Its value is made
// as a dense array, and then copied to its place in the buffer that the members share.

// noLength is the length of a runtime array that no flag has given.
const noLength = -1

// cutShape splits [SHAPE:]VALUE. A shape alone has random values.
func cutShape(text string) (shape, rest string) {
	if shape, rest, found := strings.Cut(text, ":"); found && !strings.HasPrefix(text, "@") {
		return shape, cmp.Or(rest, "random")
	}
	return "", text
}

// isOpen reports whether the argument lies in a runtime array.
func (arg *Argument) isOpen() bool {
	return arg.Member != nil && len(arg.Type.Shape) > 0 && arg.Type.Shape[0] == value.Dynamic
}

// scalars returns how many numbers an argument has, or each element of its runtime array.
func (arg *Argument) scalars() int64 {
	switch _, lanes := arg.Type.Leaf(); {
	case arg.isOpen():
		return value.Count(arg.Type.Shape[1:])
	case arg.Member != nil:
		return value.Count(arg.Type.Shape)
	default:
		return int64(lanes)
	}
}

func (list List) members(block *entry.Block) List {
	return slices.DeleteFunc(slices.Clone(list), func(arg *Argument) bool { return arg.Member == nil || arg.Member.Block != block })
}

// share returns the flag that each of some arguments gets of one that names them all. A list is dealt out in order.
func (list List) share(positions []int, flag string, a spec.Assignment) ([]spec.Assignment, error) {
	shares := slices.Repeat([]spec.Assignment{a}, len(positions))
	if len(positions) == 1 {
		return shares, nil
	}
	var labels []string
	var total int64
	open := false
	for _, i := range positions {
		labels, total, open = append(labels, list[i].Label), total+list[i].scalars(), open || list[i].isOpen()
	}
	_, text := cutShape(a.Value)
	items := strings.Split(strings.Trim(text, "[]"), ",")
	switch {
	case flag == "save" || strings.HasPrefix(text, "@") || len(items) > 1 && open:
		return nil, fmt.Errorf("%s has several members, so name one of %s", a.Arg, diag.List(labels))
	case len(items) == 1:
		return shares, nil
	case int64(len(items)) != total:
		return nil, fmt.Errorf("the list has %d numbers, and %s take %d", len(items), diag.List(labels), total)
	}
	for k, i := range positions {
		shares[k].Value, items = strings.Join(items[:list[i].scalars()], ","), items[list[i].scalars():]
	}
	return shares, nil
}

// takeLength reads the shape in a member's flag. One number is the length of the runtime array, and several count scalars.
func (arg *Argument) takeLength() error {
	shape, _ := cutShape(arg.Given)
	if shape == "" {
		return nil
	}
	count, sizes := int64(1), strings.Split(strings.TrimSuffix(shape, "x"+arg.Type.Elem.String()), "x")
	for _, size := range sizes {
		n, err := strconv.ParseInt(size, 10, 64)
		if err != nil || n < 1 {
			return fmt.Errorf("%q is not a length such as 1024", shape)
		} else if n > input.MaxBytes/count {
			return fmt.Errorf("%s is past the limit of %s for one buffer", shape, diag.FormatBytes(input.MaxBytes))
		}
		count *= n
	}
	if len(sizes) > 1 && arg.isOpen() {
		if count%arg.scalars() != 0 {
			return fmt.Errorf("shape %s does not fit %s", shape, arg.Type)
		}
		count /= arg.scalars()
	}
	if arg.Member.Block.Stride > 0 {
		arg.length = count
	} else if count != arg.scalars() && (len(arg.Type.Shape) == 0 || count != arg.Type.Shape[0]) {
		return fmt.Errorf("%s has no runtime array to take a length, and %s is %s", arg.Member.Block.Name, arg.Name, arg.Type)
	}
	return nil
}

// parseBlock settles the length of the runtime array of a block, whose members the list has, and checks their values.
func (list List) parseBlock(ctx context.Context, e *entry.Entry) error {
	length, err := list.agreeOnLength(ctx, e)
	if err != nil {
		return err
	}
	block := list[0].Member.Block
	if length > input.MaxBytes/max(block.Stride, 1) || block.Bytes > input.MaxBytes {
		return diag.Errorf(list[0].Pos, diag.Input, "%s is past the limit of %s for one buffer", block.Name, diag.FormatBytes(input.MaxBytes))
	}
	for _, arg := range list {
		if arg.length = length; arg.recipe != nil {
			continue
		}
		t := arg.Type
		if arg.isOpen() {
			t = value.Ranked(t.String(), slices.Concat([]int64{length}, t.Shape[1:]), t.Elem, nil)
		}
		_, text := cutShape(arg.Given)
		if err := arg.parse(ctx, e, t, text); err != nil {
			return err
		}
	}
	return nil
}

// agreeOnLength returns the length that the members' flags give, by a shape, a file or a list. It parses those of the last two kinds.
func (list List) agreeOnLength(ctx context.Context, e *entry.Entry) (int64, error) {
	var first, open *Argument
	for _, arg := range list {
		if !arg.isOpen() {
			continue
		}
		if shape, text := cutShape(arg.Given); shape == "" && (strings.HasPrefix(text, "@") || strings.Contains(text, ",")) {
			if err := arg.parse(ctx, e, arg.Type, text); err != nil {
				return 0, err
			}
			arg.length = arg.recipe.Shape()[0]
		}
		switch open = cmp.Or(open, arg); {
		case arg.length == noLength:
		case first == nil:
			first = arg
		case arg.length != first.length:
			return 0, diag.Errorf(arg.flag.Pos(), diag.Input, "%s and %s lie in one array, and are given %d and %d elements", first.Name, arg.Name, first.length, arg.length)
		}
	}
	switch block := list[0].Member.Block; {
	case first != nil:
		return first.length, nil
	case open == nil || block.DefaultLength > 0:
		return block.DefaultLength, nil
	case open.flag != nil:
		return 0, diag.Errorf(open.Pos, diag.Input, "%s of type %s needs a length", open.Name, open.Type).
			Hint("put it ahead of the value, as in %s", source.Flag("--arg", open.flag.Arg+"=1024:"+open.Given))
	default:
		return 0, diag.Errorf(open.Pos, diag.Input, "%s of type %s needs a length", open.Name, open.Type).
			Hint("add %s", source.Flag("--arg", block.Label+"=1024:random"))
	}
}

// fillsBlock reports whether a member's dense value is all of its block.
func (arg *Argument) fillsBlock() bool {
	m := arg.Member
	return m.Offset == 0 && arg.recipe.Bytes == m.Block.Size(arg.length) && slices.Equal(m.Strides, value.NewView(nil, nil, arg.recipe.Shape()).Strides)
}

// blockBytes returns what placeMembers allocates.
func (list List) blockBytes() (total int64) {
	counted := map[*entry.Block]bool{}
	for _, arg := range list {
		if m := arg.Member; m != nil && !counted[m.Block] && !arg.fillsBlock() {
			total, counted[m.Block] = total+m.Block.Size(arg.length), true
		}
	}
	return total
}

// placeMembers moves the values of members into their blocks. Padding is zero.
func (list List) placeMembers() {
	buffers := map[*entry.Block]*value.Buffer{}
	for _, arg := range list {
		m := arg.Member
		if m == nil {
			continue
		}
		dense := arg.Value.View
		if buffers[m.Block] == nil && arg.fillsBlock() {
			buffers[m.Block] = dense.Buffer
			continue
		}
		if buffers[m.Block] == nil {
			buffers[m.Block] = &value.Buffer{Name: m.Block.Name, Data: make([]byte, m.Block.Size(arg.length))}
		}
		view := &value.View{Buffer: buffers[m.Block], Elem: dense.Elem, ByteShift: m.Offset, Sizes: dense.Sizes, Strides: m.Strides}
		data, size := dense.Buffer.Data, dense.Elem.Size()
		for at := range value.Offsets(view) {
			data = data[copy(view.Buffer.Data[at:], data[:size]):]
		}
		arg.Value.View = view
	}
}
