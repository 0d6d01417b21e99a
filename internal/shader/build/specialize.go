package build

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/shader"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value/input"
)

// specialize carries out --spec, and --block where the workgroup size is made of specialization constants.
func specialize(p *load.Program, binary []byte) ([]byte, error) {
	if len(p.Spec.Constants) == 0 && p.Spec.Block.IsZero() {
		return binary, nil
	}
	constants, err := spv.SpecConstants(binary)
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s: %w", p.Name, err)
	}
	values := map[uint32]uint64{}
	if m, err := spv.Read(binary); err == nil && !p.Spec.Block.IsZero() { // the caller reads it again
		values = m.BlockConstants(p.Spec.Block.Ints())
	}
	for _, a := range p.Spec.Constants {
		c, err := findConstant(p, constants, a)
		if err != nil {
			return nil, err
		}
		t := shader.TypeOf(c.Element, false)
		if t == nil {
			err = fmt.Errorf("vkrun has no type for floats of %d bits", c.Bits)
		} else {
			values[c.ID], err = input.ParseScalar(t, a.Value)
		}
		if err != nil {
			return nil, diag.Errorf(a.Pos(), diag.Input, "%s: %w", a.Flag("--spec", a.String()), err)
		}
	}
	return spv.Specialize(binary, values)
}

func findConstant(p *load.Program, constants []spv.SpecConstant, a spec.Assignment) (spv.SpecConstant, error) {
	var names []string
	for _, c := range constants {
		if a.Arg == c.Name || a.Arg == fmt.Sprint(c.ID) {
			return c, nil
		}
		names = append(names, strings.TrimSuffix(fmt.Sprintf("%d (%s)", c.ID, c.Name), " ()"))
	}
	return spv.SpecConstant{}, diag.Errorf(a.Pos(), diag.Input, "%s: %s has no such specialization constant", a.Flag("--spec", a.Arg), p.Name).
		Hint("it has %s", cmp.Or(diag.List(names), "none"))
}
