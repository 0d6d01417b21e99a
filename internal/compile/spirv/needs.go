package spirv

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/target"
)

// A binary declares the least version, capabilities and extensions that its code needs. An extension is preferred to a
// newer version, and is left out if the version is needed anyway. Buffers use the StorageBuffer class if the target has
// SPIR-V 1.3, SPV_KHR_storage_buffer_storage_class or SPV_KHR_variable_pointers, and otherwise Uniform with
// BufferBlock.

// needs gathers what a module asks of its target. It keeps the first error;
// emission goes on after one, and its output is dropped.
type needs struct {
	target *target.Target
	err    error
	// pos and origin are those of the op or the declaration being written.
	pos    diag.Pos
	origin string

	version      target.Version
	capabilities map[target.Capability]bool
	extensions   map[string]target.Version // to the version that makes each needless
	features     map[string]bool
}

// always is the version that makes an extension needless when none does.
const always = target.V1_6 + 1

func newNeeds(t *target.Target) needs {
	return needs{
		target:       t,
		capabilities: map[target.Capability]bool{},
		extensions:   map[string]target.Version{},
		features:     map[string]bool{},
	}
}

func (n *needs) fail(d *diag.Diagnostic) {
	if n.err == nil {
		n.err = d
	}
}

// lacks reports that the current op needs something that the target has not.
func (n *needs) lacks(what string) {
	n.fail(diag.Errorf(n.pos, diag.Device, "%s needs %s, which %s lacks", n.origin, what, n.target.Name))
}

// illegal reports IR that legalization should have rewritten.
func (n *needs) illegal(format string, args ...any) {
	n.fail(diag.Errorf(n.pos, diag.Internal, "cannot compile %s: SPIR-V has no %s", n.origin, fmt.Sprintf(format, args...)))
}

// require declares a capability that the target must have.
func (n *needs) require(c target.Capability) {
	if n.capabilities[c] {
		return
	}
	if !n.target.Has(c) {
		n.lacks("the capability " + string(c))
	}
	n.declare(c)
}

// declare adds a capability, with its extension or version and its feature.
func (n *needs) declare(c target.Capability) {
	n.capabilities[c] = true
	switch extension, since, core := c.Source(); {
	case extension == "":
		n.requireVersion(since, "the capability "+string(c))
	case core:
		n.extensions[extension] = since
	default:
		n.extensions[extension] = always
	}
	// Where there are several, the use says which with requireFeature.
	if features := c.Features(); len(features) == 1 && n.target.Flavor == target.Vulkan {
		n.features[features[0]] = true
	}
}

func (n *needs) requireVersion(v target.Version, reason string) {
	if v > n.target.Version {
		n.lacks(fmt.Sprintf("SPIR-V %s for %s", v, reason))
	}
	n.version = max(n.version, v)
}

func (n *needs) requireFeature(name string) {
	if n.target.Flavor != target.Vulkan {
		return
	}
	if !n.target.HasFeature(name) {
		n.lacks("the feature " + name)
	}
	n.features[name] = true
}

// storageBufferClass asks for the StorageBuffer storage class in the cheapest
// way that the target offers, and reports whether there is one.
func (n *needs) storageBufferClass() bool {
	for _, extension := range []string{target.ExtStorageBufferClass, target.ExtVariablePointers} {
		if n.target.HasExtension(extension) {
			n.extensions[extension] = target.V1_3
			return true
		}
	}
	if n.target.Version < target.V1_3 {
		return false
	}
	n.version = max(n.version, target.V1_3)
	return true
}

// capabilityList leaves out GroupNonUniform where another capability implies it.
func (n *needs) capabilityList() []target.Capability {
	all := slices.Sorted(maps.Keys(n.capabilities))
	return slices.DeleteFunc(slices.Clone(all), func(c target.Capability) bool {
		return c == target.GroupNonUniform &&
			slices.ContainsFunc(all, func(other target.Capability) bool { return other != c && other.Implies(c) })
	})
}

// extensionList leaves out the extensions that the version includes.
func (n *needs) extensionList() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(n.extensions)), func(name string) bool {
		return n.extensions[name] <= n.version
	})
}
