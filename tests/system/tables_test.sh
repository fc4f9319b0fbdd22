#!/usr/bin/env bash
# The tables of intervals, their budgets and `why`, on planted cases. Times are in microseconds.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"
# shellcheck source=tests/support/play.sh
. "$ROOT/tests/support/play.sh"
# shellcheck source=tests/support/scene.sh
. "$ROOT/tests/support/scene.sh"

RECEIVE=21 # TB_WAIT_RECEIVE

# rows COMMAND "COLUMN..." OPTION...: those columns on the file "trace", with commas between rows.
rows() {
	tbuf "$1" trace --format csv "${@:3}" 2>err | columns "$2" | paste -sd,
}

# budget STATUS "COLUMN..." OPTION...: those columns of the first verdict.
budget() {
	exits "$1" tbuf check trace --format csv "${@:3}"
	columns "$2" <out | sed -n 1p
}

# job AT LENGTH: an interrupt wakes thread 1, which runs and sleeps.
job() {
	printf '%s\n' "$1 0 irq 1" "$1 0 wake 1" "$1 0 irq_exit 1" "$1 0 preempt 1" "$(($1 + $2)) 0 sleep 0"
}

# jobs_from AT COUNT [PERIOD [LENGTH]]
jobs_from() {
	local i
	for ((i = 0; i < $2; i++)); do
		job $(($1 + i * ${3:-1000})) "${4:-100}"
	done
}

test_a_steady_thread_has_a_period_and_misses_none() {
	play 1 "$(jobs_from 1000 20)"
	equal "1 20 1000000 1000000 1000000 100000 100000 0 1000000" "$(rows jobs "name count period_min_ns period_median_ns period_max_ns exec_max_ns response_max_ns missed deadline_ns")"
	equal "20" "$(rows jobs missed --deadline 1=99us)"
	equal "0" "$(rows jobs missed --deadline 1=100us)"
	equal "holds" "$(budget 0 result --max-missed 1=0)"
}

test_an_overrun_is_one_miss_even_while_the_period_is_being_learnt() {
	play 1 "$(jobs_from 1000 2)" "$(job 3000 2500)" "$(jobs_from 6000 20)" "$(job 26000 1001)" "$(jobs_from 28000 3)"
	equal "27 2 2500000" "$(rows jobs "count missed response_max_ns")"
	equal "3000000 2500000,26000000 1001000" "$(rows jobs "time_ns response_ns" --each --where missed)"
	equal "broken 2 2500000" "$(budget 1 "result breaches worst_ns" --max-missed 1=1)"
	equal "holds" "$(budget 0 result --max-missed 1=2)"
}

test_a_job_that_never_ends_has_missed_its_period() {
	play 1 "$(jobs_from 1000 8)" "9000 0 wake 1" "9000 0 preempt 1" "20000 0 mark"
	equal "9 1 11000000 1 100000" "$(rows jobs "count missed response_max_ns max_unfinished response_p99_ns")"
}

test_a_wake_up_that_masking_held_up_is_a_miss_and_a_longer_sleep_is_not() {
	play 1 "$(jobs_from 1000 10)" "10500 0 wake 2" "10500 0 preempt 2" "12500 0 irq 1" "12500 0 wake 1" \
		"12500 0 irq_exit 1" "12500 0 sleep 1" "12600 0 sleep 0" "$(jobs_from 13500 10)"
	equal "12500000 1500000 100000" "$(rows jobs "time_ns held_up_ns response_ns" --each --where missed)"
	equal "broken 1600000 11000000" "$(budget 1 "result worst_ns time_ns" --deadline 1=1ms)"

	play 1 "$(jobs_from 1000 10)" "$(jobs_from 12500 11)"
	equal "0 2500000" "$(rows jobs "missed period_max_ns")"
	equal "-" "$(rows jobs missed --each --where 'period > 2ms')"
}

test_a_thread_with_no_period_has_an_unknown_number_of_misses() {
	local at
	play 1 "$(for at in 1000 1300 3000 3400 9000 9900 12000 12200; do job "$at" 100; done)" "$(job 13000 5000)"
	equal "9 - -" "$(rows jobs "count missed deadline_ns")"
	equal "1" "$(rows jobs missed --deadline '*=1ms')"
	equal "inconclusive" "$(budget 3 result --max-missed 1=0)"
}

