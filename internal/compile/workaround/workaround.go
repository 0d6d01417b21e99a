// Package workaround is the table of what the compiler does to avoid the faults of drivers.
//
// Each [Toggle] has a row in table.go, with its faults, their reduced kernels and the drivers
// that get it by default. A [Choice] is the value of --workarounds; it resolves to the [Set]
// that the passes consult. The passes never ask which driver they compile for.
package workaround

//go:generate go run ./gendoc ../../../docs/reference/drivers.md

import (
	"slices"

	"github.com/vkrun/vkrun/internal/target"
)

// Toggle is one workaround.
type Toggle uint8

// String returns the name that --workarounds takes.
func (t Toggle) String() string { return table[t].name }

// Assumes returns what a driver must guarantee, beyond its specification, for the
// workaround to be correct. It is empty if the workaround is correct everywhere.
func (t Toggle) Assumes() string { return table[t].assumes }

// Faults returns the driver faults that the workaround avoids.
func (t Toggle) Faults() []Fault { return table[t].faults }

// Toggles returns every toggle, in the order of the table.
func Toggles() []Toggle {
	all := make([]Toggle, numToggles)
	for i := range all {
		all[i] = Toggle(i)
	}
	return all
}

// isDefault reports whether auto turns the toggle on for a target.
func (t Toggle) isDefault(on *target.Target) bool {
	return slices.ContainsFunc(table[t].auto, func(d *Driver) bool { return d.Matches(on) })
}

// SafeFor reports whether the workaround is known to keep results correct on a target.
func (t Toggle) SafeFor(on *target.Target) bool { return t.Assumes() == "" || t.isDefault(on) }

// Set is a set of toggles. The zero value is empty.
type Set uint64

// Of returns the set of the given toggles.
func Of(toggles ...Toggle) Set {
	var s Set
	for _, t := range toggles {
		s |= 1 << t
	}
	return s
}

// Has reports whether a toggle is in the set.
func (s Set) Has(t Toggle) bool { return s&Of(t) != 0 }

// Toggles returns the members, in the order of the table.
func (s Set) Toggles() []Toggle {
	return slices.DeleteFunc(Toggles(), func(t Toggle) bool { return !s.Has(t) })
}
