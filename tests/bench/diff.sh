#!/usr/bin/env bash
# How often `diff --max-growth 10%` is wrong on seeded simulations, and what it costs beside `threads`.
set -eu -o pipefail
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

PAIRS=${PAIRS:-100}
COUNTED_ROUNDS=5000
LONG_ROUNDS=${LONG_ROUNDS:-500000}
ENTRIES_A_ROUND=20
MOST_HEAP_MIB=1024
REPEATS=3
PROGRAMS=$BUILD/tests/system/programs
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# gate KEY SHAPE BEFORE_MS AFTER_MS SLOWDOWN: how many of the pairs fail, and are inconclusive.
gate() {
	local seed status counts=(0 0 0 0)
	for ((seed = 0; seed < PAIRS; seed++)); do
		"$PROGRAMS/jitter" $((2 * seed)) "$3" 0 "$2" >before
		"$PROGRAMS/jitter" $((2 * seed + 1)) "$4" "$5" "$2" >after
		status=0
		"$BUILD/tbuf" diff before after --max-growth 10% >/dev/null || status=$?
		[ $status != 2 ] || fail "diff refuses the seed $seed"
		counts[status]=$((counts[status] + 1))
	done
	echo "${1}_${2}_failed_percent $((100 * counts[1] / PAIRS))"
	echo "${1}_${2}_inconclusive_percent $((100 * counts[3] / PAIRS))"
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

for shape in even skewed heavy drifting; do
	gate same_short $shape 80 80 0
	gate same $shape 1000 1000 0
	gate same_but_longer $shape 200 2000 0
	gate slower $shape 1000 1000 20
done

for rounds in $COUNTED_ROUNDS $((2 * COUNTED_ROUNDS)) "$LONG_ROUNDS"; do
	"$PROGRAMS/workday" "$rounds" | tbuf record - -o "$rounds" 2>/dev/null
done
few=$(instructions diff $COUNTED_ROUNDS $COUNTED_ROUNDS)
many=$(instructions diff $((2 * COUNTED_ROUNDS)) $((2 * COUNTED_ROUNDS)))
heap_mib=1
until (ulimit -d $((heap_mib * 1024)) && "$BUILD/tbuf" diff "$LONG_ROUNDS" "$LONG_ROUNDS" >/dev/null 2>&1); do
	heap_mib=$((heap_mib * 2))
	[ $heap_mib -le $MOST_HEAP_MIB ] || fail "tbuf diff fails on the long trace"
done
echo "instructions_per_entry $(((many - few) / (2 * ENTRIES_A_ROUND * COUNTED_ROUNDS)))"
echo "percent_of_threads_time $((50 * $(microseconds diff "$LONG_ROUNDS" "$LONG_ROUNDS") / $(microseconds threads "$LONG_ROUNDS")))"
echo "heap_mib_at_most $heap_mib"