test_a_wait_in_the_middle_of_the_work_gives_no_false_period() {
	local at
	play 1 "$(for ((at = 1000; at < 21000; at += 1000)); do
		printf '%s\n' "$at 0 wake 1" "$at 0 preempt 1" "$((at + 100)) 0 wait 0"
		job $((at + 500)) 100
	done)"
	equal "40 500000 -" "$(rows jobs "count period_median_ns missed")"
}

test_a_change_of_rate_misses_nothing() {
	play 1 "$(jobs_from 1000 20)" "$(jobs_from 24000 20 4000 2000)"
	equal "40 0 4000000" "$(rows jobs "count missed deadline_ns")"
}

contended_lock() {
	play 2 "0 0 name 5" "0 0 preempt 1" "0 1 preempt 2" "10 0 acquire 5" "20 1 block 5" "50 0 release 5" \
		"51 1 acquire 5" "60 0 block 5" "61 0 wait_lock 0" "200 1 release 5" "201 1 wake 1" \
		"210 0 preempt 1" "212 0 acquire 5" "220 0 release 5" "230 0 sleep 0"
}

test_a_wait_lasts_until_the_lock_is_got_and_spinning_counts() {
	contended_lock
	equal "o5 3 2 183000 152000 1 2 197000 149000" \
		"$(rows locks "name count contended wait_ns wait_max_ns waiter holder hold_ns hold_max_ns")"
	equal "31000 1" "$(rows locks "wait_ns holder" --thread 2)"
	equal "broken 152000" "$(budget 1 "result worst_ns" --max-lock-wait o5=151us)"
	equal "holds" "$(budget 0 result --max-lock-wait o5=152us --max-lock-hold '*=149us')"
	equal "broken 149000" "$(budget 1 "result worst_ns" --max-lock-hold o5=100us)"
}

test_a_timeout_ends_a_wait_and_a_recursive_hold_counts_once() {
	play 1 "0 0 preempt 1" "10 0 acquire 5" "20 0 acquire 5" "30 0 preempt 2" "40 0 block 5" "41 0 wait_lock 1" \
		"100 0 wake 2" "110 0 preempt 2" "120 0 mark" "130 0 sleep 1" "140 0 release 5" "150 0 release 5"
	equal "2 1 60000 140000 1" "$(rows locks "count contended wait_ns hold_ns holder")"
}

test_a_lock_that_nobody_waits_for_keeps_its_budget() {
	play 1 "0 0 preempt 1" "10 0 acquire 5" "20 0 release 5"
	equal "1 0 0 0" "$(rows locks "count contended wait_ns wait_max_ns")"
	equal "holds" "$(budget 0 result --max-lock-wait 5=1us)"
	equal "inconclusive" "$(budget 3 result --max-lock-wait 6=1us)"
}

# explained TABLE COLUMN: the sum of the rows that `why` gives for that time in the first row.
explained() {
	local at
	at=$(rows "$1" "$2")
	rows why time_ns --at "@${at%%,*}ns" | tr , '\n' | awk '{ sum += $1 } END { print sum }'
}

test_why_explains_the_worst_case_that_each_table_points_to() {
	contended_lock
	equal 152000 "$(explained locks max_at_ns)"
	equal 149000 "$(explained locks hold_max_at_ns)"
	contains "$(tbuf why trace --at 60us)" "The lock was held by 2."

	play 1 "0 0 preempt 2" "10 0 wake 1" "15 0 send 7" "30 0 preempt 1" "35 0 receive 7" "40 0 begin 1" \
		"50 0 irq 3" "70 0 irq_exit 3" "90 0 end 1" "100 0 sleep 2" "101 0 sleep 0"
	equal "50000 30000" "$(rows spans "total_ns cpu_ns")"
	equal 50000 "$(explained spans max_at_ns)"
	equal 20000 "$(explained queues max_at_ns)"
	equal "10001" "$(rows jobs max_at_ns --thread 1)"
	equal "ready 2 20000,run 1 50000,run 3 20000" "$(rows why "phase id time_ns" --at @10001ns)"
	equal "ready 2 20000" "$(rows why "phase id time_ns" --at @10000ns)"
	equal "s1 " "$(tbuf why trace --of span --name 's*' | grep -o '^The span s1 ' | cut -c10-)"
	exits 2 tbuf why trace --of lock-wait
	contains "$(cat err)" "no such lock-wait"
}

test_a_span_in_an_interrupt_leaves_out_those_nested_in_it() {
	play 1 "0 0 preempt 1" "10 0 irq 1" "20 0 object_begin 4" "30 0 irq 2" "45 0 irq_exit 2" \
		"60 0 object_end 4" "70 0 irq_exit 1"
	equal "4 40000 25000" "$(rows spans "name total_ns cpu_ns")"
}

