#!/usr/bin/env bash
# How often `diff --max-growth 10%` is wrong on seeded simulations.
set -eu -o pipefail
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

PAIRS=${PAIRS:-100}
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

for shape in even skewed heavy drifting; do
	gate same_short $shape 80 80 0
	gate same $shape 1000 1000 0
	gate same_but_longer $shape 200 2000 0
	gate slower $shape 1000 1000 20
done
