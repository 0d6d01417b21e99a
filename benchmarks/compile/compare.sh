#!/usr/bin/env bash
# Times vkrun compile against mlir-opt followed by mlir-translate, as whole processes,
# and then the compiler alone on long kernels. Needs hyperfine and MLIR 22's tools.
# Usage: benchmarks/compile/compare.sh [VKRUN]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
vkrun=$(realpath "${1:-$here/../../bin/vkrun}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$here/add.mlir" "$scratch"
ln -s "$vkrun" "$scratch/vkrun"
cd "$scratch"

passes='builtin.module(convert-gpu-to-spirv,spirv.module(spirv-lower-abi-attrs,spirv-update-vce))'
# mlir-translate wants the spirv.module alone. Cutting it out is not timed.
mlir-opt-22 "--pass-pipeline=$passes" add.mlir | sed -n '/^  spirv.module/,/^  }/p' >lowered.mlir

hyperfine --shell none --warmup 5 --runs 100 --export-csv times.csv \
	--command-name vkrun './vkrun compile add.mlir -o ours.spv' \
	--command-name mlir-opt "mlir-opt-22 --pass-pipeline=$passes add.mlir -o opt.mlir" \
	--command-name mlir-translate 'mlir-translate-22 --no-implicit-module --serialize-spirv lowered.mlir -o theirs.spv'
spirv-val ours.spv
spirv-val theirs.spv
awk -F, '{ ms[$1] = 1000 * $4 } END {
	upstream = ms["mlir-opt"] + ms["mlir-translate"]
	printf "\nmedians: vkrun %.1f ms, upstream %.1f ms; ratio %.3f\n\n", ms["vkrun"], upstream, ms["vkrun"] / upstream
}' times.csv

go -C "$here/../.." test ./internal/compile -run '^$' -bench 'Pipeline|Branches'