test_a_queue_that_was_not_empty_gives_no_false_latency() {
	play 1 "0 0 preempt 1" "10 0 send 7" "11 0 receive 7" "20 0 send 7" "21 0 receive 7" "40 0 receive 7" \
		"50 0 block 7 $RECEIVE" "60 0 send 7" "65 0 receive 7"
	equal "3 4 - 2 0 5000" "$(rows queues "sent received refused depth_max depth_at_least latency_median_ns")"
	equal "inconclusive" "$(budget 3 result --max-refused 7=0)"

	play 1 "0 0 preempt 1" "5 0 depth 7 1 2" "10 0 send 7" "11 0 refuse 7" "12 0 receive 7" "40 0 receive 7"
	equal "1 2 1 2 2 30000" "$(rows queues "sent received refused depth_max capacity latency_median_ns")"
	equal "broken 2 1" "$(budget 1 "result worst_level limit_level" --max-queue-depth 7=1)"
	equal "broken 1" "$(budget 1 "result breaches" --max-refused 7=0)"
	equal "holds" "$(budget 0 result --max-refused 7=1 --max-queue-depth 7=2)"
	equal "broken 30000" "$(budget 1 "result worst_ns" --max-queue-latency 7=29us)"
}

test_a_number_that_is_used_again_after_a_gap_pairs_with_its_own_send() {
	play 1 "0 0 preempt 1" "10 0 send 7 1" "11 0 lost" "12 0 mark" "100 0 send 7 1" "101 0 receive 7 1" \
		"200 0 send 7 1" "202 0 receive 7 1" "300 0 send 7 1" "302 0 receive 7 1"
	equal "2000" "$(rows queues latency_max_ns)"
	equal "-,2000,2000" "$(rows list duration_ns --where 'type == "ipc_receive"' --columns all)"
}

test_a_heap_that_is_older_than_the_trace_is_an_at_least_until_it_reports() {
	local lines=("0 0 preempt 1" "10 0 free 3 0x100" "20 0 alloc 3 0x200 40 @0x11" "30 0 alloc 3 0x300 60 @0x22"
		"40 0 free 3 0x200" "50 0 alloc 3 0 900")
	play 1 "${lines[@]}"
	equal "60 100 1 1" "$(rows memory "in_use peak at_least failures")"
	equal "0x22 1 60,0x11 0 0" "$(rows memory "ip live_blocks live_bytes" --by site)"
	equal "inconclusive" "$(budget 3 result --max-heap 3=1K)"
	equal "broken 100" "$(budget 1 "result worst_level" --max-heap 3=99)"
	equal "broken" "$(budget 1 result --max-failed-allocs 3=0)"

	play 1 "${lines[0]}" "15 0 heap 3 1000 2000" "${lines[@]:2}"
	equal "1060 1100 0 2000" "$(rows memory "in_use peak at_least capacity")"
	equal "holds" "$(budget 0 result --max-heap 3=1100)"
}

test_each_thread_has_its_least_free_stack() {
	play 1 "0 0 preempt 1" "10 0 stack 1 300 400" "20 0 stack 1 100 400" "30 0 stack 2 500" "40 0 stack 1 200 400"
	equal "1 100 400 75.00,2 500 - -" "$(rows memory "name stack_free_min stack_size percent_used" --by thread)"
	equal "broken 1 100" "$(budget 1 "result id worst_level" --min-stack '*=101')"
	equal "holds" "$(budget 0 result --min-stack '*=100')"
}

test_a_muted_object_s_hold_and_message_do_not_last_to_the_end() {
	play 1 "0 0 preempt 1" "10 0 acquire 5" "11 0 send 7" "30 0 mute_object 5" "30 0 mute_object 7" \
		"40 0 release 5" "41 0 receive 7" "9000 0 mark"
	equal "1000 1" "$(rows locks "hold_max_ns hold_max_unfinished")"
	contains "$(cat err)" "object 5"
	equal "1 - 1" "$(rows queues "sent latency_max_ns depth_at_least")"
}

test_values_keep_their_types_and_those_with_no_name_are_not_mixed() {
	scene samples
	mv samples trace
	equal "(unknown) 2 - - -,big 2 -3 18446744073709551615 -3,volts 3 0.5 inf inf" \
		"$(rows values "name count min max last")"
	contains "$(tbuf values trace --format json --name big 2>err)" '"min":-3,"max":18446744073709551615,'
}

