package workaround

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/target"
)

// Driver is a group of targets that get the same workarounds.
type Driver struct {
	Name string
	// Matches reports whether a target belongs to the group.
	Matches func(*target.Target) bool
	// rule is Matches in words, for the docs.
	rule string
}

// The groups.
var (
	anyTarget = &Driver{
		Name: "every target", rule: "Always",
		Matches: func(*target.Target) bool { return true },
	}
	anyVulkan = &Driver{
		Name: "Vulkan", rule: "Any Vulkan target, since the binary may be run on any driver",
		Matches: func(t *target.Target) bool { return t.Flavor == target.Vulkan },
	}
	NVIDIA = &Driver{
		Name: "NVIDIA", rule: "The Vulkan driver's name starts with `NVIDIA`",
		Matches: func(t *target.Target) bool {
			return t.Flavor == target.Vulkan && strings.HasPrefix(t.Driver.Name, "NVIDIA")
		},
	}
	Lavapipe = &Driver{
		Name: "lavapipe", rule: "The Vulkan device's name starts with `llvmpipe`",
		Matches: isLavapipe,
	}
	OldLavapipe = &Driver{
		Name: "old lavapipe", rule: "lavapipe that does not report Mesa 25 or later",
		Matches: func(t *target.Target) bool { return isLavapipe(t) && mesaRelease(t.Driver) < 25 },
	}
	SwiftShader = &Driver{
		Name: "SwiftShader", rule: "The Vulkan device's name starts with `SwiftShader`",
		Matches: func(t *target.Target) bool {
			return t.Flavor == target.Vulkan && strings.HasPrefix(t.Driver.Device, "SwiftShader")
		},
	}
	Turnip = &Driver{
		Name: "Turnip", rule: "The Vulkan driver's name starts with `turnip`",
		Matches: func(t *target.Target) bool {
			return t.Flavor == target.Vulkan && strings.HasPrefix(t.Driver.Name, "turnip")
		},
	}
	PoCL = &Driver{
		Name: "PoCL", rule: "The OpenCL device has an extension that starts with `cl_pocl_`",
		Matches: func(t *target.Target) bool {
			return slices.ContainsFunc(t.Driver.Extensions, func(name string) bool { return strings.HasPrefix(name, "cl_pocl_") })
		},
	}
)

func isLavapipe(t *target.Target) bool {
	return t.Flavor == target.Vulkan && strings.HasPrefix(t.Driver.Device, "llvmpipe")
}

// mesaRelease returns lavapipe's major version, or 0 if its name does not give one.
func mesaRelease(d target.Driver) int {
	var release int
	if _, err := fmt.Sscanf(d.Name, "llvmpipe Mesa %d", &release); err != nil {
		return 0
	}
	return release
}
