#!/usr/bin/env bash
# What explaining and checking cost beside summing the same trace, and the memory that they need.
set -eu -o pipefail
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/scene.sh
. "$ROOT/tests/support/scene.sh"

COUNTED_ROUNDS=20000
LONG_ROUNDS=1000000
ENTRIES_A_ROUND=5
MOST_HEAP_MIB=1024
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

for rounds in $COUNTED_ROUNDS $((2 * COUNTED_ROUNDS)) $LONG_ROUNDS; do
	scene busy "$rounds"
	mv busy "$rounds"
done

# A check may be inconclusive; any other failure is the benchmark's.
completes() {
	"$@" >/dev/null 2>&1 || [ $? = 3 ]
}

instructions() {
	completes valgrind --tool=callgrind --callgrind-out-file=counts tbuf "$@" || fail "tbuf $* failed"
	awk '$1 == "summary:" { print $2 }' counts
}

# figures KEY COMMAND OPTION...: the count is a difference, so starting up drops out.
figures() {
	local key=$1 few many heap_mib=1
	shift
	few=$(instructions "$@" $COUNTED_ROUNDS)
	many=$(instructions "$@" $((2 * COUNTED_ROUNDS)))
	until (ulimit -d $((heap_mib * 1024)) && completes tbuf "$@" $LONG_ROUNDS); do
		heap_mib=$((heap_mib * 2))
		[ $heap_mib -le $MOST_HEAP_MIB ] || fail "tbuf $* fails on the long trace"
	done
	echo "${key}_instructions_per_entry $(((many - few) / (ENTRIES_A_ROUND * COUNTED_ROUNDS)))"
	echo "${key}_heap_mib_at_most $heap_mib"
}

figures threads threads
figures why why
figures check check
figures budgets check --max-ready '*=p99:1s' --max-response '*=1h' --max-irq '*=1s'
