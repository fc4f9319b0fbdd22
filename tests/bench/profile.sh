#!/usr/bin/env bash
# Recording function calls and summing them up, beside uftrace and llvm-xray on the same program.
set -eu -o pipefail

EVENTS=5000000
RING_FOR_ALL=8388608
ROUNDS=3
RECORDINGS=10
HEAP_LIMIT_KB=65536

build=$(cd "${BUILD:-build}" && pwd)
source=$PWD/tests/bench/profile.c
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset TBUF_MODE TBUF_COUNTERS TBUF_ENTRIES TBUF_BUFFER

cc -O2 -g -finstrument-functions "$source" "$build/libtbuf.a" -o for-tbuf
cc -O2 -g -finstrument-functions "$source" -o for-uftrace
clang -O2 -g -fxray-instrument -fxray-instruction-threshold=1 "$source" -o for-xray
cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)

# least COMMAND...: the least first number that it prints, in several runs.
least() {
	for ((i = 0; i < ROUNDS; i++)); do "$@"; done | sort -n | awk 'NR == 1 { print $1 }'
}

# elapsed COMMAND...: on one core, in nanoseconds.
elapsed() {
	local start=${EPOCHREALTIME/[.,]/}
	taskset -c "$cpu" "$@" >output 2>errors || { cat errors >&2 && exit 1; }
	echo $(((${EPOCHREALTIME/[.,]/} - start) * 1000))
}

record_uftrace() {
	rm -rf uftrace.data
	uftrace record --no-event --no-libcall --no-pager ./for-uftrace $EVENTS
}

# The program times its own loop, so no recorder is charged for starting or for its helper threads.
read -r _ calls < <(./for-uftrace $EVENTS)

# In turns and in short rounds: a virtual CPU can run at half speed for seconds on end.
for ((i = 0; i < RECORDINGS; i++)); do
	TBUF_BUFFER=ring ./for-tbuf $EVENTS >>tbuf.times
	record_uftrace >>uftrace.times
done
record_tbuf=$(sort -n tbuf.times | awk 'NR == 1 { print $1 }')
record_uftrace=$(sort -n uftrace.times | awk 'NR == 1 { print $1 }')
record_all=$(least env TBUF_BUFFER=all TBUF_ENTRIES=$RING_FOR_ALL taskset -c "$cpu" ./for-tbuf $EVENTS)
XRAY_OPTIONS='patch_premain=true xray_mode=xray-basic xray_logfile_base=xray.' \
	XRAY_BASIC_OPTIONS=func_duration_threshold_us=0 ./for-xray $EVENTS >/dev/null 2>&1

# Each must have counted every call, and main.
read_tbuf=$(least elapsed "$build/tbuf" profile all --format csv --columns calls)
counted_tbuf=$(awk 'NR > 1 { sum += $1 } END { print sum }' output)
read_uftrace=$(least elapsed uftrace report --no-pager -f call)
counted_uftrace=$(awk '$1 ~ /^[0-9]+$/ { sum += $1 } END { print sum }' output)
read_xray=$(least elapsed llvm-xray account --format=csv xray.*)
counted_xray=$(awk -F, 'NR > 1 { sum += $2 } END { print sum }' output)
for counted in "$counted_tbuf" "$counted_uftrace" "$counted_xray"; do
	[ "$counted" = $((calls + 1)) ] || { echo "counted $counted of $((calls + 1)) calls" >&2 && exit 1; }
done

# The least limit on private writable memory, in powers of two, under which it still works.
heap_kb=$((2 * HEAP_LIMIT_KB))
while (ulimit -d $((heap_kb / 2)) && "$build/tbuf" profile all) >/dev/null 2>&1; do
	heap_kb=$((heap_kb / 2))
done 2>/dev/null
[ $heap_kb -le $HEAP_LIMIT_KB ] || { echo "tbuf profile needs more than 64 MB" >&2 && exit 1; }

awk -v events=$((2 * calls)) -v heap="$heap_kb" -v ring="$record_tbuf" -v all="$record_all" \
	-v uftrace="$record_uftrace" -v profile="$read_tbuf" -v report="$read_uftrace" \
	-v account="$read_xray" 'BEGIN {
	print "events", events
	printf "record_ns %.1f\nrecord_all_ns %.1f\n", ring, all
	printf "uftrace_record_ns %.1f\n", uftrace
	printf "profile_ns %.1f\nuftrace_report_ns %.1f\n", profile / events, report / events
	printf "xray_account_ns %.1f\n", account / events
	printf "profile_heap_mb %.1f\n", heap / 1024
	printf "record_vs_uftrace %.2f\nrecord_all_vs_uftrace %.2f\n", uftrace / ring, uftrace / all
	printf "profile_vs_uftrace %.2f\nprofile_vs_xray %.2f\n", report / profile, account / profile
}'
