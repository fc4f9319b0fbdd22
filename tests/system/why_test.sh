#!/usr/bin/env bash
# tbuf why, on schedules whose sums are done by hand here.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"
# shellcheck source=tests/support/schedule.sh
. "$ROOT/tests/support/schedule.sh"
# shellcheck source=tests/support/scene.sh
. "$ROOT/tests/support/scene.sh"
# shellcheck source=tests/support/play.sh
. "$ROOT/tests/support/play.sh"

parts() {
	tbuf why --format csv "$@" | columns cause name time_ns | paste -sd,
}

# t1 waits from 10 for t2, which waits for interrupt 9 on CPU 1 and then for t3 to leave that CPU.
# From 500 to 900 t1 is ready: t4 runs 100 + 170, interrupt 5 40 + 40, 6 in it 20, and idle 30.
write_trace() {
	schedule >trace <<-'END'
		0 0 wake 1
		0 0 switch R 1
		0 1 wake 2
		0 1 switch R 2
		1 1 wake 3
		2 0 wake 4
		5 1 switch S 3
		10 0 switch S 4
		200 1 enter 9
		210 1 wake 2
		220 1 exit 9
		300 1 switch S 2
		500 1 wake 1
		600 0 enter 5
		640 0 enter 6
		660 0 exit 6
		700 0 exit 5
		870 0 switch S 0
		900 0 switch R 1
	END
}

test_the_worst_delay_is_split_by_what_held_the_cpu() {
	local expected="thread t4 270000,irq i5 80000,idle idle 30000,irq i6 20000"
	write_trace
	equal "$expected" "$(parts trace)"
	equal "$expected" "$(gzip <trace | parts -)"
	tbuf record trace -o trace.tb 2>/dev/null
	equal "$expected" "$(parts trace.tb)"
}

test_a_thread_or_a_time_chooses_another_delay() {
	write_trace
	equal "thread t3 80000,irq i9 10000" "$(parts trace --thread t2)"
	equal "thread t3 80000,irq i9 10000" "$(parts trace --at 250us)"
	equal "thread t2 4000" "$(parts trace --cpu 1 --until @100.0001s)"
	exits 2 tbuf why trace --at 400us
	contains "$(cat err)" "no known delay covers that time"
	exits 2 tbuf why trace --thread nobody
	contains "$(cat err)" "no delay of such a thread"
	refused "no delay is on those CPUs and in that time" why trace --since 1s
}

test_a_delay_that_is_under_way_at_until_is_explained_whole() {
	write_trace
	equal "thread t3 80000,irq i9 10000" "$(parts trace --until 499us)"
	equal "$(parts trace)" "$(parts trace --since 550us --until 560us)"
}

test_with_no_known_delay_it_names_the_cause() {
	printf '%s\n' "0 0 switch R 1" "50 0 switch S 2" "90 0 switch S 0" | schedule >trace
	refused "no delay is known, since the trace does not show when the threads became" why trace
	printf '%s\n' "0 0 wake 1" "0 0 lost" "50 0 switch R 1" | schedule >trace
	refused "is known on those CPUs and in that time, since gaps hide" why trace --cpu 0 --since 1ns
}

test_it_blames_the_clocks_where_their_skew_hides_every_delay() {
	needs_data "$FIELD/skew-1606ms.buf"
	exits 2 tbuf why "$FIELD/skew-1606ms.buf"
	contains "$(cat err)" "since the clocks are too uncertain"
}

test_the_wait_is_followed_back_to_the_interrupt_and_not_to_the_thread_it_interrupted() {
	write_trace
	tbuf why trace --with-wait --format csv >rows
	equal "t2 running t2 200000,t2 wait i9 200000,t2 thread t3 80000,t2 irq i9 10000" \
		"$(columns phase awaited_name cause name time_ns <rows | sed -n 's/^wait //p' | paste -sd,)"
	equal 890000 "$(columns time_ns <rows | awk '{ sum += $1 } END { print sum }')"

	exits 0 tbuf why trace --with-wait
	contains "$(cat out)" "t1:1 (priority 1) was ready for 400.0 us before it ran on CPU 0."
	contains "$(cat out)" "until interrupt i9 woke it from CPU 1"
	contains "$(cat out)" "tbuf timeline trace --since 10us --until 900us"
}

