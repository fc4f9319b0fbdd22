#!/usr/bin/env bash
# `tbuf threads` on one core and on two, beside mapping and summing the same file, and beside
# babeltrace2. BASELINE may name another build of tbuf, to be timed beside this one.
set -eu -o pipefail

ENTRIES=${READ_ENTRIES:-20000000}
ROUNDS=7
PEER_ROUNDS=2

build=$(realpath "${BUILD:-build}")
bench=$build/tests/bench/read
baseline=${BASELINE:+$(realpath "$BASELINE")}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
read -r cpu second < <(awk -F'[\t,]' '/^Cpus_allowed_list/ {
	print $2 + 0, ($2 ~ /-/ ? $2 + 1 : NF > 2 ? $3 + 0 : "") }' /proc/self/status)
[ "$second" ] || { echo "this benchmark needs two CPUs" >&2 && exit 1; }

# timed KEY COMMAND...: notes how many microseconds it took, and leaves its output in KEY.
timed() {
	local start=${EPOCHREALTIME/[.,]/}
	taskset -c "${cpus:-$cpu}" "${@:2}" >"$1"
	echo "$1 $((${EPOCHREALTIME/[.,]/} - start))" >>timings
}

TMPDIR=$scratch "$bench" write buffer.tb "$ENTRIES"
"$build/tbuf" record buffer.tb -o recording.tb 2>/dev/null
"$build/tbuf" record buffer.tb -o packed.tb --compress --index-every 0 2>/dev/null
"$build/tbuf" export recording.tb --to ctf -o ctf
sync buffer.tb recording.tb packed.tb ctf/*

for ((round = 0; round < ROUNDS; round++)); do
	timed floor "$bench" sum recording.tb
	timed decode "$bench" decode recording.tb
	timed threads "$build/tbuf" threads recording.tb
	cpus=$cpu,$second timed threads_two_cores "$build/tbuf" threads recording.tb
	timed packed_threads "$build/tbuf" threads packed.tb
	cpus=$cpu,$second timed packed_threads_two_cores "$build/tbuf" threads packed.tb
	[ -z "$baseline" ] || timed baseline_threads "$baseline" threads recording.tb
	timed buffer_threads "$build/tbuf" threads buffer.tb
	[ $round -ge $PEER_ROUNDS ] || timed babeltrace2 babeltrace2 ctf -o dummy
done

# Every source must give one result, from every entry.
for other in threads_two_cores packed_threads packed_threads_two_cores buffer_threads; do
	cmp threads $other
done
[ "$(cat decode)" = "$ENTRIES" ] || { echo "read $(cat decode) of $ENTRIES entries" >&2 && exit 1; }

awk -v entries="$ENTRIES" '!($1 in us) || $2 < us[$1] { us[$1] = $2 } END {
	count = split("floor decode threads threads_two_cores packed_threads " \
		"packed_threads_two_cores buffer_threads babeltrace2", keys)
	for (i = 1; i <= count; i++)
		printf "%s_ns %.1f\n", keys[i], us[keys[i]] * 1000 / entries
	printf "decode_vs_floor %.2f\n", us["floor"] / us["decode"]
	printf "threads_vs_floor %.2f\n", us["floor"] / us["threads"]
	printf "threads_two_cores_vs_floor %.2f\n", us["floor"] / us["threads_two_cores"]
	printf "packed_two_cores_vs_one %.2f\n", us["packed_threads"] / us["packed_threads_two_cores"]
	if ("baseline_threads" in us)
		printf "threads_vs_baseline %.2f\n", us["baseline_threads"] / us["threads"]
	printf "threads_vs_babeltrace2 %.1f\n", us["babeltrace2"] / us["threads"]
	printf "buffer_threads_vs_floor %.2f\n", us["floor"] / us["buffer_threads"]
	printf "buffer_threads_vs_babeltrace2 %.1f\n", us["babeltrace2"] / us["buffer_threads"]
}' timings
