#!/usr/bin/env bash
# The cost of writing an event with the default hosted port, beside a bare read of the TSC.
set -eu -o pipefail

PROCESSES=20
program=${BUILD:-build}/tests/bench/write
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset TBUF_ENTRIES TBUF_MODE TBUF_COUNTERS
export TBUF_BUFFER=$scratch/buffer

"$program" --count-instructions >"$scratch/figures"
for ((i = 1; i < PROCESSES; i++)); do
	"$program" >>"$scratch/figures"
done

# The least of each figure, and then their ratios: a slow clock loop cannot flatter the result.
awk '
	!($1 in best) { keys[++count] = $1; best[$1] = $2 }
	$2 < best[$1] { best[$1] = $2 }
	END {
		for (i = 1; i <= count; i++)
			print keys[i], best[keys[i]]
		printf "switch_vs_clock %.3f\n", best["switch_ns"] / best["clock_ns"]
		printf "log_vs_clock %.3f\n", best["log_ns"] / best["clock_ns"]
		printf "write_vs_clock %.3f\n", best["write_ns"] / best["clock_ns"]
	}' "$scratch/figures"
