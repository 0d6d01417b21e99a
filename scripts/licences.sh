#!/bin/sh
# Prints the licences of the modules that are linked into the program, which travel with it.
# Usage: licences.sh [BUILD FLAG...]
set -eu
cd "$(dirname "$0")/.."
modules=$("${GO:-go}" list -deps "$@" -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/vkrun)
echo "$modules" | sort -u | while read -r module folder; do
	printf '\n==== %s ====\n\n' "$module"
	find "$folder" -maxdepth 2 -type f \( -iname 'licen[sc]e*' -o -iname 'copying*' \) -exec cat {} +
done
