#!/usr/bin/env bash
# why and check across lock waits, spinning, gaps and threads that no switch brought in.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"
# shellcheck source=tests/support/play.sh
. "$ROOT/tests/support/play.sh"

# judged STATUS "CHECK COUNT WORST_NS UNFINISHED" OPTION...: the first row, on the file "trace".
judged() {
	exits "$1" tbuf check trace --format csv "${@:3}"
	equal "$2" "$(columns check count worst_ns unfinished <out | sed -n 1p)"
}

parts() {
	tbuf why trace --format csv 2>err | columns cause id time_ns unfinished | paste -sd,
}

# t1 takes lock 7. t2 is woken at 100 us, runs from 105, and asks for that lock at 110.
CONTEND=("1 0 wake 1" "2 0 preempt 1" "10 0 acquire 7" "100 0 wake 2" "105 0 preempt 2" "110 0 block 7")

test_a_response_lasts_through_a_wait_for_a_lock() {
	local state
	for state in wait_lock wait; do
		play 1 "${CONTEND[@]}" "110 0 $state 1" "3110 0 release 7" "3110 0 wake 2" \
			"3110 0 preempt 2" "3110 0 acquire 7" "3120 0 sleep 1"
		judged 1 "max-response 1 3020000 0" --max-response 2=1ms
		judged 0 "max-response 1 3020000 0" --max-response 2=3020us
	done
	exits 1 tbuf check trace --max-response 2=1ms
	contains "$(cat out)" "waited 3.000 ms for the lock 7"
}

test_it_does_so_when_no_ready_event_ends_that_wait() {
	play 1 "${CONTEND[@]}" "110 0 wait_lock 1" "3110 0 preempt 2" "3120 0 sleep 1"
	judged 1 "max-response 1 3020000 0" --max-response 2=1ms
}

test_freeze_does_not_wait_for_a_delay_that_never_ends() {
	play 1 "1 0 preempt 2" "100 0 wake 1" "5100 0 mark"
	exits 1 timeout 60 tbuf check trace --max-ready 1=1ms --freeze --format csv
	equal "1 1 5000000" "$(columns count breaches worst_ns <out)"
	contains "$(tbuf ctl trace)" "state: frozen"
}

test_a_thread_that_was_woken_as_it_went_to_sleep_may_be_ready() {
	play 1 "1 0 wake 2" "5 0 preempt 2" "19 0 wake 2" "20 0 sleep 1" "5020 0 mark"
	judged 3 "max-ready 2 4000 0" --max-ready 2=1ms
	judged 0 "max-ready 1 4000 0" --max-ready 2=5ms
}

test_a_glob_matches_what_has_no_name() {
	play 1 "1 0 wake 2" "31 0 preempt 2" "40 0 irq 5" "60 0 irq_exit 5" "70 0 sleep 0"
	judged 1 "max-ready 1 30000 0" --max-ready '*=29us'
	judged 1 "max-irq 1 20000 0" --max-irq '*=19us'
}

test_any_other_wait_ends_the_job() {
	play 1 "1 0 wake 2" "5 0 preempt 2" "20 0 sleep 0" "3000 0 wake 2" "3005 0 preempt 2" "3010 0 sleep 0"
	judged 0 "max-response 2 19000 0" --max-response 2=19us
}

test_a_job_that_never_gets_its_lock_breaks_its_budget() {
	play 1 "${CONTEND[@]}" "110 0 wait_lock 1" "5100 0 mark"
	judged 1 "max-response 1 5000000 1" --max-response 2=1ms
}

test_a_gap_in_a_lock_wait_proves_only_the_time_before_it() {
	play 1 "${CONTEND[@]}" "110 0 wait_lock 1" "600 0 mark" "700 0 lost" "3110 0 wake 2" \
		"3110 0 preempt 2" "3120 0 sleep 1"
	judged 3 "max-response 1 500000 1" --max-response 2=1ms
	judged 1 "max-response 1 500000 1" --max-response 2=499us
	judged 1 "max-response 1 500000 1" --max-response 2=1us
	judged 3 "max-response 1 10000 1" --max-response 2=1ms --since @3110us
}

