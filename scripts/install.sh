#!/bin/sh
# Copies the programs in bin, their manual and their completions under a prefix.
# Usage: install.sh [--remove] PREFIX
set -eu
root=$(dirname "$0")/..

remove=false
if [ "$1" = --remove ]; then
	remove=true
	shift
fi
case $1 in
\~/*) prefix=$HOME/${1#\~/} ;; # not every shell expands PREFIX=~/.local
*) prefix=$1 ;;
esac

# put PATH MODE COMMAND... installs what the command prints.
put() {
	path=$prefix/$1 mode=$2
	shift 2
	if $remove; then
		rm -f "$path"
		return
	fi
	mkdir -p "$(dirname "$path")"
	"$@" >"$path.new"
	chmod "$mode" "$path.new"
	mv -f "$path.new" "$path"
}

umask 022
vkrun=$root/bin/vkrun
put bin/vkrun 755 cat "$vkrun"
if $remove || [ -e "$vkrun-view" ]; then
	put bin/vkrun-view 755 cat "$vkrun-view"
fi
put share/man/man1/vkrun.1 644 "$vkrun" man
put share/bash-completion/completions/vkrun 644 "$vkrun" completion bash
put share/zsh/site-functions/_vkrun 644 "$vkrun" completion zsh
put share/fish/vendor_completions.d/vkrun.fish 644 "$vkrun" completion fish
put share/doc/vkrun/LICENSE 644 cat "$root/LICENSE"
put share/doc/vkrun/add.mlir 644 cat "$root/examples/add.mlir"
if $remove; then
	rmdir "$prefix/share/doc/vkrun" 2>/dev/null || true
	echo "removed vkrun from $prefix"
else
	echo "installed vkrun under $prefix"
fi
