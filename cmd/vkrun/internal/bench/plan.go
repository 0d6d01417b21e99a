package bench

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/source"
	"github.com/vkrun/vkrun/internal/spec"
)

// Plan says what to time: every source with every binary, every flag set and every value of the lists of -D.
type Plan struct {
	Sources []load.Source
	// Spec is the flags for all.
	Spec spec.Spec
	// Binaries are values of --spirv, and FlagSets command lines.
	Binaries, FlagSets []string
	// Compare has the subjects take turns.
	Compare bool
	// Small applies the --small values on any device.
	Small bool
}

// Subject is one thing to check and time.
type Subject struct {
	Name   string
	Source load.Source
	Spec   spec.Spec
	// Defines has its values of the lists of -D.
	Defines map[string]string
}

// An option is some flags of a subject, and how its name shows them.
type option struct {
	spec  spec.Spec
	label string
	swept bool
}

func (s Subject) with(o option) Subject {
	s.Name, s.Spec = strings.TrimSpace(s.Name+" "+o.label), s.Spec.With(o.spec)
	if o.swept {
		defines := map[string]string{o.spec.Defines[0].Arg: o.spec.Defines[0].Value}
		maps.Copy(defines, s.Defines)
		s.Defines = defines
	}
	return s
}

// Combine returns each of all with each combination of choices; the last axis varies fastest.
func Combine[T, C any, Axis ~[]C](all []T, axes []Axis, with func(T, C) T) []T {
	for _, axis := range axes {
		var longer []T
		for _, earlier := range all {
			for _, next := range axis {
				longer = append(longer, with(earlier, next))
			}
		}
		all = longer
	}
	return all
}

// Groups returns the subjects. With Compare, those of a group take turns: there is a group for each
// step of a sweep, unless only the sweep gives something to compare. Without it each is alone.
func (p Plan) Groups() (groups [][]Subject, _ error) {
	shared, sweep := p.sweep()
	variants, err := p.variants()
	if err = cmp.Or(err, p.checkSweep(shared, variants, sweep)); err != nil {
		return nil, err
	}
	var rivals []Subject
	for _, src := range p.Sources {
		rivals = append(rivals, Subject{Name: resultName(src, p.Sources), Source: src, Spec: shared})
	}
	if rivals = Combine(rivals, variants, Subject.with); p.Compare {
		numberRepeats(rivals)
	}
	all := Combine(rivals, sweep, Subject.with)
	switch steps := len(all) / len(rivals); {
	case !p.Compare:
		return slices.Collect(slices.Chunk(all, 1)), nil
	case len(all) == 1:
		return nil, inputError("%s needs two or more things to time", diag.Switch("--compare")).
			Hint("give more files, two binaries with %s, two sets of flags, as in %s, or a list, as in %s",
				diag.Flag("--spirv"), diag.Flags(diag.Flag("--flags", "-O1"), diag.Flag("--flags", "-O2")), diag.Flag("-D", "TILE=8,16"))
	case len(rivals) == 1:
		return [][]Subject{all}, nil
	default:
		groups = make([][]Subject, steps)
		for i, s := range all {
			groups[i%steps] = append(groups[i%steps], s)
		}
		return groups, nil
	}
}

// sweep takes the lists out of the -D flags. What is no list of values, such as the range 0..1, is one value.
func (p Plan) sweep() (shared spec.Spec, axes [][]option) {
	shared, shared.Defines = p.Spec, nil
	for i, define := range p.Spec.Defines {
		values, _ := SplitValues(define.Value)
		if len(values) < 2 && (len(values) == 0 || len(cutList(define.Value)) == 1) {
			shared.Defines = append(shared.Defines, define)
			continue
		}
		if slices.ContainsFunc(p.Spec.Defines[i+1:], func(later spec.Assignment) bool { return later.Arg == define.Arg }) {
			continue
		}
		var axis []option
		for _, define.Value = range values {
			axis = append(axis, option{spec.Spec{Defines: []spec.Assignment{define}}, "-D " + define.String(), true})
		}
		axes = append(axes, axis)
	}
	return shared, axes
}

func (p Plan) variants() (axes [][]option, _ error) {
	var binaries, flagSets []option
	for _, path := range p.Binaries {
		parsed, err := spec.Parse("--spirv", path)
		if err != nil {
			return nil, err
		}
		binaries = append(binaries, option{spec: parsed, label: "--spirv " + path})
	}
	for _, line := range p.FlagSets {
		words, err := source.Split(line)
		if err != nil {
			return nil, inputError("%s: %v", source.Flag("--flags", line), err)
		}
		parsed, err := spec.ParseGroups(spec.CompileFlags|spec.RunFlags, words...)
		if err != nil {
			return nil, err
		}
		flagSets = append(flagSets, option{spec: parsed, label: source.Join(words)})
	}
	return slices.DeleteFunc([][]option{binaries, flagSets}, func(axis []option) bool { return axis == nil }), nil
}

// checkSweep refuses too many subjects, and a list for a name that nothing uses, which would time one thing many times.
func (p Plan) checkSweep(shared spec.Spec, variants, sweep [][]option) error {
	count, first := len(p.Sources), Subject{Spec: shared}
	for _, axis := range slices.Concat(variants, sweep) {
		if count, first = count*len(axis), first.with(axis[0]); count > MaxRuns {
			return inputError("these lists make more runs than the limit of %d", MaxRuns).Hint("sweep a few values at a time")
		}
	}
	for _, axis := range sweep {
		name := axis[0].spec.Defines[0].Arg
		if !slices.ContainsFunc(p.Sources, func(src load.Source) bool {
			program, err := load.Resolve(src, first.Spec, p.Small)
			return err != nil || !slices.Contains(program.Unused, name) // the run reports the error
		}) {
			return inputError("the list for %s has no effect: no file has ${%s}", diag.Flag("-D", name), name)
		}
	}
	return nil
}

// resultName is a file's name alone, so that a baseline holds in another folder,
// unless another of the files has that name too.
func resultName(src load.Source, all []load.Source) string {
	short := func(s load.Source) string { return strings.TrimSuffix(filepath.Base(s.Name), ".mlir") } // a shader keeps its extension, and so differs from its twin
	if slices.ContainsFunc(all, func(other load.Source) bool { return other.Name != src.Name && short(other) == short(src) }) {
		return src.Name
	}
	return short(src)
}

// numberRepeats tells apart subjects of one name, as when a file is compared with itself to see the noise.
func numberRepeats(all []Subject) {
	seen := map[string]int{}
	for i, s := range all {
		if seen[s.Name]++; seen[s.Name] > 1 {
			all[i].Name = fmt.Sprintf("%s#%d", s.Name, seen[s.Name])
		}
	}
}
