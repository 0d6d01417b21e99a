package shader

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/spvfront"
	"github.com/vkrun/vkrun/internal/source"
	"github.com/vkrun/vkrun/internal/spv"
)

// A binding that is declared twice has the types of the declaration that is writable, and among those of the first with
// floats. An array of descriptors with no length reaches to the last one that a flag names.

// describeVulkan adds the buffers in order of set and binding, and then the push constants.
// A flag may name what the shader declares and does not use.
func (d *describer) describeVulkan() error {
	bindings, push := slices.Clone(d.Point.Bindings), d.Point.PushBlock
	for _, b := range d.Module.Bindings {
		if !slices.ContainsFunc(d.Point.Bindings, func(used spv.Binding) bool { return slotOf(used) == slotOf(b) }) {
			bindings = append(bindings, b)
		}
	}
	slices.SortStableFunc(bindings, func(a, b spv.Binding) int { return cmp.Or(a.Set-b.Set, a.Binding-b.Binding) })
	for len(bindings) > 0 {
		n := 1
		for n < len(bindings) && slotOf(bindings[n]) == slotOf(bindings[0]) {
			n++
		}
		if err := d.addBinding(bindings[:n]); err != nil {
			return err
		}
		bindings = bindings[n:]
	}
	for _, inst := range d.Module.Instructions {
		if inst.Op != spv.OpVariable || inst.Words[0] != spv.StorageClassPushConstant {
			continue
		}
		if block := d.Module.Definition(inst.Type).Words[1]; block == push || push == 0 {
			return d.addPush(inst.Result, block)
		}
	}
	return nil
}

func slotOf(b spv.Binding) spvfront.Slot { return spvfront.Slot{Set: b.Set, Binding: b.Binding} }

// namesOf returns the names of a variable and of its block. HLSL's buffers of one type share a block, which then names none.
func (d *describer) namesOf(variable, block uint32) []string {
	names := []string{d.Module.Name(variable)}
	if names[0] == "" || !d.Module.IsWrapper(block) {
		names = append(names, d.Module.Name(block))
	}
	return slices.Compact(slices.DeleteFunc(names, func(name string) bool { return name == "" }))
}

// isBare reports whether the source names the members of a variable by themselves: those of
// a GLSL block with no instance name, of DXC's cbuffers, and the uniforms that DXC and Slang gather.
func (d *describer) isBare(variable, block uint32) bool {
	name := d.Module.Name(variable)
	return name == "" || d.Module.Name(block) == "type."+name || name == "globalParams" || name == "entryPointParams"
}

// isCounter reports whether a block is the counter of an HLSL buffer, as DXC or glslang writes it.
func (d *describer) isCounter(block uint32) bool {
	return d.Module.Name(block) == "type.ACSBuffer.counter" || d.Module.MemberName(block, 0) == "@count"
}

// descriptorsGiven returns the length of an array of descriptors that reaches to the last one that a flag names.
func (d *describer) descriptorsGiven(array *group) (count int) {
	for given := range d.Given {
		name, rest, _ := strings.Cut(given, "[")
		index, _, _ := strings.Cut(rest, "]")
		if i, err := strconv.Atoi(index); err == nil && slices.Contains(slices.Concat(array.names, array.numbers), name) {
			count = max(count, min(i, maxParams)+1)
		}
	}
	return count
}

// isDecorated reports whether all the members of a block have a decoration.
func (d *describer) isDecorated(block, kind uint32) bool {
	for i := range d.Module.Definition(block).Words {
		if _, ok := d.Module.MemberDecoration(block, i, kind); !ok {
			return false
		}
	}
	return true
}

// primary returns the one of a binding's declarations that gives it its types. A tolerance means
// something only to a float, so that is the first with floats among those that may be written.
func (d *describer) primary(aliases []spv.Binding) spv.Binding {
	rank := func(b spv.Binding) (rank int) {
		if fields, _ := d.Module.Fields(b.Block); slices.ContainsFunc(fields, func(f spv.Field) bool { return f.Float }) {
			rank++
		}
		if !d.isDecorated(b.Block, spv.DecorationNonWritable) {
			rank += 2
		}
		return rank
	}
	return slices.MaxFunc(aliases, func(a, b spv.Binding) int { return rank(a) - rank(b) })
}

