#!/usr/bin/env bash
# Where lock holds, spans and calls begin and end, in list, check and profile.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"
# shellcheck source=tests/support/play.sh
. "$ROOT/tests/support/play.sh"

# rows COMMAND "COLUMN..." OPTION...: those columns on the file "trace", with commas between rows.
rows() {
	tbuf "$1" trace --format csv "${@:3}" 2>err | columns "$2" | paste -sd,
}

test_a_lock_that_is_handed_over_a_switch_is_held_until_the_next_thread_releases_it() {
	play 1 "1 0 preempt 1" "10 0 acquire 7" "11 0 preempt 2" "12 0 release 7" \
		"7000 0 acquire 7" "7001 0 preempt 1" "7003 0 release 7"
	equal "2000,3000" "$(rows list duration_ns --where 'type == lock_release')"
}

test_a_span_ends_where_its_thread_exits() {
	play 1 "1 0 preempt 1" "10 0 begin 1" "20 0 begin 2" "25 0 exit 1" "30 0 die 2" "9000 0 mark"
	exits 0 tbuf check trace --max-span s1=20us --max-span s2=10us --format csv
	equal "20000 10000" "$(columns worst_ns <out | xargs)"
	exits 1 tbuf check trace --max-span s1=19us
	equal "switch 20000" "$(rows list "type duration_ns" --where 'duration > 0')"
	contains "$(tbuf list trace)" "(ends the span from 0#"
}

test_a_span_across_a_gap_has_lasted_at_least_until_that_gap() {
	local end
	for end in "end 1" mark; do
		play 1 "1 0 preempt 1" "10 0 begin 1" "510 0 mark" "600 0 lost" "9000 0 $end"
		exits 1 tbuf check trace --max-span s1=499us --format csv
		equal "500000 1" "$(columns worst_ns unfinished <out)"
		exits 3 tbuf check trace --max-span s1=500us
		exits 3 tbuf check trace --max-span s1=499us --since @1ms
	done
}

# f1 lasts from 100 to 3000 us, and is preempted from 1500 to 1600. It calls f2 from 900 to 1200,
# from 1300 to 1350 and from 1900 to 2500, and f3 from 200 to 300.
test_a_profile_is_clipped_to_its_window() {
	play 1 "1 0 preempt 1" "100 0 call 1" "200 0 call 3" "300 0 return 3" "900 0 call 2" \
		"1200 0 return 2" "1300 0 call 2" "1350 0 return 2" "1500 0 preempt 2" "1600 0 preempt 1" \
		"1900 0 call 2" "2500 0 return 2" "3000 0 return 1"
	equal "f1 1 1000000 650000 900000 - 1000000 -,f2 3 350000 350000 350000 50000 200000 -" \
		"$(rows profile "function calls total_ns self_ns cpu_ns median_ns max_ns total_ticks" \
			--since @1ms --until @2ms)"
	exits 0 tbuf export trace --to folded --since @1ms --until @2ms
	equal "f1 650000,f1;f2 350000" "$(paste -sd, out)"
}

test_a_call_that_hangs_lasts_until_the_trace_ends() {
	play 1 "1 0 preempt 1" "10 0 call 1" "20 0 return 1" "100 0 call 1" "200 0 sleep 2" "5100 0 mark"
	equal "2 5010000 110000 10000 5000000" "$(rows profile "calls total_ns cpu_ns median_ns max_ns")"
	equal 1 "$(rows profile max_unfinished)"
	contains "$(tbuf profile trace 2>err)" max_unfinished
	exits 1 tbuf check trace --max-function f1=4999us
	contains "$(cat out)" "at least 5.000 ms"
	exits 0 tbuf check trace --max-function f1=5ms
}

test_a_call_does_not_last_through_a_gap_that_may_hide_its_return() {
	play 1 "1 0 preempt 1" "100 0 call 1" "200 0 sleep 2" "300 0 lost" "5100 0 mark"
	equal "100000" "$(rows profile total_ns)"
	exits 3 tbuf check trace --max-function f1=1ms
}

test_a_thread_whose_exit_is_lost_leaves_no_calls_to_the_next_with_its_id() {
	play 1 "1 0 preempt 1" "10 0 call 1" "20 0 sleep 2" "30 0 lost" "40 0 create 1" "50 0 preempt 1" \
		"60 0 call 2" "70 0 sleep 2" "1060 0 mark"
	equal "- f1 10000,t1 f2 1000000" "$(rows profile "name function total_ns" --by-thread --sort function)"
}

# real NAME: unpacks that trace of a real kernel as "trace".
real() {
	needs_data "$DATA/$1.buf.zst"
	zstd -qdfo trace "$DATA/$1.buf.zst"
}

test_xv6_ends_each_of_its_68_exits() {
	real xv6-forktest
	exits 0 tbuf check trace --max-span sys_exit=1s --format csv
	equal "68 0" "$(columns count unfinished <out | sed -n 1p)"
}

# 0x80003b1a handles traps. It never returns, and does not call itself.
test_the_traps_of_xv6_do_not_nest() {
	real xv6-functions
	exits 0 tbuf export trace --to folded
	grep -q 0x80003b1a out
	equal "" "$(awk '/0x80003b1a.*0x80003b1a/' out)"
}

run_tests
