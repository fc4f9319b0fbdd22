#!/usr/bin/env bash
# What each table and `diff` cost beside `threads`, in instructions and in time on 10 M entries, and its memory.
set -eu -o pipefail
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

COUNTED_ROUNDS=5000
LONG_ROUNDS=${LONG_ROUNDS:-500000}
ENTRIES_A_ROUND=20
MOST_HEAP_MIB=1024
REPEATS=3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# record [KIND]: three traces, each named for its rounds.
record() {
	local rounds
	for rounds in $COUNTED_ROUNDS $((2 * COUNTED_ROUNDS)) "$LONG_ROUNDS"; do
		"$BUILD/tests/system/programs/workday" "$rounds" "$@" | tbuf record - -o "$rounds" 2>/dev/null
	done
}

instructions() {
	valgrind --tool=callgrind --callgrind-out-file=counts "$BUILD/tbuf" "$@" >/dev/null 2>&1
	awk '$1 == "summary:" { print $2 }' counts
}

# The least of some runs, in microseconds.
microseconds() {
	local began i
	for ((i = 0; i < REPEATS; i++)); do
		began=${EPOCHREALTIME/[.,]/}
		"$BUILD/tbuf" "$@" >/dev/null
		echo $((${EPOCHREALTIME/[.,]/} - began))
	done | sort -n | sed -n 1p
}

# figures KEY ARGUMENT...: each @ stands for the trace. The count is a difference, so starting up drops out.
figures() {
	local key=$1 few many heap_mib=1 traces
	shift
	traces=$(printf '%s\n' "$@" | grep -cx @)
	few=$(instructions "${@/@/$COUNTED_ROUNDS}")
	many=$(instructions "${@/@/$((2 * COUNTED_ROUNDS))}")
	set -- "${@/@/$LONG_ROUNDS}"
	until (ulimit -d $((heap_mib * 1024)) && "$BUILD/tbuf" "$@" >/dev/null 2>&1); do
		heap_mib=$((heap_mib * 2))
		[ $heap_mib -le $MOST_HEAP_MIB ] || fail "tbuf $* fails on the long trace"
	done
	echo "${key}_instructions_per_entry $(((many - few) / (traces * ENTRIES_A_ROUND * COUNTED_ROUNDS)))"
	echo "${key}_percent_of_threads_time $((100 * $(microseconds "$@") / (traces * $(microseconds threads "$LONG_ROUNDS"))))"
	echo "${key}_heap_mib_at_most $heap_mib"
}

record
for command in threads jobs locks spans queues values memory; do
	figures $command $command @
done
figures load threads @ --every 100ms
figures diff diff @ @

# `threads` has nothing to sum in these, and only reads them.
for kind in spans queues; do
	record $kind
	figures only_${kind} $kind @
done
