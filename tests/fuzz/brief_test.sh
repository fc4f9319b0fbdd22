#!/usr/bin/env bash
# Each fuzzer passes its seeds and the inputs that once showed a fault, and a fixed run from them.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=scripts/lib/fuzz.sh
. "$ROOT/scripts/lib/fuzz.sh"

RUNS=400

# quietly COMMAND...: in the repository, showing its output only if it fails.
quietly() {
	(cd "$ROOT" && "$@") >log 2>&1 || fail "$(tail -60 log)"
}

try_fuzzer() {
	local name=$1 seeds
	seeds=$(cd "$ROOT" && fuzzer_folders "$name" | xargs -r ls | wc -l)
	[ "$seeds" -gt 0 ] || fail "$name has no seeds"

	FUZZ_EVERY_COMMAND=1 quietly run_fuzzer "$name" "$PWD/corpus" -runs=0
	quietly run_fuzzer "$name" "$PWD/corpus" -seed=1 -runs=$RUNS
	grep -q "^Done $RUNS runs" log || fail "$(tail log)"
	grep -q NEW log || fail "no mutation took $name further than its seeds"
}

for name in $(cd "$ROOT" && fuzzer_names); do
	eval "test_$name() { try_fuzzer $name; }"
done

run_tests