test_a_histogram_has_bars_for_each_name() {
	play 1 "0 0 preempt 1" "10 0 begin 1" "13 0 end 1" "20 0 begin 1" "24 0 end 1" "30 0 begin 2" "45 0 end 2" \
		"50 0 alloc 3 0x10 8" "51 0 alloc 3 0x20 10" "52 0 alloc 3 0x30 8"
	equal "s1 2000 5000 2,s2 10000 20000 1" "$(rows spans "name from_ns below_ns count" --histogram)"
	equal "s2" "$(rows spans name --histogram --name s2)"
	equal "8 9 2,9 10 0,10 11 1" "$(rows memory "from below count" --histogram)"
}

test_threads_gives_the_load_in_each_step_of_a_file() {
	play 1 "0 0 preempt 1" "150 0 sleep 0" "220 0 irq 1" "230 0 irq_exit 1" "250 0 mark"
	equal "0 100.00,100000 50.00,200000 20.00" "$(rows threads "time_ns load" --every 100us --by cpu)"
	equal "0 100000,100000 50000" "$(rows threads "time_ns run_ns" --every 100us --thread 1)"
}

test_mistakes_in_the_options_are_named() {
	play 1 "$(jobs_from 1000 2)"
	exits 2 tbuf jobs trace --deadline 1=5
	contains "$(cat err)" "with its unit"
	exits 2 tbuf memory trace --by cpu
	contains "$(cat err)" "heap, site or thread"
	exits 2 tbuf check trace --max-heap 3=1ms
	contains "$(cat err)" "number of bytes"
	exits 0 tbuf jobs trace --deadline 9=5ms --name 8
	contains "$(cat err)" '--deadline "9" matches no thread'
	contains "$(cat err)" '--name "8" matches nothing'
	exits 0 tbuf values trace
	contains "$(cat err)" "needs tb_value()"
}

# t1 has waited for lock 7 since before the trace, so its first wake-up lies inside a job.
test_a_wake_up_whose_wait_is_not_in_the_trace_may_begin_no_job() {
	local handover=("10 0 context 2" "20 0 release 7" "20 0 wake 1" "21 0 preempt 1" "22 0 acquire 7" "30 0 release 7" "50 0 sleep 0")
	play 1 "${handover[@]}" "$(job 1000 100)"
	equal "20000 30000 1,1000000 100000 0" "$(rows jobs "time_ns response_ns unfinished" --each --thread 1)"
	equal "1 100000 -" "$(rows jobs "count response_median_ns period_min_ns" --thread 1)"

	play 1 "10 0 context 2" "15 0 acquire 7" "${handover[@]:1}"
	equal "20000 30000 0" "$(rows jobs "time_ns response_ns unfinished" --each --thread 1)"

	play 1 "5 0 mark" "6 0 lost" "$(jobs_from 1000 2)"
	equal "0,0" "$(rows jobs unfinished --each --thread 1)"
	play 1 "5 0 mark" "6 0 lost" "10 0 context 2" "${handover[@]:2}" "$(job 1000 100)"
	equal "1,0" "$(rows jobs unfinished --each --thread 1)"
}

# CPU 1 idles until an entry of t3 shows that a switch was not logged, at a time that is unknown.
test_the_steps_of_the_load_add_up_to_the_totals_whatever_a_later_entry_shows() {
	play 2 "0 0 preempt 1" "0 1 preempt 2" "500 1 sleep 0" "1500 0 preempt 0" "2500 0 preempt 1" "3500 0 preempt 0" \
		"3900 1 context 3" "3900 1 mark" "4000 0 preempt 1" "4000 1 mark"
	equal 3400000 "$(rows threads unknown_ns --by cpu --cpu 1)"
	equal "500000,1000000,1000000,900000" "$(rows threads unknown_ns --every 1ms --by cpu --cpu 1)"
}

test_a_silent_cpu_holds_back_only_so_many_steps() {
	play 2 "0 0 preempt 1" "0 1 preempt 2" "1500 0 preempt 0" "3000 0 preempt 1" "3000 1 mark"
	equal "3000 1000" "$(rows threads busy_ns --every 1us --by cpu --cpu 1 | tr , '\n' | uniq -c | xargs)"
}

