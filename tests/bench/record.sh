#!/usr/bin/env bash
# Recording a fast writer, the size of a compressed recording, and how soon --follow prints a row.
set -eu -o pipefail

RATE=${RECORD_RATE:-10000000}
TIMEFORMAT=$'real_s %R\nuser_s %U\nsystem_s %S'
build=$(realpath "${BUILD:-build}")
writer=$build/tests/bench/record
PATH=$build:$PATH
memory=$(mktemp -d -p /dev/shm)
disk=$(mktemp -d -p "${DISK:-$build}")
trap 'rm -rf "$memory" "$disk"' EXIT
unset TBUF_ENTRIES TBUF_MODE TBUF_COUNTERS TMPDIR

figure() {
	awk -v key="$1" '$1 == key { print $2 }' "$memory/figures"
}

# record FOLDER RATE SECONDS OPTION...: sets `lost` to what the writer wrote and the file lacks.
record() {
	local file=$1/run.tb rate=$2 seconds=$3
	shift 3
	{ time tbuf record -o "$file" "$@" -- "$writer" "$rate" "$seconds" 2>"$memory/log"; } \
		>"$memory/figures" 2>&1
	cat "$memory/log" >&2
	events=$(tbuf list "$file" --where 'type != "lost" and type != "resume"' \
		--format csv --columns cpu 2>/dev/null | tail -n +2 | wc -l)
	lost=$(($(figure written) - events))
	bytes=$(stat -c %s "$file")
	rm "$file"
}

# The recorder's own, with its kernel workers, for each event that it saved.
cpu_ns() {
	awk "BEGIN { printf \"%.0f\", ($(figure user_s) + $(figure system_s) - $(figure cpu_s)) * 1e9 / $events }"
}

# follow_ms COMMAND
follow_ms() {
	TBUF_BUFFER=$memory/buffer "$writer" "$1 --follow --where 'text == \"ping\"' --limit 50"
}

# A virtual machine pays its host for each page's first use, which is no cost of recording, and may
# give free pages back within seconds. So this fills as many as 5 s need, and frees them in steps.
lend_pages() {
	local step=$((RATE * 64 / 10))
	head -c $((55 * step)) /dev/zero >"$memory/warm"
	for ((left = 50; left >= 0; left--)); do
		truncate -s $((left * step)) "$memory/warm"
		sleep 0.08
	done &
}

start=${EPOCHREALTIME/[.,]/}
head -c $((RATE * 5 * 64)) /dev/zero >"$memory/warm"
echo "tmpfs_ns_per_event $(((${EPOCHREALTIME/[.,]/} - start) * 1000 / (RATE * 5)))"
rm "$memory/warm"

record "$memory" "$RATE" 5
echo "record_rate $(figure rate)"
echo "record_heap_mb $(figure heap_mb)"
echo "record_lost $lost"
awk "BEGIN { printf \"record_index_wait_s %.1f\n\", $(figure real_s) - $(figure written) / $(figure rate) }"

lend_pages
record "$memory" "$RATE" 5
echo "record_used_pages_lost $lost"

# Beside a writer this fast the index waits for the end, and its CPU time would hide the recorder's.
lend_pages
record "$memory" "$RATE" 5 --index-every 0
echo "record_unindexed_lost $lost"
echo "record_cpu_ns_per_event $(cpu_ns)"

record "$disk" "$RATE" 2 --index-every 0
if grep -q '(io_uring)' "$memory/log"; then
	echo "record_disk_uring_cpu_ns_per_event $(cpu_ns)"
	echo "record_disk_uring_lost $lost"
else
	echo "this build or this kernel has no io_uring" >&2
fi
record "$disk" "$RATE" 2 --index-every 0 --no-io-uring
echo "record_disk_plain_cpu_ns_per_event $(cpu_ns)"
echo "record_disk_plain_lost $lost"

record "$memory" 1000000 2 --compress
awk "BEGIN { printf \"record_compressed_bytes_per_event %.2f\n\", $bytes / $events }"
tbuf record -o "$memory/mini.tb" --compress -- minikernel --ticks 3000 >/dev/null
awk "BEGIN { printf \"record_compressed_minikernel_bytes_per_event %.2f\n\", \
	$(stat -c %s "$memory/mini.tb") / ($(tbuf list "$memory/mini.tb" | wc -l) - 1) }"

echo "follow_worst_ms $(follow_ms "tbuf list $memory/buffer")"
echo "follow_recording_worst_ms $(follow_ms "tbuf record $memory/buffer -o - 2>/dev/null | tbuf list -")"
