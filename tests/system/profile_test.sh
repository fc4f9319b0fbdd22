#!/usr/bin/env bash
# tbuf profile and the folded export, on a program that counts its own calls.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/calls.sh
. "$ROOT/tests/support/calls.sh"

test_counts_are_the_programs_own() {
	record_calls
	equal "$(cat counts)" "$(profile "function calls" trace | sort)"
	contains "$(cat err)" "as by longjmp: 66;"
	equal "passer 33 thrower 33" "$(profile "function incomplete" trace --where 'incomplete > 0' --sort function | xargs)"
}

test_self_times_add_up_to_the_time_of_the_threads() {
	record_calls
	for unit in ns ticks; do
		equal "$(profile "total_$unit" trace --where 'function == main or function == worker' | sum)" \
			"$(profile "self_$unit" trace | sum)"
	done
}

test_a_ring_that_has_wrapped_is_told_of() {
	TBUF_ENTRIES=64 record_calls
	[ "$(profile calls trace | sum)" -le 128 ]
	contains "$(cat err)" "of the entries were lost"
	for format in folded xray-yaml; do
		exits 0 tbuf export trace --to $format
		contains "$(cat err)" "of the entries were lost"
	done
}

test_a_process_has_no_cpu_time_since_its_switches_are_not_seen() {
	record_calls
	equal - "$(profile cpu_ns trace | sort -u)"
}

test_a_function_has_its_source_line_and_address() {
	local source=$ROOT/tests/system/programs/calls.c address
	record_calls
	address=$(nm "$BUILD/tests/system/programs/calls" | awk '$3 == "fib" { print $1 }')
	equal "$(printf '%#x %s' "0x$address" "$(grep -n 'int fib(' "$source" | cut -d: -f1)")" \
		"$(profile "address line" trace --where 'function == fib')"
	contains "$(profile source trace --where 'function == fib')" programs/calls.c
}

test_callers_are_right_under_recursion_and_after_longjmp() {
	record_calls
	equal "fib 1986 step 33" "$(profile "caller calls" trace --callers fib | sort | xargs)"
	equal "catcher 33" "$(profile "caller calls" trace --callers recover)"
	equal "- 3" "$(profile "caller calls" trace --callers worker)"
	equal "catcher 33" "$(profile "caller calls" trace --callers "$(profile id trace --where 'function == recover')")"
}

test_threads_can_be_kept_apart_or_chosen() {
	record_calls
	equal "3 5 10 15" "$(profile calls trace --by-thread --where 'function == step' --sort calls | xargs)"
	thread=$(profile thread trace --by-thread --where 'function == step and calls == 10')
	equal 10 "$(profile calls trace --thread "$thread" --where 'function == step')"
	equal 15 "$(profile calls trace --cpu 3 --where 'function == step')"
}

test_the_tree_has_each_path_under_its_caller() {
	record_calls 0
	profile "depth function calls" trace --tree | xargs >tree
	contains "$(cat tree)" "0 main 1 1 step 3 2 "
	contains "$(cat tree)" "3 passer 3 4 thrower 3"
	contains "$(cat tree)" "0 worker 3"
	contains "$(tbuf profile trace --tree 2>err)" "        thrower"
}

test_a_frame_has_only_its_own_calls() {
	record_calls 0
	equal "1 3 5" "$(for n in 1 2 3; do profile calls trace --frame render:$n --where 'function == fib'; done | xargs)"
	equal "render 1 7 render 2 10 render 3 13" "$(profile "frame number calls" trace --frames | sort | xargs)"
	profile duration_ns trace --frames | sort -c -n -r
	equal "main 0 -" "$(profile "function calls total_ns" trace --frame render:1 --tree --limit 1)"
}

test_folded_stacks_carry_all_the_self_time() {
	record_calls
	tbuf export trace --to folded -o folded
	equal "$(profile self_ns trace | sum)" "$(sum <folded)"
	grep -qE '^worker;step;catcher;passer;thrower [0-9]+$' folded
	equal "" "$(tbuf export trace --to folded --cpu 0 | awk '!/^main/')"
}

test_wrong_requests_are_explained() {
	record_calls 0
	exits 2 tbuf profile trace --frame render
	contains "$(cat err)" NAME:N
	exits 2 tbuf profile trace --frame render:4
	contains "$(cat err)" "no frame render:4"
	exits 2 tbuf profile trace --callers nobody
	contains "$(cat err)" '"nobody"'
	exits 2 tbuf profile trace --callers main --frame render:1
	contains "$(cat err)" 'no call of "main"'
	exits 2 tbuf profile trace --tree --frames
	exits 2 tbuf profile trace --elf missing.elf
	contains "$(cat err)" missing.elf
}

test_a_trace_with_no_function_events_says_so() {
	TBUF_BUFFER=trace "$BUILD/tests/system/programs/no_setup" >/dev/null
	equal "" "$(profile function trace)"
	contains "$(cat err)" -finstrument-functions
	echo precious >kept
	exits 2 tbuf export trace --to xray-yaml -o kept
	equal precious "$(cat kept)"
}

run_tests
