#!/usr/bin/env bash
# Every view gives the same bytes with an index and without. SEEDS="0 63" WINDOWS=8 tries more.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/indexed.sh
. "$ROOT/tests/support/indexed.sh"

compare_windows() {
	local length since until begun beginnings view window
	both trace $((20 + seed % 7 * 9))
	length=$(length_ns)
	mapfile -t beginnings < <(for view in jobs spans; do
		tbuf $view plain/r.tb --each --format csv --columns time 2>/dev/null | sed 1d
	done; echo 0)
	for view in jobs locks spans queues values memory syscalls ipc; do
		context="seed $seed: " same $view R
		context="seed $seed: " same $view R --each --format csv
	done
	RANDOM=$seed
	for ((window = 0; window < ${WINDOWS:-2}; window++)); do
		since=$((length * (RANDOM % 1000) / 1000))
		until=$((since + length * (RANDOM % 30) * (RANDOM % 30) / 4000))
		begun=${beginnings[RANDOM % ${#beginnings[@]}]}
		context="seed $seed: " for_window $since $until "$begun" same
	done
}

# shellcheck disable=SC2086
test_the_simulated_kernel() {
	for seed in $(seq ${SEEDS:-17 22 61}); do
		"$BUILD/tests/system/programs/simulate" "$seed" >trace
		compare_windows
	done
}

# shellcheck disable=SC2086
test_an_unruly_kernel() {
	for seed in $(seq ${SEEDS:-1 3}); do
		unruly "$seed"
		compare_windows
	done
}

run_tests