test_people_are_shown_ids_only_where_names_do_not_tell_rows_apart() {
	switch() { echo "x-$2 [000] d..2 $1: sched_switch: prev_comm=$3 prev_pid=$2 prev_prio=120 prev_state=S ==> next_comm=$5 next_pid=$4 next_prio=120"; }
	{
		switch 1.000 0 swapper/0 7 worker
		switch 1.001 7 worker 8 worker
		switch 1.003 8 worker 0 swapper/0
	} >trace
	equal "thread name,8 worker,7 worker" "$(tbuf jobs trace | awk 'NR <= 3 { print $1, $2 }' | paste -sd,)"
	equal "name count" "$(tbuf jobs trace --thread 7 | awk 'NR == 1 { print $1, $2 }')"
}

test_list_and_locks_agree_on_the_hold_that_ends_where_an_interrupt_has_a_part() {
	agree() {
		equal "$1" "$(rows list duration_ns --where 'type == lock_release')"
		equal "$1" "$(rows locks duration_ns --each --where '!unfinished')"
	}
	play 1 "0 0 preempt 1" "10 0 acquire 7" "15 0 preempt 2" "20 0 acquire 7" "25 0 preempt 1" "30 0 irq 3" "40 0 release 7" \
		"41 0 irq_exit 3"
	agree 20000
	play 1 "0 0 preempt 1" "10 0 acquire 7" "20 0 irq 3" "21 0 acquire 7" "22 0 irq_exit 3" "40 0 release 7"
	agree 30000
}

test_list_and_locks_agree_when_a_thread_exits_with_a_lock_and_its_id_is_reused() {
	# The second thread 1 holds nothing, so its release ends the newest hold, which is thread 2's.
	play 1 "0 0 preempt 1" "10 0 acquire 7" "15 0 die 2" "20 0 acquire 7" "22 0 create 1" "25 0 preempt 1" "40 0 release 7"
	equal 20000 "$(rows list duration_ns --where 'type == lock_release')"
	equal 20000 "$(rows locks duration_ns --each --where '!unfinished')"
}

test_a_release_names_the_acquire_of_the_hold_that_it_ends() {
	releases() {
		equal "$1" "$(rows list "partner_cpu duration_ns" --where 'type == lock_release')"
	}
	# A run queue's lock is taken before a switch and released after it.
	play 1 "0 0 preempt 1" "10 0 acquire 7" "20 0 preempt 2" "30 0 release 7" "31 0 release 7"
	releases "0 20000,- -"
	play 2 "0 0 preempt 1" "0 1 preempt 2" "10 0 acquire 7" "20 1 acquire 7" "33 0 release 7" "47 1 release 7"
	releases "0 23000,1 27000"
	play 1 "0 0 preempt 1" "10 0 acquire 7" "20 0 lost" "30 0 preempt 2" "50 0 acquire 7" "55 0 preempt 1" "57 0 release 7" \
		"60 0 release 7"
	releases "0 7000,- -"
}

test_only_a_writer_that_has_the_class_lists_memory() {
	play 1 "1 0 disable 0x3fc" "2 0 preempt 1"
	contains "$(tbuf info trace)" "sched,irq,syscall,memory"
	exits 0 tbuf memory trace
	contains "$(cat err)" "which needs tb_alloc()"
	exits 0 tbuf memory "$ROOT/tests/v1/files/rough-le64.buf"
	contains "$(cat err)" "its writer is older than tb_alloc()"
}

test_the_motor_s_control_loop_missed_the_two_periods_that_were_masked() {
	needs_data "$DATA/freertos-motor.buf.zst"
	cp "$DATA/freertos-motor.buf.zst" trace
	equal "control 2,parser -" "$(rows jobs "name missed" --thread control --thread parser)"
	equal "rxq - 8" "$(rows queues "name refused depth_max" --name rxq)"
}

test_healthy_kernels_miss_nothing() {
	local name
	needs_data "$DATA/android-8cpu.ftrace.txt"
	for name in zephyr-m3.buf.zst threadx-m3.buf.zst android-8cpu.ftrace.txt xv6-forktest.buf.zst; do
		cp "$DATA/$name" trace
		equal "" "$(rows jobs name --where 'missed > 0')"
	done
	equal "803,367,72,68" "$(rows spans count --name 'sys_write' --name sys_read --name sys_fork --name sys_exit --sort -count)"
}

test_a_callback_with_no_symbol_goes_by_its_address_in_hex() {
	play 1 "0 0 preempt 1" "1 0 function_begin 0x5b1d" "2 0 function_end 0x5b1d"
	equal 0x5b1d "$(rows spans name)"
	contains "$(tbuf list trace --where 'type == span_begin' --columns text)" 0x5b1d
}

run_tests
