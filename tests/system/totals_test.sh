#!/usr/bin/env bash
# Time adds up: open ends, windows, interrupts in idle, and what a thread waits for.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/schedule.sh
. "$ROOT/tests/support/schedule.sh"
# shellcheck source=tests/support/puppet.sh
. "$ROOT/tests/support/puppet.sh"

# cells COLUMNS ARGUMENT...: the rows of `threads`, on one line.
cells() {
	tbuf threads --format csv --columns "$@" | tail -n +2 | xargs
}

trace() {
	printf '%s\n' "$@" | schedule >trace
}

test_a_thread_that_keeps_the_cpu_to_the_end_has_its_share() {
	trace '0 0 switch R 0' '9000 0 switch R 1' '10000 0 switch R 2' '10010000 0 begin x'
	equal "t2,99.90,10000000000 idle,0.09,9000000 t1,0.01,1000000" "$(cells name,share,run trace)"
	equal "10000000000,1," "$(cells ready_max,max_unfinished,ready_median trace --thread t1)"
	contains "$(tbuf threads trace)" max_unfinished
}

test_a_short_unfinished_ready_time_is_no_maximum_and_no_sample() {
	trace '0 0 switch R 0' '10 0 wake 1' '40 0 switch R 1' '50 0 switch R 2' '55 0 begin x'
	equal "30000,30000,0" "$(cells ready_median,ready_max,max_unfinished trace --thread t1)"
}

test_a_cpu_that_ends_idle_has_a_low_load() {
	trace '0 0 switch R 1' '1000 0 switch S 0' '10001000 1 switch R 2'
	equal "0,0.01,1000000,10000000000,0 1,,,,10001000000" \
		"$(cells cpu,load,busy,idle,unknown trace --by cpu)"
}

test_a_window_clips_the_runs_that_cross_it() {
	trace '0 0 switch R 1' '1990000 0 switch S 0' '3000000 0 switch R 2'
	equal "t1,99.00,990000000,0,10000000 idle,1.00,10000000,1," \
		"$(cells name,share,run,switches,wait trace --since 1s --until 2s)"
	equal "990000000,10000000" "$(cells busy,idle trace --since 1s --until 2s --by cpu)"
}

test_a_ready_time_that_outlasts_the_window_is_unfinished_there() {
	trace '0 0 switch R 1' '100 0 switch R 2' '900 0 switch S 1'
	equal "0,400000,1" \
		"$(cells run,ready_max,max_unfinished trace --since 200us --until 500us --thread t1)"
}

test_interrupts_on_an_idle_cpu_are_load() {
	trace '0 0 switch R 0' '100 0 enter 5' '1000 0 exit 5' '1100 0 enter 5' '2000 0 exit 5'
	equal "90.00,1800000,200000,1800000" "$(cells load,busy,idle,irq trace --by cpu)"
	equal "idle,100.00,2000000" "$(cells name,share,run trace)"
	equal "(interrupts) 90.00 idle 10.00" \
		"$(tbuf threads trace | awk 'NR == 2 || NR == 3 { print $2, $4 }' | xargs)"
	equal "400000,100000" "$(cells busy,idle trace --by cpu --since 700us --until 1200us)"
	equal "1,400000" "$(cells count,self trace --by irq --since 700us --until 1200us)"
}

test_a_trace_that_begins_and_ends_inside_interrupts_gives_them_that_time() {
	trace '0 0 wake 1' '10 0 enter 6' '15 0 exit 6' '30 0 exit 5' '40 0 switch R 1' '50 0 enter 7' \
		'950 0 begin x'
	equal "7,900000,900000,1 5,25000,25000,1 6,5000,5000,0" \
		"$(cells irq,self,max,max_unfinished trace --by irq)"
	equal "940000,10000" "$(cells busy,idle trace --by cpu)"
}

test_a_last_wait_counts_whether_or_not_it_is_woken() {
	trace '0 0 switch R 1' '10 0 switch S 2' '20 0 switch S 3' '510 0 wake 1' '1020 0 begin x'
	equal "t1,500000 t2,1000000" "$(cells name,wait trace --thread 't[12]' --sort name)"
}

test_a_gap_ends_runs_and_waits_and_its_time_is_unknown() {
	trace '0 0 switch R 1' '10 0 switch R 2' '30 0 begin x' '0 0 lost' '100 0 end' '150 0 switch S 1'
	equal "80000,70000" "$(cells busy,unknown trace --by cpu)"
	equal "20000,1" "$(cells ready_max,max_unfinished trace --thread t1)"
}

test_a_missing_switch_leaves_the_time_between_two_contexts_unknown() {
	trace '0 0 switch R 1' '10 0 begin x' '50 0 switch S 0 2' '60 0 switch R 1'
	equal "10000,10000,40000" "$(cells busy,idle,unknown trace --by cpu 2>/dev/null)"
}

test_a_follower_sees_a_spinning_thread_gain_time() {
	local follower
	start_puppet
	tell 'create 0 1' 'switch 0 0 1'
	tbuf threads buffer --follow --every 20ms --format csv --columns name,recent --thread t1 >rows &
	follower=$!
	eventually spin_is_shown
	end_with INT "$follower"
}

spin_is_shown() {
	tell 'irq 0 5'
	[ "$(grep -c '^t1,100.00$' rows)" -ge 3 ]
}

test_the_real_watchdog_dump_names_the_task_that_spins() {
	needs_data "$DATA/freertos-hang-64.buf.zst" "$DATA/freertos-trigger.buf.zst"
	equal "b,100.00" "$(cells name,share "$DATA/freertos-hang-64.buf.zst")"
	contains "$(tbuf info "$DATA/freertos-hang-64.buf.zst" --format csv)" running.0.name,b
	[[ $(cells ready_max,max_unfinished "$DATA/freertos-trigger.buf.zst" --thread parser) == 780????,1 ]]
}

run_tests
