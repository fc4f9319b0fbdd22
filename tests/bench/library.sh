#!/usr/bin/env bash
# What compact switches save over switch data, when CPU time is summed from a recording.
set -eu -o pipefail

build=${BUILD:-build}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
EVENTS=2000000
ROUNDS=5

# The writer plays one CPU's scheduler, so it must stay on one.
cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
"$build/tbuf" record -o "$scratch/run.tb" -- taskset -c "$cpu" "$build/tests/bench/record" $((EVENTS / 4)) 4 >&2
switches=$("$build/tbuf" switches "$scratch/run.tb" --format csv --columns cpu | tail -n +2 | wc -l)

for form in data compact kept-data kept-compact; do
	reader=("$build/tests/bench/library" "$form" "$scratch/run.tb")
	valgrind --tool=callgrind --callgrind-out-file="$scratch/counts" "${reader[@]}" \
		>"$scratch/$form" 2>/dev/null
	cmp "$scratch/data" "$scratch/$form"
	echo "$form instructions $(awk '$1 == "totals:" { print $2 }' "$scratch/counts")"

	for ((round = 0; round < ROUNDS; round++)); do
		start=$(date +%s%N)
		/usr/bin/time -f "$form kb %M" "${reader[@]}" 2>&1 >/dev/null
		echo "$form ns $(($(date +%s%N) - start))"
	done
done | awk -v switches="$switches" '
	!(($1, $2) in best) || $3 < best[$1, $2] { best[$1, $2] = $3 }
	END {
		printf "data_instructions_per_switch %.0f\n", best["data", "instructions"] / switches
		printf "compact_instructions_per_switch %.0f\n", best["compact", "instructions"] / switches
		printf "compact_vs_data_time %.2f\n", best["compact", "ns"] / best["data", "ns"]
		printf "kept_compact_vs_data_time %.2f\n", best["kept-compact", "ns"] / best["kept-data", "ns"]
		printf "kept_compact_vs_data_memory %.2f\n", best["kept-compact", "kb"] / best["kept-data", "kb"]
	}'
