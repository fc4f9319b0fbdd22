#!/usr/bin/env bash
# The cost of a row of text: instructions, counted by valgrind, and rows a second at best.
set -eu -o pipefail
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/scene.sh
. "$ROOT/tests/support/scene.sh"

TIMED_ROUNDS=1000000
COUNTED_ROUNDS=20000
RUNS=3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

instructions() {
	valgrind --tool=callgrind --callgrind-out-file=counts tbuf "$@" >/dev/null 2>&1
	awk '$1 == "summary:" { print $2 }' counts
}

least_us() {
	local run start
	for ((run = 0; run < RUNS; run++)); do
		start=${EPOCHREALTIME/[.,]/}
		tbuf "$@" >/dev/null
		echo $((${EPOCHREALTIME/[.,]/} - start))
	done | sort -n | sed -n 1p
}

for rounds in $COUNTED_ROUNDS $((2 * COUNTED_ROUNDS)) $TIMED_ROUNDS; do
	scene busy "$rounds"
	mv busy "$rounds"
done

# figures KEY ROWS_A_ROUND COMMAND OPTION...: the count is a difference, so starting up drops out.
figures() {
	local key=$1 rows=$2 few many us
	shift 2
	few=$(instructions "$@" $COUNTED_ROUNDS)
	many=$(instructions "$@" $((2 * COUNTED_ROUNDS)))
	us=$(least_us "$@" $TIMED_ROUNDS)
	echo "${key}_instructions $(((many - few) / (rows * COUNTED_ROUNDS)))"
	awk "BEGIN { printf \"${key}_m_per_s %.1f\\n\", $rows * $TIMED_ROUNDS / $us }"
}

figures info_entry 5 info
for format in table csv json; do
	figures "list_${format}_row" 5 list --format $format
done
figures switches_table_row 1 switches
