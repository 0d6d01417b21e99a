package workaround

import (
	"slices"

	"github.com/vkrun/vkrun/internal/target"
)

// A Habit is what some drivers are known to do, although no specification makes them.
// For any other target the compiler emits code that is right without it.
type Habit uint8

// The habits. testdata/kernels/portability has a kernel that shows each.
const (
	// KeepsSpecialValues says that GLSL.std.450 treats NaN, infinities and the sign of zero as IEEE 754 does.
	KeepsSpecialValues Habit = iota
	// OrdersLanes says that linear ids fill subgroups in order, if the workgroup is one row or its rows are whole subgroups.
	OrdersLanes
	// Reconverges says that the lanes of a subgroup meet again after every branch and loop.
	Reconverges
)

// Interpreter is the driver's name of the SPIR-V interpreter, where it does not act as the worst device.
const Interpreter = "vkrun"

var interpreter = &Driver{Matches: func(t *target.Target) bool { return t.Driver.Name == Interpreter }}

var habits = [...][]*Driver{
	KeepsSpecialValues: {NVIDIA, Lavapipe, interpreter},
	OrdersLanes:        {NVIDIA, Lavapipe, PoCL, interpreter},
	Reconverges:        {Lavapipe, PoCL, interpreter},
}

// KnownOf reports whether a target's driver is known to have the habit.
func (h Habit) KnownOf(t *target.Target) bool {
	return slices.ContainsFunc(habits[h], func(d *Driver) bool { return d.Matches(t) })
}
