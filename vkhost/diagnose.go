package vkhost

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	installLoader = "install it and a driver: apt install libvulkan1 mesa-vulkan-drivers (Debian, Ubuntu), " +
		"dnf install vulkan-loader mesa-vulkan-drivers (Fedora), pacman -S vulkan-icd-loader vulkan-swrast (Arch), " +
		"brew install vulkan-loader molten-vk (macOS)"
	installDriver = "install your GPU's Vulkan driver, or lavapipe to run on the CPU: " +
		"mesa-vulkan-drivers (Debian, Ubuntu, Fedora), vulkan-swrast (Arch), molten-vk (macOS)"
)

// noDevice returns an ErrNoDevice with its cause and every remedy that may apply.
func noDevice(cause, remedy string) error {
	return fmt.Errorf("%w: %s\n  %s", ErrNoDevice, cause, strings.Join(append(Diagnose(), remedy), "\n  "))
}

// Diagnose returns a sentence for each thing on this machine that may hide a
// GPU from [Devices], such as a device file that the user may not open.
func Diagnose() []string { return diagnose("/", os.Getenv, tryOpen) }

func tryOpen(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return file.Close()
}

func diagnose(root string, getenv func(string) string, open func(string) error) []string {
	glob := func(patterns ...string) (paths []string) {
		for _, pattern := range patterns {
			matches, _ := filepath.Glob(filepath.Join(root, pattern)) // the patterns are well formed
			paths = append(paths, matches...)
		}
		return paths
	}
	var hints []string
	overridden := false
	for _, name := range []string{"VK_DRIVER_FILES", "VK_ICD_FILENAMES"} {
		for _, path := range filepath.SplitList(getenv(name)) {
			overridden = true
			if _, err := os.Stat(path); err != nil {
				hints = append(hints, fmt.Sprintf("%s names %s, which does not exist: correct or unset it", name, path))
			}
		}
	}
	for _, node := range glob("dev/dri/renderD*", "dev/nvidiactl") {
		if errors.Is(open(node), fs.ErrPermission) {
			hints = append(hints, fmt.Sprintf(
				"you have no permission to open %s: join the group that owns it (usually render or video) and log in again", node))
		}
	}
	if !overridden && len(glob("dev/nvidiactl")) > 0 &&
		len(glob("usr/share/vulkan/icd.d/nvidia*", "usr/local/share/vulkan/icd.d/nvidia*", "etc/vulkan/icd.d/nvidia*")) == 0 {
		hints = append(hints, "there is an NVIDIA GPU, but no nvidia_icd.json registers its Vulkan driver: install the driver's "+
			"graphics libraries (in a container, set NVIDIA_DRIVER_CAPABILITIES=all)")
	}
	return hints
}