test_a_gap_after_the_window_that_hides_the_end_of_a_value_is_no_pass() {
	play 1 "1 0 wake 1" "2 0 preempt 1" "3 0 wake 2" "4 0 preempt 2" "5 0 call 1" "6 0 return 1" \
		"7 0 sleep 1" "100 0 wake 2" "110 0 call 1" "200 0 mark" "300 0 lost" "9000 0 preempt 2"
	exits 0 tbuf check trace --until @50us --max-ready 2=1ms --max-response 2=1ms --max-function f1=1ms
	exits 3 tbuf check trace --until @150us --max-ready 2=1ms
	exits 3 tbuf check trace --until @150us --max-response 2=1ms
	exits 3 tbuf check trace --until @150us --max-function f1=1ms
}

test_threads_that_spin_on_each_others_locks_are_a_deadlock() {
	local start=("1 0 preempt 1" "1 1 preempt 2" "10 0 acquire 7" "11 1 acquire 8" "20 0 block 8")
	play 2 "${start[@]}" "30 1 block 7" "1030 0 irq 5" "1030 0 irq_exit 5"
	judged 1 "deadlock 1 1000000 1" --strict
	contains "$(cat out)" "1 waits for the lock 8"

	# One of them is preempted as it spins, or sleeps on its lock.
	play 2 "${start[@]}" "25 0 preempt 3" "30 1 block 7" "1030 0 mark"
	judged 1 "deadlock 1 1000000 1" --strict
	play 2 "${start[@]}" "25 0 wait_lock 3" "30 1 block 7" "1030 0 mark"
	judged 1 "deadlock 1 1000000 1" --strict

	# One gives its own lock up, or gets the other; or a thread takes its own lock again.
	play 2 "${start[@]}" "30 1 block 7" "40 1 release 8" "1030 0 mark"
	judged 0 "" --strict
	play 2 "${start[@]}" "22 1 release 8" "23 0 acquire 8" "30 1 block 7" "1030 0 mark"
	judged 0 "" --strict
	play 1 "1 0 preempt 1" "10 0 acquire 7" "20 0 block 7"
	judged 0 "" --strict
}

# The trace shows t3 only as the context of its ticks.
test_a_thread_that_no_switch_brought_in_is_judged_and_blamed() {
	play 1 "1 0 context 3" "1000 0 irq 5" "1005 0 wake 1" "1010 0 irq_exit 5" "6000 0 irq 5" \
		"6010 0 irq_exit 5" "11000 0 mark"
	judged 1 "max-share 1 10000000 0" --max-share 3=99%
	equal "thread 3 9980000 1,irq 5 15000 1" "$(parts)"
	judged 1 "max-response 1 10000000 1" --max-response 3=9ms
	judged 3 "max-response 1 10000000 1" --max-response 3=11ms
}

test_the_interrupt_that_a_trace_begins_in_is_not_its_threads_time() {
	play 1 "1 0 context 3" "10 0 wake 1" "30 0 irq_exit 5" "35 0 preempt 1"
	equal "irq 5 20000 0,thread 3 5000 0" "$(parts)"
	judged 1 "max-irq 1 20000 1" --max-irq 5=19us
}

test_an_unfinished_interrupt_counts_all_of_its_own_time() {
	play 1 "1 0 preempt 1" "100 0 irq 5" "400 0 irq 6" "450 0 irq_exit 6" "500 0 irq 6" "900 0 mark"
	judged 1 "max-irq 1 350000 1" --max-irq 5=349us
}

test_a_delay_that_ends_in_no_run_is_chosen_and_found() {
	play 1 "1 0 wake 2" "20 0 preempt 2" "100 0 wake 1" "6000100 0 exit 1" "7000000 0 mark"
	equal "thread 2 6000000000 1" "$(parts)"
	judged 1 "starvation 1 6000000000 1" --strict
	judged 1 "max-ready 1 6000000000 1" --max-ready 1=1s

	play 1 "1 0 wake 2" "20 0 preempt 2" "100 0 wake 1" "900 0 mark" "950 0 lost" "5000 0 sleep 1"
	equal "thread 2 800000 1" "$(parts)"
}

test_freertos_is_frozen_while_its_worst_delay_is_under_way() {
	needs_data "$DATA/freertos-trigger.buf.zst"
	exits 0 tbuf why "$DATA/freertos-trigger.buf.zst"
	contains "$(cat out)" "parser (priority 3) was ready for 7.804 ms, and had still not run"
}

# From the entries: the first switch is at 224.258400 ms, and a runs at 224.286680 ms.
test_the_boot_of_freertos_is_no_delay() {
	needs_data "$DATA/freertos-boot.buf.zst"
	exits 0 tbuf check "$DATA/freertos-boot.buf.zst" --max-ready a=1ms --format csv
	equal 28280 "$(columns worst_ns <out)"
}

run_tests
