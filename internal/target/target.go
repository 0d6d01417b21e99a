// Package target describes what a kernel is compiled for: the flavour and
// version of SPIR-V, capabilities, extensions, device features and limits.
//
// A Target is never changed once it is in use; Without and Intersect return
// copies.
package target

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Flavor is the dialect of SPIR-V that a runtime consumes.
type Flavor string

// The two flavours.
const (
	Vulkan Flavor = "vulkan" // the Shader capability
	OpenCL Flavor = "opencl" // the Kernel capability
)

// Version is the minor number of a version 1.x of SPIR-V.
type Version int

// The versions of SPIR-V.
const (
	V1_0 Version = iota
	V1_1
	V1_2
	V1_3
	V1_4
	V1_5
	V1_6
)

func (v Version) String() string { return fmt.Sprintf("1.%d", int(v)) }

// Limits bounds a kernel's resources. Zero means that no bound is known.
type Limits struct {
	Block          [3]int // invocations along each axis of a workgroup
	Invocations    int    // invocations in a workgroup
	SharedBytes    int    // workgroup memory
	PushBytes      int    // push constants
	StorageBuffers int    // bindings of one kernel
}

// Subgroup gives the size of subgroups.
type Subgroup struct {
	Size     int // what a kernel gets unless it asks; zero if unknown
	Min, Max int // the powers of two that it may ask for; zero without size control
	// PerWorkgroup, unless zero, bounds the subgroups of a workgroup that asks for a size.
	PerWorkgroup int
}

// Fits reports whether a workgroup may ask for subgroups of a size, as far as their number goes.
func (s Subgroup) Fits(size, invocations int) bool {
	return s.PerWorkgroup == 0 || invocations <= size*s.PerWorkgroup
}

// For returns the sizes that a workgroup of so many invocations can have. The default is always among them.
func (s Subgroup) For(invocations int) Subgroup {
	for s.Min != 0 && s.Min < s.Size && !s.Fits(s.Min, invocations) {
		s.Min *= 2
	}
	for s.Max > s.Size && !s.Fits(2*s.Size, invocations) {
		s.Max /= 2
	}
	return s
}

// CanRequire reports whether a kernel can be given subgroups of n invocations.
func (s Subgroup) CanRequire(n int) bool {
	if s.Max == 0 {
		return n == s.Size
	}
	return s.Min <= n && n <= s.Max && n&(n-1) == 0
}

// Matrix is one multiplication that cooperative matrices support: M×K times
// K×N plus M×N. Element types are spelt f16, bf16, f32, s8, u8, s32 and so on.
type Matrix struct {
	M, N, K         int
	A, B, C, Result string
}

// Driver is how a device identifies itself. Only the table of workarounds reads it.
type Driver struct {
	Name       string // with its version
	Device     string
	Extensions []string // of OpenCL
}

// Lacks says which of the parts of OpenCL that are optional, and that no capability stands for, a device lacks.
type Lacks struct {
	// WorkgroupAtomics and DeviceAtomics are atomics of those scopes, and OrderedAtomics those that acquire or release.
	WorkgroupAtomics, DeviceAtomics, OrderedAtomics bool
	// SequentialBarriers are sequentially consistent. A device that lacks them has those that acquire and release.
	SequentialBarriers bool
	// ProgramGlobals are variables of the binary in global memory.
	ProgramGlobals bool
}

// Target is an environment to compile for.
type Target struct {
	Name     string // for messages: "vulkan1.1", or a device's name
	Flavor   Flavor
	Version  Version // the newest version of SPIR-V that it takes
	Limits   Limits
	Subgroup Subgroup
	// Matrices lists the supported shapes. Where it is empty although the
	// target has CooperativeMatrixKHR, the shapes are unknown and any is taken.
	Matrices []Matrix
	// Software says that a processor runs the invocations in turns, so that a barrier
	// costs much and workgroup memory saves nothing.
	Software bool
	// Driver is zero unless the target is a device, or was intersected with one.
	Driver Driver
	// Lacks is zero except on an OpenCL device.
	Lacks Lacks
	// AddressBits is the width of an OpenCL device's pointers, or zero where a binary may choose.
	AddressBits int

	capabilities map[Capability]bool
	extensions   map[string]bool // of SPIR-V
	features     map[string]bool // of Vulkan, by the name of the structure member or extension
}

