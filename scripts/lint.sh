#!/usr/bin/env bash
# Runs every linter, on tests and the windowed build too, and fails if any does.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
PATH=$PWD/.tools/bin:$PATH
# golangci-lint keys its cache by content, but keeps absolute paths in it. Shared between checkouts,
# it would judge this one by the nolint comments of another, which may be changed or gone.
export GOLANGCI_LINT_CACHE=$PWD/.tools/golangci-lint-cache
# With -trimpath, Go's cache hands every checkout the same output of cgo, which names its sources by
# absolute path. The analyzers open those files, and fail once the checkout that built them is gone.
export GOFLAGS="${GOFLAGS:-} -trimpath=false"

status=0
check() {
	echo "+ $*"
	"$@" || status=1
}

check golangci-lint run --build-tags window ./...
check go vet ./...
check go build ./...
check env CGO_ENABLED=0 go build ./compiler ./internal/interp/...

mapfile -t python < <(git ls-files '*.py')
if ((${#python[@]} > 0)); then
	check ruff check --no-cache "${python[@]}"
	# The package is held to NumPy's own types.
	check mypy --cache-dir .tools/mypy-cache --strict --python-executable .tools/python/bin/python python
	# Folder by folder, since scripts in different folders may share a name.
	for folder in $(dirname "${python[@]}" | sort -u | grep -vE '^python(/|$)'); do
		check mypy --cache-dir .tools/mypy-cache --strict --ignore-missing-imports --scripts-are-modules "$folder"/*.py
	done
fi

mapfile -t shell < <(git ls-files '*.sh' '*.sbatch' .ci)
check shellcheck "${shell[@]}"
exit $status
