#!/usr/bin/env bash
# tbuf web in Chromium: on an indexed recording of 100 M entries, and following a live source.
set -eu -o pipefail

build=$(realpath "${BUILD:-build}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

make -s BUILD="$build" node-tools "$build/tests/system/programs/puppet" >/dev/null
TMPDIR=$scratch "$build/tests/bench/read" write "$scratch/buffer" "${WEB_ENTRIES:-100000000}"
"$build/tbuf" record "$scratch/buffer" -o "$scratch/recording" 2>/dev/null
rm "$scratch/buffer"
sync "$scratch/recording"
node tests/bench/web.js "$scratch/recording"
