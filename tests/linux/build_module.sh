#!/usr/bin/env bash
# Builds the module against one of Debian's kernels, and fails on any word from W=1 or sparse.
#
#   tests/linux/build_module.sh stable|newest [tidy]
#
# With `tidy`, the sources that only a kernel's flags can compile then go through clang-tidy.
set -eu -o pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=scripts/lib/kernel.sh
. scripts/lib/kernel.sh

release=$(kernel_release "$1")
headers=$(kernel_headers "$release")
folder=build/module-$release
jobs=$(getconf _NPROCESSORS_ONLN)
fetch_headers "$release"

# From nothing, since a file that is up to date would keep its warnings to itself.
rm -rf "$folder"
mkdir -p "$folder"
make -s -j"$jobs" module KDIR="$headers" MODULE_DIR="$folder" W=1 C=1 \
	TBUF_MORE_MODULES=tests/linux/module/ 2>&1 | tee "$folder/log"
if grep -v '^Skipping BTF generation' "$folder/log" | grep -q .; then
	echo "The module does not build in silence against $release." >&2
	exit 1
fi
[ "${2:-}" = tidy ] || exit 0

# The kernel's headers become system headers, and of gcc's flags clang gets those that set the scene.
# Two checks are off: the kernel dictates each callback's parameters, and its macros size pointers.
tidy() {
	local source=$1 flags
	mapfile -t flags < <(head -n 1 "$folder/$(dirname "$source")/.$(basename "$source" .c).o.cmd" |
		sed -e "s/'//g" -e 's/ -include  */ -include/g' | tr -s ' ' '\n' |
		grep -E '^-(I|D|std=|include|nostdinc|m64|O2|fshort-wchar)' |
		sed -e "s|^-I$PWD/$folder/|-I$PWD/|;t" -e 's/^-I/-isystem/')
	(source=$PWD/$source && cd "$headers" && clang-tidy --quiet "$source" \
		--checks=-misc-unused-parameters,-bugprone-sizeof-expression -- "${flags[@]}")
}
export -f tidy
export folder headers
printf '%s\n' runtime/port/linux/*.c examples/linux-driver/*.c tests/linux/module/*.c |
	xargs -P "$jobs" -n 1 bash -c 'tidy "$@"' tidy
