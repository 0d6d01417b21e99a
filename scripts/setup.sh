#!/bin/sh
# Installs what a task lacks with the system's package manager, saying what it does.
# Usage: setup.sh [--check] build|run|viewer|test|lint|wheel|ci|cross...
# With --check it installs nothing, and fails if anything is missing.
set -eu

say() { echo "setup: $*" >&2; }
have() { command -v "$1" >/dev/null 2>&1; }

exists() {
	for path; do
		[ -e "$path" ] && return 0
	done
	return 1
}

has_library() {
	exists /usr/lib/"$1" /usr/lib64/"$1" /usr/lib/*/"$1" /usr/local/lib/"$1" /opt/homebrew/lib/"$1"
}

has_headers() {
	printf '#include <%s>\n' "$@" | "${CC:-cc}" -E - >/dev/null 2>&1
}

# A driver for a GPU that the machine does not have is no use, and Mesa's
# package holds lavapipe along with those. So look for lavapipe, or for a driver
# together with a device file.
has_driver() {
	[ -n "${VK_DRIVER_FILES:-}${VK_ICD_FILENAMES:-}" ] && return 0
	for folder in /usr/share /usr/local/share /usr/local/etc /etc /opt/homebrew/share /opt/homebrew/etc; do
		exists "$folder"/vulkan/icd.d/lvp_* "$folder"/vulkan/icd.d/MoltenVK* && return 0
		exists "$folder"/vulkan/icd.d/*.json && exists /dev/dri/renderD* /dev/nvidiactl && return 0
	done
	return 1
}

present() {
	case $1 in
	compiler) has_headers stdlib.h ;;
	certificates) [ "$(uname)" != Linux ] || [ -n "${SSL_CERT_FILE:-}${SSL_CERT_DIR:-}" ] ||
		exists /etc/ssl/certs/*.crt /etc/ssl/*.pem /etc/pki/tls/certs/*.crt ;;
	loader) has_library libvulkan.so.1 || has_library libvulkan.1.dylib ;;
	driver) has_driver ;;
	validation) exists /usr/share/vulkan/explicit_layer.d/*validation* /usr/local/share/vulkan/explicit_layer.d/*validation* \
		/opt/homebrew/share/vulkan/explicit_layer.d/*validation* ;;
	mlir) have mlir-opt-22 && have FileCheck-22 ;;
	hip) have clang-22 ;;
	opencl) has_library libOpenCL.so.1 ;;
	window-headers) [ "$(uname)" = Darwin ] || has_headers GL/glx.h X11/Xcursor/Xcursor.h X11/extensions/Xrandr.h \
		X11/extensions/Xinerama.h X11/extensions/XInput2.h X11/extensions/xf86vmode.h ;;
	display) have Xvfb && have xdotool && have xwd && has_library dri/swrast_dri.so ;;
	cross) have aarch64-linux-gnu-gcc && exists /usr/aarch64-linux-gnu/include/stdlib.h && have x86_64-w64-mingw32-gcc && have qemu-aarch64 ;;
	*) have "$1" ;;
	esac
}

# Each need, then its packages for apt-get, dnf, pacman and brew.
packages() {
	awk -F ' *[|] *' -v need="$1" -v column="$column" '$1 == need { print $column }' <<-'TABLE'
		compiler | gcc libc6-dev | gcc glibc-devel | gcc |
		certificates | ca-certificates | ca-certificates | ca-certificates |
		loader | libvulkan1 | vulkan-loader | vulkan-icd-loader | vulkan-loader
		driver | mesa-vulkan-drivers | mesa-vulkan-drivers | vulkan-swrast | molten-vk
		validation | vulkan-validationlayers | vulkan-validation-layers | vulkan-validation-layers | vulkan-validationlayers
		spirv-val | spirv-tools | spirv-tools | spirv-tools | spirv-tools
		glslangValidator | glslang-tools | glslang | glslang | glslang
		mlir | mlir-22-tools llvm-22-tools | | |
		hip | clang-22 | | |
		opencl | ocl-icd-libopencl1 | ocl-icd | ocl-icd |
		window-headers | libgl-dev libxcursor-dev libxrandr-dev libxinerama-dev libxi-dev libxxf86vm-dev | mesa-libGL-devel libXcursor-devel libXrandr-devel libXinerama-devel libXi-devel libXxf86vm-devel | libglvnd libxcursor libxrandr libxinerama libxi libxxf86vm |
		display | xvfb xdotool x11-apps libgl1-mesa-dri | | |
		cross | gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-mingw-w64-x86-64-win32 qemu-user | | |
		shellcheck | shellcheck | ShellCheck | shellcheck | shellcheck
		python3 | python3 | python3 | python | python
	TABLE
}

as_root() {
	if [ "$(id -u)" != 0 ]; then
		if ! have sudo; then
			say "this needs root; run it yourself and try again: $*"
			exit 1
		fi
		set -- sudo "$@"
	fi
	say "running: $*"
	"$@"
}

install() {
	case $manager in
	apt-get) as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" ;;
	dnf) as_root dnf install -y "$@" ;;
	pacman) as_root pacman -S --needed --noconfirm "$@" ;;
	brew) say "running: brew install $*" && brew install "$@" ;;
	esac
}

# Only the tests that compare with these need them, and not every system has them.
optional() { [ "$1" = mlir ] || [ "$1" = hip ] || [ "$1" = display ]; }

offered() {
	[ $# -gt 0 ] && { [ "$manager" != apt-get ] || apt-cache show "$@" >/dev/null 2>&1; }
}

# Every task builds, and Go fetches its modules over HTTPS.
needs="compiler certificates"
check=false
for task; do
	case $task in
	--check) check=true ;;
	build) ;;
	run) needs="$needs loader driver" ;;
	viewer) needs="$needs window-headers" ;;
	test) needs="$needs loader driver validation spirv-val glslangValidator mlir hip" ;;
	lint) needs="$needs window-headers shellcheck" ;;
	wheel) needs="$needs python3" ;;
	ci) needs="$needs opencl display python3" ;;
	cross) needs="$needs cross python3" ;;
	*) say "unknown task $task" && exit 2 ;;
	esac
done

if ! have "${GO:-go}"; then
	say "Go is not installed: get it from https://go.dev/dl/"
	exit 1
fi

missing=
for need in $needs; do
	present "$need" || case "$missing " in *" $need "*) ;; *) missing="$missing $need" ;; esac
done
[ -n "$missing" ] || exit 0
! $check || exit 1
say "missing:$missing"

column=2
for manager in apt-get dnf pacman brew none; do
	have "$manager" && break
	column=$((column + 1))
done
if [ "$manager" = apt-get ]; then
	as_root apt-get update -qq || say "going on with the package lists as they are"
fi

wanted=
for need in $missing; do
	names=$(packages "$need")
	# shellcheck disable=SC2086 # the names are split into words
	if offered $names; then
		wanted="$wanted $names"
	elif optional "$need"; then
		say "this system has no package for $need; the tests that use it will be skipped"
	else
		say "no package is known for $need on this system: install it yourself (see docs/install.md)"
		exit 1
	fi
done
# shellcheck disable=SC2086 # as above
[ -z "$wanted" ] || install $wanted
