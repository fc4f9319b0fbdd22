#!/usr/bin/env bash
# Our counts and sums against those of the real uftrace and llvm-xray.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/calls.sh
. "$ROOT/tests/support/calls.sh"

PEER_FLAGS=(-DPEER -I"$ROOT/include" -pthread "$ROOT/tests/system/programs/calls.c" -o peer)

# account FILE: "id count seconds" lines.
account() {
	llvm-xray account --format=csv "$1" | awk -F, 'NR > 1 { print $1, $2, $8 }' | sort -n
}

record_with_xray() {
	clang -O0 -DNO_LONGJMP -fxray-instrument -fxray-instruction-threshold=1 "${PEER_FLAGS[@]}"
	XRAY_OPTIONS='patch_premain=true xray_mode=xray-basic xray_logfile_base=log.' \
		XRAY_BASIC_OPTIONS=func_duration_threshold_us=0 ./peer 2>/dev/null | sort >counts
	mv log.* log
}

# Turns "count function" lines round, and drops those of the C library.
of_the_program() {
	awk 'NR == FNR { ours[$1]; next } $2 in ours { print $2, $1 }' counts - | sort
}

# uftrace follows a longjmp only while it watches library calls.
test_counts_equal_those_of_uftrace() {
	record_calls
	cc -O0 -pg "${PEER_FLAGS[@]}"
	uftrace record --no-event ./peer >/dev/null
	equal "$(profile "function calls" trace | sort)" \
		"$(uftrace dump --no-pager | sed -nE 's/.*\[entry\] (\w+)\(.*/\1/p' | sort | uniq -c | of_the_program)"

	# Its report leaves out the calls that never returned.
	equal "$(profile "function calls" trace --where 'incomplete == 0' | sort)" \
		"$(uftrace report --no-pager -f call | of_the_program)"
}

test_llvm_xray_agrees_on_a_wrapped_buffer_of_several_cpus() {
	TBUF_ENTRIES=1024 record_calls 20
	[ "$(tbuf list trace --format csv --where 'type == lost' | columns cpu | sort -u | wc -l)" -ge 3 ]
	tbuf export trace --to xray-yaml -o out.yaml
	sed -nE 's/.*tsc: ([0-9]+), data.*/\1/p' out.yaml | sort -c -n

	account out.yaml >theirs
	equal "$(profile "id calls" trace --sort id)" "$(cut -d' ' -f1,2 theirs)"

	# Its sum counts every level of a recursion, as our tree does. It prints seven figures.
	rate=$(awk '/cycle-frequency/ { print $2 }' out.yaml)
	profile "id function total_ticks" trace --sort id | paste -d' ' - theirs >both
	profile total_ns trace --tree --where 'function == fib' | sum >fib
	awk -v rate="$rate" -v fib="$(cat fib)" '{
		ours = $2 == "fib" ? fib / 1e9 : $3 / rate
		if ((ours - $6) ^ 2 > (($2 == "fib" ? $5 * 1e-9 : 0) + ours * 1e-6) ^ 2) { print; bad = 1 }
	} END { exit bad || NR < 8 }' both

	llvm-xray stack --all-stacks --stack-format=flame --aggregation-type=count out.yaml >stacks
	equal "$(profile calls trace | sum)" "$(sum <stacks)"
	llvm-xray convert --output-format=yaml --output=again.yaml out.yaml
	equal "$(profile "id calls total_ticks" trace --sort id)" "$(profile "id calls total_ticks" again.yaml --sort id)"
}

test_the_yaml_of_a_real_log_gives_the_counts_of_llvm_xray() {
	local convert=(llvm-xray convert --symbolize --instr_map=peer --output-format=yaml)
	record_with_xray

	# Its `account` refuses a log whose threads follow each other.
	llvm-xray convert --output-format=raw --sort --output=sorted log
	for sort in true false; do
		"${convert[@]}" --sort=$sort --output=$sort.yaml log
		equal "$(account sorted | cut -d' ' -f1,2)" "$(profile "id calls" $sort.yaml --sort id)"
	done
	equal "$(grep -v ' 0$' counts)" "$(profile "function calls" true.yaml --where 'function != start_worker' | sort)"
	equal "$(profile "id total_ns self_ns" true.yaml)" "$(profile "id total_ns self_ns" false.yaml)"

	tbuf export true.yaml --to xray-yaml -o again.yaml
	"${convert[@]}" --sort=false --output=back.yaml again.yaml
	diff <(grep -v version: true.yaml) <(grep -v version: back.yaml)
}

test_a_binary_log_gets_a_command_that_works() {
	record_with_xray
	exits 2 tbuf profile log
	read -ra command < <(sed 's/.*with: //; s/PROGRAM/peer/' err)
	equal llvm-xray "${command[0]}"
	"${command[@]}"
	equal "$(grep '^fib ' counts)" "$(profile "function calls" trace.yaml --where 'function == fib')"
}

run_tests
