#!/usr/bin/env bash
# How each command's time and heap grow with a trace's length, its threads and its CPUs.
set -eu -o pipefail
shopt -s inherit_errexit
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/crowd.sh
. "$ROOT/tests/support/crowd.sh"
# shellcheck source=tests/support/cost.sh
. "$ROOT/tests/support/cost.sh"

SHORT=${SCALE_ROUNDS:-40000}
LONG=$((10 * SHORT))
LIVES=$((SHORT / 2))
THREADS=512
CPUS=4
MANY_THREADS=100000
MANY_CPUS=256
RUNS=${RUNS:-1}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# On one core, so that a thread which reads ahead adds no CPU time of its own to either side.
taskset -pc "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" $$ >/dev/null

declare -A entries ms kib

# measure TRACE ROUNDS THREADS CPUS [churn]: each reading's least time, and its heap.
measure() {
	local trace=$1 reading words run took key
	# A brief run is the more easily disturbed, and cheap to repeat.
	local runs=$(($2 > SHORT ? RUNS : 3 * RUNS))
	recorded_crowd "$@"
	entries[$trace]=$(tbuf list "$trace" --format csv --columns cpu | tail -n +2 | wc -l)
	for reading in "${READINGS[@]}"; do
		read -ra words <<<"$reading"
		key=${words[0]}/$trace
		kib[$key]=$(heap_kib "$trace" "${words[@]:1}")
		for ((run = 0; run < runs; run++)); do
			rm -rf output
			took=$(cpu_ms tbuf "${words[@]:1}" "$trace")
			[ "${ms[$key]:-$took}" -lt "$took" ] || ms[$key]=$took
		done
	done
	rm -rf "$trace" output
}

figure() {
	awk "BEGIN { printf \"%s $2\\n\", \"$1\", $3 }"
}

# slowdown KEY READING TRACE BASE: the time for an entry of TRACE, over that for one of BASE.
slowdown() {
	figure "$2_$1" %.2f "${ms[$2/$3]} / ${entries[$3]} / (${ms[$2/$4]} / ${entries[$4]})"
}

# further KEY READING LONGER TRACE BASE: the same for the entries that LONGER has beyond TRACE, which
# leaves out what each thread costs once, such as its memory and its row.
further() {
	figure "$2_$1" %.2f "(${ms[$2/$3]} - ${ms[$2/$4]}) / (${entries[$3]} - ${entries[$4]}) / \
		(${ms[$2/$5]} / ${entries[$5]})"
}

# bytes_each KEY READING TRACE BASE COUNT: what TRACE adds to the heap, for each of COUNT things.
bytes_each() {
	figure "$2_$1" %.0f "(${kib[$2/$3]} - ${kib[$2/$4]}) * 1024 / $5"
}

measure short "$SHORT" $THREADS $CPUS
measure long $LONG $THREADS $CPUS
measure threads $LONG $MANY_THREADS $CPUS
measure longer_threads $((3 * LONG)) $MANY_THREADS $CPUS
measure cpus $LONG $THREADS $MANY_CPUS
measure few_lives $LIVES $THREADS $CPUS churn
measure many_lives $((10 * LIVES)) $THREADS $CPUS churn

for reading in "${READINGS[@]%% *}"; do
	slowdown long_vs_short "$reading" long short
	slowdown many_threads_vs_few "$reading" threads long
	further further_many_threads_vs_few "$reading" longer_threads threads long
	slowdown many_cpus_vs_few "$reading" cpus long
	slowdown many_lives_vs_few "$reading" many_lives few_lives
	figure "${reading}_short_heap_mib" %.1f "${kib[$reading/short]} / 1024"
	figure "${reading}_long_heap_mib" %.1f "${kib[$reading/long]} / 1024"
	bytes_each bytes_per_thread "$reading" threads long $((MANY_THREADS - THREADS))
	bytes_each bytes_per_cpu "$reading" cpus long $((MANY_CPUS - CPUS))
	bytes_each bytes_per_life "$reading" many_lives few_lives $((9 * LIVES))
done
