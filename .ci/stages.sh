# shellcheck shell=bash
# Runs named stages, and reports on them. The script that sources this takes a pattern of their names as its first argument.

pattern=${1:-*}
results=()
failures=()
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

chosen() {
	# shellcheck disable=SC2053 # the pattern is a glob
	[[ $1 == $pattern ]]
}

# stage NAME COMMAND...
stage() {
	local name=$1 start=$SECONDS verdict=PASS
	shift
	chosen "$name" || return 0
	printf '\n=== %s\n' "$name"
	"$@" > >(tee "$work/$name.log") 2>&1 || verdict=FAIL failures+=("$name")
	results+=("$(printf '%s  %-40s %4d s' "$verdict" "$name" $((SECONDS - start)))")
}

# start runs a stage at the lowest priority, on whatever cores the next ones leave idle. finish waits for it, and prints its output.
start() {
	chosen "$1" || return 0
	nice -n 19 "${@:2}" >"$work/background" 2>&1 &
	background=$!
}

finish() {
	local status=0
	wait "$background" || status=1
	cat "$work/background"
	return $status
}

# summary lists the results. It ends with the errors of the failed stages, since a long log is read from its end.
summary() {
	local name
	printf '\n=== results\n'
	printf '%s\n' "${results[@]}"
	for name in "${failures[@]}"; do
		printf '\n=== FAIL %s\n' "$name"
		grep -m 8 -E 'FAIL|MISMATCH|[Ee]rror|panic|\.(go|py|sh):[0-9]+' "$work/$name.log" || tail -n 8 "$work/$name.log"
	done
	echo "$((${#results[@]} - ${#failures[@]})) passed, ${#failures[@]} failed in $SECONDS s"
	((${#failures[@]} == 0 && ${#results[@]} > 0))
}
