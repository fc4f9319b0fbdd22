#!/usr/bin/env bash
# The example kernel, its trace against its own counts, and the demo that shows both.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=scripts/lib/minikernel.sh
. "$ROOT/scripts/lib/minikernel.sh"

unset TBUF_ENTRIES TBUF_MODE TBUF_COUNTERS
export TBUF_BUFFER=buffer

count() {
	awk -v key="$1" '$1 == key { print $2 }' report
}

# The threads that ran on CPU 0 from the first time that "high" waited for the bus until it had it.
while_high_waits() {
	tbuf switches buffer --cpu 0 --format csv >rows
	paste -d' ' <(column_of prev_name <rows) <(column_of next_name <rows) | awk '
		$1 == "high" && ++left == 2 { waiting = 1 }
		waiting && $2 == "high" { exit }
		waiting && $2 ~ /^(low|medium)$/ { print $2 }' | uniq | xargs
}

test_the_views_count_what_the_kernel_counts_on_any_number_of_cpus() {
	local cpus
	for cpus in 1 2 4; do
		minikernel --ticks 150 --cpus $cpus >report
		compare_counts tbuf buffer report
		[ "$(count messages)" -gt 0 ]
		equal 0 "$(count messages_out_of_order)"
	done
}

test_the_comparison_notices_a_trace_that_lacks_some() {
	TBUF_ENTRIES=64 minikernel --ticks 100 >report
	exits 1 compare_counts tbuf buffer report
	contains "$(cat out)" differs
}

test_every_round_has_the_inversion() {
	minikernel --ticks 150 --cpus 4 >report
	[ "$(count rounds)" -gt 0 ]
	equal "$(count rounds)" "$(count inversions)"
	equal "medium low" "$(while_high_waits)"
}

test_inheritance_removes_the_inversion() {
	minikernel --ticks 150 --cpus 4 --inherit >report
	[ "$(count rounds)" -gt 0 ]
	equal 0 "$(count inversions)"
	equal low "$(while_high_waits)"
	compare_counts tbuf buffer report
}

test_it_logs_its_heap_stack_and_queue_and_leaks_nothing() {
	minikernel --ticks 150 --inherit >report
	tbuf list buffer --format csv --columns type,text >rows
	[ "$(grep -c '^alloc,"reports 0x' rows)" -gt 1 ]
	equal "heap_usage,reports uses 0 of 64 bytes" "$(grep ^heap_usage rows | sort -u)"
	grep -qE '^stack_free,background:7 has 26[0-9]{4} of 262144 bytes free$' rows
	grep -qE '^queue_depth,samples holds [0-4] of 4$' rows
	grep -q '^span_end,samples$' rows
	equal 0 "$(grep -cE '^(masked|queue_refused)' rows || true)"
}

test_bad_arguments_are_named() {
	exits 2 minikernel --cpus 9
	contains "$(cat err)" '--cpus is "9"; give a whole number from 1 to 8'
	exits 2 minikernel --ticks soon
	exits 2 minikernel stray
	contains "$(cat err)" usage:
	TBUF_ENTRIES=3 exits 2 minikernel
	contains "$(cat err)" TBUF_ENTRIES
}

test_the_demo_names_the_bug_briefly_and_saves_a_report() {
	rm -f "$BUILD/demo.html"
	exits 0 "$ROOT/scripts/demo"
	contains "$(cat out)" "wake-ups that the kernel counted."
	contains "$(sed -n '/tbuf check /,$p' out)" "found: priority-inversion"
	[ "$(wc -l <out)" -lt 60 ]
	contains "$(head -1 "$BUILD/demo.html")" "<!doctype html>"
	equal "" "$(cat err)"
}

run_tests
