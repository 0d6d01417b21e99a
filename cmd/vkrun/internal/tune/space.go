package tune

import (
	"slices"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/bench"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
	"github.com/vkrun/vkrun/internal/spec"
)

// defaultBlocks is what is tried when nothing else is asked for.
const defaultBlocks = "32..1024"

// A choice is some of a candidate's flags, and how the user would write them.
type choice struct {
	spec  spec.Spec
	words []string
}

// parseChoice reads a flag with one value from a list.
func parseChoice(flag, value string) (choice, error) {
	parsed, err := spec.Parse(flag, value)
	return choice{parsed, []string{flag, value}}, err
}

func (c choice) with(later choice) choice {
	return choice{c.spec.With(later.spec), slices.Concat(c.words, later.words)}
}

// An axis is the alternatives for one choice.
type axis []choice

// space is all that a search is to try.
type space struct {
	fixed choice // the -D flags with one value
	axes  []axis
	// rescale says that --block is swept and that the grid does not follow it by itself.
	rescale bool
}

func inputError(format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(diag.Pos{}, diag.Input, format, args...)
}

var (
	substitution = lazy.Regexp(`\$\{[^}\n]*\}`)
	blockName    = lazy.Regexp(`\bBLOCK(_[XYZ])?\b`)
	// oneBlock matches a size such as 16,16,1, which is no list.
	oneBlock = lazy.Regexp(`^\d+,\d+,1$`)
)

// blockNames returns which of BLOCK, BLOCK_X, BLOCK_Y and BLOCK_Z a text substitutes.
func blockNames(text string) []string {
	var names []string
	for _, expression := range substitution().FindAllString(text, -1) {
		names = append(names, blockName().FindAllString(expression, -1)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func newSpace(r Request) (*space, error) {
	s := &space{}
	names := blockNames(r.Source.Text + strings.Join(slices.Concat(r.Spec.Words(), r.Defines), "\n"))
	for _, define := range r.Defines {
		name, _, _ := strings.Cut(define, "=")
		names = slices.DeleteFunc(names, func(n string) bool { return n == name })
		if err := s.addDefine(define); err != nil {
			return nil, err
		}
	}
	blocks := r.Blocks
	if len(s.axes) == 0 && len(blocks) == 0 {
		if slices.Equal(names, []string{"BLOCK"}) {
			return s, s.addDefine("BLOCK=" + defaultBlocks)
		}
		blocks = []string{defaultBlocks}
	}
	if err := s.addBlocks(blocks, names); err != nil {
		return nil, err
	}
	count := 1
	for _, a := range s.axes {
		if count *= len(a); count > bench.MaxRuns {
			return nil, inputError("these lists make more candidates than the limit of %d", bench.MaxRuns).Hint("tune a few values at a time")
		}
	}
	return s, nil
}

func (s *space) addDefine(define string) error {
	name, list, ok := strings.Cut(define, "=")
	if !ok {
		return inputError("-D %s: want NAME=VALUE, or a list such as NAME=4,8,16", define)
	}
	values, err := bench.SplitValues(list)
	var a axis
	for _, value := range values {
		c, err := parseChoice("-D", name+"="+value)
		if err != nil {
			return err
		}
		a = append(a, c)
	}
	if len(a) == 1 {
		s.fixed = s.fixed.with(a[0])
	} else {
		s.axes = append(s.axes, a)
	}
	return err
}

// addBlocks adds the axis of --block. Each size also defines the names that stand for it.
func (s *space) addBlocks(lists, names []string) error {
	var a axis
	for _, list := range lists {
		if oneBlock().MatchString(list) {
			list = strings.ReplaceAll(list, ",", "x")
		}
		sizes, err := bench.SplitValues(list)
		if err != nil {
			return err
		}
		for _, size := range sizes {
			c, err := parseChoice("--block", size)
			if err != nil {
				return err
			}
			if block := c.spec.Block; !block.IsZero() { // else it has a ${…}
				values := map[string]int64{"BLOCK": block.Count(), "BLOCK_X": block[0], "BLOCK_Y": block[1], "BLOCK_Z": block[2]}
				for _, name := range names {
					define := spec.Assignment{Arg: name, Value: strconv.FormatInt(values[name], 10)}
					c = c.with(choice{spec.Spec{Defines: []spec.Assignment{define}}, []string{"-D", define.String()}})
				}
			}
			a = append(a, c)
		}
	}
	switch {
	case len(a) == 1 && len(s.axes) > 0:
		s.fixed = s.fixed.with(a[0])
	case len(a) > 0:
		s.rescale, s.axes = len(names) == 0, append(s.axes, a)
	}
	return nil
}

// combinations returns the flags of every candidate; the last axis varies fastest.
func (s *space) combinations() []choice { return bench.Combine([]choice{{}}, s.axes, choice.with) }
