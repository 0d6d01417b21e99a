#!/usr/bin/env bash
# Shows how far vkrun bench can be trusted on this device. It saves a baseline of the copy
# kernel, holds 20 unchanged runs against it, and then one that has 5% more to copy.
# Usage: benchmarks/stability.sh [VKRUN]
set -euo pipefail
vkrun=${1:-$(dirname "$0")/../bin/vkrun}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Prints the median in µs and the exit status of one run.
measure() {
	local status=0
	"$vkrun" bench copy --check off --json "$@" >"$scratch/run.json" 2>/dev/null || status=$?
	awk -v status=$status '/"median_s"/ { printf "%.2f %d\n", $2 * 1e6, status; exit }' "$scratch/run.json"
}

measure --out "$scratch/base.json" | awk '{ print "baseline:", $1, "µs" }'
for _ in {1..20}; do measure --baseline "$scratch/base.json"; done | sort -n | awk '
	NR == 1 { least = $1 } { most = $1; flagged += $2 != 0 }
	END { printf "unchanged: %s to %s µs, %.2f%% apart; %d of %d flagged\n", least, most, 100 * (most / least - 1), flagged, NR }'
measure --baseline "$scratch/base.json" -D N=$((1024 * 68813)) |
	awk '{ print "5% more work:", $1, "µs,", $2 == 1 ? "flagged" : "not flagged" }'
