#!/usr/bin/env bash
# Finding a buffer at the end of a large image, beside `cat` reading that image.
set -eu -o pipefail

MIB=${SCAN_MIB:-4096}
RUNS=3
PIECE_MIB=64
build=${BUILD:-build}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
image=$scratch/image

# Half is random and half is zeros, all written out: a hole in the file would not be read at all.
head -c $((PIECE_MIB / 2))M /dev/urandom >"$scratch/piece"
head -c $((PIECE_MIB / 2))M /dev/zero >>"$scratch/piece"
"$build/tests/system/programs/dump_buffer" "$scratch/buffer"
for ((i = 0; i < MIB / PIECE_MIB; i++)); do
	dd if="$scratch/piece" bs=1M status=none
done >"$image"
cat "$scratch/buffer" >>"$image"
sync "$image"

# The limit on data covers the heap and every other private writable mapping.
list_within() {
	(ulimit -d "$1" && "$build/tbuf" list --format csv "$2")
}

"$build/tbuf" list --format csv "$scratch/buffer" >"$scratch/expected"
heap_mib=1
until list_within $((heap_mib * 1024)) "$image" 2>/dev/null | cmp -s - "$scratch/expected"; do
	heap_mib=$((heap_mib * 2))
	if [ $heap_mib -gt 1024 ]; then
		echo "scan: the image does not list as its buffer does" >&2
		exit 1
	fi
done

microseconds() {
	local start=${EPOCHREALTIME/[.,]/}
	"$@" >/dev/null
	echo $((${EPOCHREALTIME/[.,]/} - start))
}

for ((i = 0; i < RUNS; i++)); do
	echo "$(microseconds cat "$image") $(microseconds "$build/tbuf" list "$image")"
done | awk -v mib="$MIB" -v heap="$heap_mib" '
	NR == 1 || $1 < cat { cat = $1 }
	NR == 1 || $2 < scan { scan = $2 }
	END {
		print "image_mib", mib
		printf "cat_mib_per_s %.0f\n", mib / cat * 1e6
		printf "scan_mib_per_s %.0f\n", mib / scan * 1e6
		print "scan_heap_mib_at_most", heap
		printf "scan_vs_cat %.2f\n", cat / scan
	}'
