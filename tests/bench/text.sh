#!/usr/bin/env bash
# `list` and `switches` as text, beside babeltrace2 printing the CTF export of the same trace.
set -eu -o pipefail
shopt -s inherit_errexit
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/crowd.sh
. "$ROOT/tests/support/crowd.sh"
# shellcheck source=tests/support/cost.sh
. "$ROOT/tests/support/cost.sh"

TIMED_ENTRIES=1400000
COUNTED_ENTRIES=70000
THREADS=64
CPUS=4
RUNS=${RUNS:-7}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

declare -A rows least_ms

# The outputs, by their keys. Each takes the name of the recording.
babeltrace2_text() { babeltrace2 "$1.ctf"; }
list() { tbuf list "$1"; }
list_csv() { tbuf list "$1" --format csv; }
list_json() { tbuf list "$1" --format json; }
switches() { tbuf switches "$1"; }
buffer_list() { tbuf list "$1.buffer"; }
buffer_switches() { tbuf switches "$1.buffer"; }

# expect_rows OUTPUT TRACE ROWS HEADINGS
expect_rows() {
	equal $(($3 + $4)) "$("$1" "$2" | wc -l)"
	rows[$1]=$3
}

# race TRACE OUTPUT...: they take turns, so that a slow spell of the machine hits them all.
race() {
	local run output ms
	least_ms=()
	for ((run = 0; run < RUNS; run++)); do
		for output in "${@:2}"; do
			ms=$(cpu_ms "$output" "$1")
			[ "${least_ms[$output]:-$ms}" -lt "$ms" ] || least_ms[$output]=$ms
		done
	done
}

# compare PREFIX ENTRIES_A_ROUND MODE OUTPUT...: a CPU's last switch, to idle, is in no round.
compare() {
	local prefix=$1 rounds=$((TIMED_ENTRIES / $2)) entries output
	entries=$((rounds * $2 + THREADS + THREADS / 4 + CPUS))
	rm -rf trace trace.ctf
	crowd trace.buffer $rounds $THREADS $CPUS ${3:+"$3"}
	tbuf record trace.buffer -o trace 2>/dev/null
	tbuf export trace --to ctf -o trace.ctf

	# The export begins each CPU with an inferred switch to its first context.
	expect_rows babeltrace2_text trace $((entries + CPUS)) 0
	for output in "${@:4}"; do
		case $output in
		*switches) expect_rows "$output" trace $((rounds + CPUS)) 1 ;;
		list_json) expect_rows "$output" trace $entries 0 ;;
		*) expect_rows "$output" trace $entries 1 ;;
		esac
	done

	race trace babeltrace2_text "${@:4}"
	for output in babeltrace2_text "${@:4}"; do
		awk -v key="$prefix$output" -v rows="${rows[$output]}" -v ms="${least_ms[$output]}" \
			-v peer_ms="${least_ms[babeltrace2_text]}" 'BEGIN {
			printf "%s_m_rows_per_s %.2f\n", key, rows / ms / 1000
			if (key !~ /babeltrace2/)
				printf "%s_vs_babeltrace2 %.1f\n", key, peer_ms / ms
		}'
	done
}

# count KEY ROWS COMMAND OPTION...: a difference of two lengths, so that starting up drops out.
count() {
	local few many
	few=$(instructions tbuf "${@:3}" short)
	many=$(instructions tbuf "${@:3}" long)
	echo "$1_instructions $(((many - few) / $2))"
}

compare "" 7 "" list list_csv list_json switches buffer_list buffer_switches
compare sched_only_ 2 sched list switches

recorded_crowd short $((COUNTED_ENTRIES / 7)) $THREADS $CPUS
recorded_crowd long $((2 * COUNTED_ENTRIES / 7)) $THREADS $CPUS
count info_entry $COUNTED_ENTRIES info
count list_row $COUNTED_ENTRIES list
count list_csv_row $COUNTED_ENTRIES list --format csv
count list_json_row $COUNTED_ENTRIES list --format json
count switches_row $((COUNTED_ENTRIES / 7)) switches
