#!/bin/sh
# Prints the version of this checkout: its tag, or else 0.0.0 with its commit.
cd "$(dirname "$0")/.." || exit
if tag=$(git describe --tags --match 'v[0-9]*' 2>/dev/null); then
	echo "${tag#v}"
elif commit=$(git rev-parse --short HEAD 2>/dev/null); then
	echo "0.0.0+$commit"
else
	echo 0.0.0
fi
