#!/bin/sh
# Installs tools that are newer than the system's from conda-forge into .tools, and SwiftShader from Debian.
# Usage: tools.sh [--if-possible] spirv|glslang|lint|python|lavapipe|pocl|swiftshader...
set -eu
cd "$(dirname "$0")/.."

say() { echo "tools: $*" >&2; }

required=true
if [ "${1:-}" = --if-possible ]; then
	required=false
	shift
fi

give_up() {
	if $required; then
		say "$1"
		exit 1
	fi
	say "$1; the tests that need it will be skipped"
}

# Debian ships SwiftShader only as a part of Chromium. The manifest names the library beside it, so the two files can lie anywhere.
swiftshader() {
	prefix=$PWD/.tools/swiftshader
	[ ! -e "$prefix/vk_swiftshader_icd.json" ] || return 0
	say "unpacking SwiftShader from Debian's chromium-common into .tools/swiftshader"
	mkdir -p .tools
	download=$(mktemp -d "$prefix.XXXXXX")
	if (cd "$download" && apt-get download -qq chromium-common && dpkg-deb --fsys-tarfile chromium-common_*.deb |
		tar -x --strip-components 4 ./usr/lib/chromium/libvk_swiftshader.so ./usr/lib/chromium/vk_swiftshader_icd.json); then
		mkdir -p "$prefix"
		mv "$download/libvk_swiftshader.so" "$download/vk_swiftshader_icd.json" "$prefix"
	fi
	rm -rf "$download"
	[ -e "$prefix/vk_swiftshader_icd.json" ] || give_up "could not unpack chromium-common, which takes apt-get and current package lists"
}

for name; do
	programs=
	case $name in
	swiftshader)
		swiftshader
		continue
		;;
	spirv) packages='spirv-tools=2026.2' programs='spirv-val spirv-dis spirv-as' ;;
	glslang) packages='glslang=16.6.0' programs='glslang glslangValidator' ;;
	lint) packages='golangci-lint=2.12.2 ruff=0.16.9 mypy=2.3.0' programs='golangci-lint ruff mypy' ;;
	python) packages='python=3.11 numpy=2.4.6 pytest pip' ;;
	lavapipe) packages='mesa-lavapipe=26.2.3 vulkan-validation-layers=1.4.341.0' ;;
	pocl) packages='pocl=7.1' ;;
	*) say "unknown tool $name" && exit 2 ;;
	esac
	prefix=$PWD/.tools/$name
	if [ "$(cat "$prefix/.packages" 2>/dev/null)" = "$packages" ]; then
		continue
	fi
	if ! command -v micromamba >/dev/null 2>&1; then
		give_up "micromamba is not installed, so $packages cannot be"
		continue
	fi
	say "installing $packages from conda-forge into .tools/$name"
	rm -rf "$prefix"
	# shellcheck disable=SC2086 # the packages are split into words
	if ! micromamba create -q -y -p "$prefix" -c conda-forge $packages; then
		give_up "could not install $packages"
		continue
	fi
	if [ "$name" = lavapipe ]; then
		# By its bare name, the loader would find the system's older layer.
		sed -i 's|"libVkLayer|"../../../lib/libVkLayer|' "$prefix"/share/vulkan/explicit_layer.d/*.json
	fi
	mkdir -p .tools/bin
	for program in $programs; do
		ln -sf "../$name/bin/$program" .tools/bin/
	done
	echo "$packages" >"$prefix/.packages"
done
