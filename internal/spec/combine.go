package spec

import (
	"iter"
	"maps"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/source"
)

// With returns the Spec that the flags of s followed by those of each later one would give.
func (s Spec) With(later ...Spec) Spec {
	s.Templates, s.Overridden = maps.Clone(s.Templates), slices.Clip(s.Overridden)
	for _, next := range later {
		for f := range flagsInOrder() {
			if len(f.field.format(&next))+len(next.Templates[f.name]) == 0 {
				continue
			}
			s.makeWayFor(f)
			f.field.overlay(&s, &next)
			s.addTemplates(f, next.Templates[f.name]...)
		}
		s.Overridden = append(s.Overridden, next.Overridden...)
	}
	return s
}

// flagsInOrder yields the flags that have a field: first those that reset others, so that they spare their own Spec's.
func flagsInOrder() iter.Seq[*flag] {
	return func(yield func(*flag) bool) {
		for _, resets := range []bool{true, false} {
			for i := range table {
				if f := &table[i]; f.field != nil && (len(f.resets) > 0) == resets && !yield(f) {
					return
				}
			}
		}
	}
}

// makeWayFor removes what a new value of a flag replaces.
func (s *Spec) makeWayFor(f *flag) {
	replaced := f.resets
	if f.field.lastWins() {
		replaced = append([]string{f.name}, replaced...)
	}
	for _, name := range replaced {
		lookup(name).field.clear(s)
		s.Overridden = append(s.Overridden, s.Templates[name]...)
		delete(s.Templates, name)
	}
}

func (s *Spec) addTemplates(f *flag, templates ...Assignment) {
	if len(templates) == 0 {
		return
	}
	if s.Templates == nil {
		s.Templates = map[string][]Assignment{}
	}
	s.Templates[f.name] = slices.Concat(s.Templates[f.name], templates)
}

// Split returns a Spec for each thing that an expanded one sets, down to the items
// of its lists. Combined by With they give it again.
func (s *Spec) Split() (parts []Spec) {
	for f := range flagsInOrder() {
		parts = append(parts, f.field.split(s)...)
	}
	return parts
}

// Words returns a command line that Parse reads as s. It is for people: to repeat a run, or to save it in a file.
func (s *Spec) Words() (words []string) {
	for f := range flagsInOrder() {
		values := f.field.format(s)
		for _, template := range s.Templates[f.name] {
			values = append(values, template.Value)
		}
		for _, value := range values {
			switch {
			case f.value == "" && value == "true":
				words = append(words, f.spelling())
			case f.value == "":
				words = append(words, f.spelling()+"="+value)
			case f.short == "O" && len(value) == 1:
				words = append(words, f.spelling()+value)
			default:
				words = append(words, f.spelling(), value)
			}
		}
	}
	return words
}

// CommandLineOnly reports whether s has a flag that a "// vkrun:" line may not.
func (s *Spec) CommandLineOnly() bool {
	return slices.ContainsFunc(table, func(f flag) bool { return f.commandLineOnly && len(f.field.format(s)) > 0 })
}

// Setting returns the flags of an expanded Spec for a message.
func (s *Spec) Setting() diag.Setting {
	var parts []diag.Setting
	for f := range flagsInOrder() {
		for _, value := range f.field.format(s) {
			if f.value == "" && value == "true" {
				parts = append(parts, diag.Switch(f.spelling()))
			} else {
				parts = append(parts, source.Flag(f.spelling(), value))
			}
		}
	}
	return diag.Flags(parts...)
}