// Has reports whether the target has a capability, directly or by implication.
func (t *Target) Has(c Capability) bool { return t.capabilities[c] }

// HasExtension reports whether the target takes an extension of SPIR-V.
func (t *Target) HasExtension(name string) bool { return t.extensions[name] }

// HasFeature reports whether the target has a Vulkan extension, or a feature such as
// shaderSharedFloat32AtomicAdd. Features tell apart what one capability
// covers. A target that is not a Vulkan device has every feature that goes
// with its capabilities.
func (t *Target) HasFeature(name string) bool { return t.features[name] }

// HasMatrix reports whether cooperative matrices support a multiplication.
func (t *Target) HasMatrix(m Matrix) bool {
	return t.Has(CooperativeMatrixKHR) && (len(t.Matrices) == 0 || slices.Contains(t.Matrices, m))
}

// Capabilities returns the target's capabilities in order of name.
func (t *Target) Capabilities() []Capability { return slices.Sorted(maps.Keys(t.capabilities)) }

// Clone returns a copy whose exported fields may be changed.
func (t *Target) Clone() *Target {
	c := *t
	c.capabilities = maps.Clone(t.capabilities)
	c.extensions = maps.Clone(t.extensions)
	c.features = maps.Clone(t.features)
	return &c
}

// Without returns a copy that lacks the named capabilities and all that imply
// them. Names match whatever their case; an unknown one is an error.
func (t *Target) Without(names ...string) (*Target, error) {
	hidden := make([]Capability, len(names))
	for i, name := range names {
		var ok bool
		if hidden[i], ok = findCapability(strings.TrimSpace(name)); !ok {
			return nil, fmt.Errorf("unknown capability %q; those that can be hidden are %s", name, hideable())
		}
	}
	return t.Lacking(hidden...), nil
}

// Lacking returns a copy that lacks some capabilities and all that imply them.
func (t *Target) Lacking(hidden ...Capability) *Target {
	c := t.Clone()
	maps.DeleteFunc(c.capabilities, func(have Capability, _ bool) bool { return slices.ContainsFunc(hidden, have.Implies) })
	c.dropOrphanFeatures()
	return c
}

// Intersect returns what both t and the device have, under t's name, with the
// device's limits, subgroups and matrix shapes. It keeps the device's float
// controls and reconvergence, without which the device may not give the results that MLIR defines.
func (t *Target) Intersect(device *Target) *Target {
	c := device.Clone()
	c.Name, c.Version = t.Name, min(t.Version, device.Version)
	maps.DeleteFunc(c.capabilities, func(have Capability, _ bool) bool {
		extension, _, _ := have.Source()
		return !t.Has(have) && extension != extFloatControls
	})
	kept := []string{extFloatControls, ExtSubgroupUniformFlow, ExtMaximalReconvergence}
	maps.DeleteFunc(c.extensions, func(have string, _ bool) bool { return !t.HasExtension(have) && !slices.Contains(kept, have) })
	c.dropOrphanFeatures()
	return c
}

func newTarget(name string, flavor Flavor, version Version) *Target {
	return &Target{
		Name: name, Flavor: flavor, Version: version,
		capabilities: map[Capability]bool{},
		extensions:   map[string]bool{},
		features:     map[string]bool{},
	}
}

// add grants capabilities and those that they imply.
func (t *Target) add(capabilities ...Capability) {
	for _, c := range capabilities {
		t.capabilities[c] = true
		if row, ok := c.row(); ok && row.implies != "" {
			t.add(row.implies)
		}
	}
}

// addExtensions grants the extensions that the target's capabilities need.
func (t *Target) addExtensions() {
	for _, row := range capabilityTable {
		if t.Has(row.name) && row.extension != "" {
			t.extensions[row.extension] = true
		}
	}
}

// addFeatures grants every feature that goes with the target's capabilities.
func (t *Target) addFeatures() {
	for _, row := range capabilityTable {
		if t.Has(row.name) {
			for feature := range strings.FieldsSeq(row.features) {
				t.features[feature] = true
			}
		}
	}
	for _, feature := range impliedFeatures {
		t.features[feature] = true
	}
}

// dropOrphanFeatures removes the features of capabilities that are gone.
func (t *Target) dropOrphanFeatures() {
	for _, row := range capabilityTable {
		if !t.Has(row.name) {
			for feature := range strings.FieldsSeq(row.features) {
				delete(t.features, feature)
			}
		}
	}
}