// addBinding adds the buffer, or the array of them, that some variables share.
func (d *describer) addBinding(aliases []spv.Binding) error {
	b := d.primary(aliases)
	fields, err := d.Module.Fields(b.Block)
	if err != nil {
		return err
	}
	whole := group{
		number: b.Binding, numbers: []string{fmt.Sprintf("%d.%d", b.Set, b.Binding)}, names: d.namesOf(b.Variable, b.Block),
		bare: d.isBare(b.Variable, b.Block), counts: d.isCounter(b.Block), fields: fields, id: len(d.naming),
		unused: !slices.ContainsFunc(d.Point.Bindings, func(used spv.Binding) bool { return slotOf(used) == slotOf(b) }),
	}
	if b.Set == 0 {
		whole.numbers = slices.Insert(whole.numbers, 0, fmt.Sprint(b.Binding))
	}
	whole.title = "binding " + whole.numbers[0]
	count, least, open := 1, int64(0), false
	for _, alias := range aliases {
		if count, least, open = max(count, alias.Count), max(least, alias.Bytes), open || alias.Count == 0; alias.Variable != b.Variable {
			whole.names = append(whole.names, d.namesOf(alias.Variable, alias.Block)...)
		}
	}
	if open {
		given := d.descriptorsGiven(&whole)
		if count = max(count, given); given == 0 && !whole.unused {
			return diag.Textf("%s is an array of descriptors with no length; name the last one, as in %s",
				&whole, source.Flag("--arg", whole.numbers[0]+"[3]=1024:random")).Err()
		}
	}
	for i := range count {
		g := whole
		if count > 1 || open {
			g.names, g.numbers, g.title = indexed(g.names, i), indexed(g.numbers, i), fmt.Sprintf("%s[%d]", g.title, i)
		}
		before := len(d.naming)
		if err := d.addDescriptor(&g, b, least, whole.numbers[0]); err != nil && (!g.unused || len(d.naming) > before) {
			return err
		}
	}
	return nil
}

// addDescriptor adds one buffer of a binding, of at least so many bytes, and those that a uniform block points to.
func (d *describer) addDescriptor(g *group, binding spv.Binding, least int64, label string) error {
	slot, holder := slotOf(binding), len(d.buffers)
	b := buffer{Buffer: Buffer{Slot: slot, Uniform: binding.Uniform, Reads: d.usedReads[slot], Writes: d.usedWrites[slot]}}
	var values, references []spv.Field
	for _, f := range g.fields {
		if b.Uniform && d.isReference(g, f) {
			references = append(references, f)
		} else {
			values = append(values, f)
		}
	}
	switch g.fields = values; {
	case len(values) > 0 || len(references) == 0:
		block, err := d.addBuffer(g, b)
		if err != nil {
			return err
		}
		block.Bytes, block.Label = max(block.Bytes, least), label
	case least > maxPassedBytes:
		return fmt.Errorf("%s has more than %d bytes", g, maxPassedBytes)
	case !g.unused:
		b.blank = least
		d.buffers = append(d.buffers, &b)
	}
	for _, f := range references {
		if err := d.addReference(g, f, holder); err != nil {
			return err
		}
	}
	return nil
}

// indexed returns the names of an element of an array, and then those of the array.
func indexed(names []string, i int) (all []string) {
	for _, name := range names {
		all = append(all, fmt.Sprintf("%s[%d]", name, i))
	}
	return append(all, names...)
}

func (d *describer) addPush(variable, block uint32) error {
	fields, err := d.Module.Fields(block)
	g := &group{
		number: -1, names: append(d.namesOf(variable, block), "push"), title: "the push constants",
		bare: true, fields: fields, id: len(d.naming), unused: d.Point.Push == nil,
	}
	v := &passed{places: map[int][]int64{}}
	if !g.unused {
		if v.bytes = (d.Point.Push.Bytes + 3) &^ 3; v.bytes > maxPassedBytes {
			return fmt.Errorf("the push constants have more than %d bytes", maxPassedBytes)
		}
		d.values = append(d.values, v)
	}
	for i := 0; i < len(fields) && err == nil; i++ {
		if f := fields[i]; d.isReference(g, f) {
			err = d.addReference(g, f, inPush)
		} else {
			err = d.addValue(g, f, v)
		}
	}
	if g.unused {
		return nil // what no flag can give need not be given
	}
	return err
}