test_what_the_trace_does_not_show_is_unknown() {
	printf '%s\n' "0 1 wake 1" "70 0 switch S 2 3" "100 0 switch S 1" | schedule >trace
	equal "unknown - 70000,thread t2 30000" "$(parts trace)"

	# t2 came in and t3 left, so who ran after the last entry of t2 is not known.
	printf '%s\n' "0 0 switch R 2" "10 0 wake 1" "20 0 enter 5" "30 0 exit 5" "100 0 switch S 1 3" |
		schedule >trace
	equal "unknown - 70000,thread t2 10000,irq i5 10000" "$(parts trace)"
}

test_a_delay_that_a_gap_hides_is_warned_of() {
	rounds 10 900 20 | sed '/^1000 0 wake/a 0 0 lost' | schedule >trace
	equal "idle idle 20000" "$(parts trace 2>err)"
	contains "$(cat err)" "a worse delay may be hidden"
	exits 0 tbuf why trace --since 2ms
	equal "" "$(cat err)"
}

test_a_delay_that_never_ended_is_told_as_such() {
	printf '%s\n' "0 0 switch R 2" "10 0 wake 1" "90 0 begin x" | schedule >trace
	equal "thread t2 80000" "$(parts trace)"
	contains "$(tbuf why trace)" "had still not run when the trace ended"
	contains "$(tbuf why trace)" "when t2:2 woke it"
}

test_an_unfinished_delay_is_chosen_once_it_is_the_worst() {
	printf '%s\n' "0 0 wake 2" "30 0 switch R 2" "40 0 wake 1" "71 0 begin x" | schedule >trace
	equal "t2 31000 1" "$(tbuf why trace --format csv | columns name time_ns unfinished)"
	equal "thread t2 31000" "$(parts trace --until 50us)"
	printf '%s\n' "0 0 wake 2" "30 0 switch R 2" "40 0 wake 1" "69 0 begin x" | schedule >trace
	equal "30000 0" "$(tbuf why trace --format csv | columns time_ns unfinished)"
}

test_the_time_before_the_scheduler_starts_is_no_delay() {
	play 1 "10 0 create 1" "20 0 wake 1" "30 0 create 2" "40 0 wake 2" "6000000 0 preempt 2" \
		"6000025 0 sleep 1" "6000030 0 sleep 0"
	equal "thread t2 25000" "$(parts trace)"
	exits 0 tbuf why trace
	contains "$(cat out)" "when the scheduler started"
	exits 0 tbuf check trace --strict --max-ready '*=25us' --max-response '*=30us'
	exits 1 tbuf check trace --max-ready t1=24us

	# A thread that creates another is not the boot, and neither is an idle CPU that only wakes one.
	play 1 "10 0 context 3" "10 0 create 1" "20 0 wake 1" "900 0 preempt 1"
	equal 880000 "$(tbuf why trace --format csv | columns time_ns)"
	play 1 "20 0 wake 1" "900 0 preempt 1"
	equal 880000 "$(tbuf why trace --format csv | columns time_ns)"
}

test_the_command_that_it_gives_survives_a_shell() {
	write_trace
	mv trace "it's a trace"
	contains "$(tbuf why "it's a trace")" "tbuf view 'it'\\''s a trace' --at 500us"
}

# At half the rate, the delay from 130 to 200 us lies twice as late.
test_the_command_that_it_gives_reads_the_source_in_the_same_way() {
	scene story
	contains "$(tbuf why story --thread medium --tsc-hz 500000000)" \
		"tbuf timeline story --tsc-hz 500000000 --since 260us --until 400us"
}

# From the text: rcu_preempt is woken in a softirq at 538.786763 and runs at .791305. Between, CPU 0
# switches at .789602, .789715 and .791255.
test_a_real_trace_where_there_is_one() {
	local trace=$DATA/android-8cpu.ftrace.txt
	needs_data "$trace"
	equal "thread mdss_fb0 $(((2839 + 1540) * 1000)),thread smem_native_rpm $(((113 + 50) * 1000))" \
		"$(parts "$trace")"
	contains "$(tbuf why "$trace")" "when an interrupt woke it"
}

run_tests
