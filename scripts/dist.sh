#!/bin/sh
# Packs the programs in bin into a folder: a tarball and, where dpkg-deb is, a Debian package.
# Usage: dist.sh VERSION FOLDER
set -eu
cd "$(dirname "$0")/.."
version=$1
dist=$2
go=${GO:-go}
umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$dist"

name=vkrun-$version-$("$go" env GOOS)-$("$go" env GOARCH)
scripts/install.sh "$work/$name" >/dev/null
scripts/licences.sh -tags window >"$work/$name/share/doc/vkrun/THIRD-PARTY"
tar -C "$work" -czf "$dist/$name.tar.gz" "$name"
echo "wrote $dist/$name.tar.gz"

if ! command -v dpkg-deb >/dev/null 2>&1; then
	echo "dpkg-deb is not installed, so there is no Debian package"
	exit
fi
package=$work/package
mkdir -p "$package/DEBIAN"
mv "$work/$name" "$package/usr"
share=$package/usr/share
gzip -9n "$share/man/man1/vkrun.1"
mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
mv "$share/doc/vkrun/LICENSE" "$share/doc/vkrun/copyright"
architecture=$(dpkg --print-architecture)
cat >"$package/DEBIAN/control" <<CONTROL
Package: vkrun
Version: $version
Architecture: $architecture
Maintainer: The vkrun project
Installed-Size: $(du -sk "$package/usr" | cut -f1)
Depends: libc6 (>= $(getconf GNU_LIBC_VERSION | cut -d' ' -f2)), libvulkan1
Recommends: mesa-vulkan-drivers | vulkan-icd, libgl1, libx11-6, libxcursor1, libxi6, libxinerama1, libxrandr2, libxxf86vm1
Suggests: ocl-icd-libopencl1
Section: devel
Priority: optional
Description: run, check and time GPU kernels written in MLIR
 vkrun compiles an MLIR kernel to SPIR-V, runs it through Vulkan or OpenCL,
 checks the result against a reference on the CPU, and times it.
CONTROL
dpkg-deb --root-owner-group -Zgzip --build "$package" "$dist/vkrun_${version}_$architecture.deb" >/dev/null
echo "wrote $dist/vkrun_${version}_$architecture.deb"
