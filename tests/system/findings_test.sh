#!/usr/bin/env bash
# The findings about threads, callbacks, queues and memory, each with its healthy twins.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"
# shellcheck source=tests/support/findings.sh
. "$ROOT/tests/support/findings.sh"

# jobs_of THREAD FIRST PERIOD LENGTH...: it is woken, runs 10 us later, and sleeps. A LENGTH of -
# never ends.
jobs_of() {
	local at=$2 length
	echo "1 0 create $1"
	for length in "${@:4}"; do
		printf '%s\n' "$at 0 wake $1" "$((at + 10)) 0 preempt $1"
		[ "$length" = - ] || echo "$((at + 10 + length)) 0 sleep 0"
		at=$((at + $3))
	done
}

# spins LAST_TICK LENGTH...: t5 has those jobs at irregular times, and from 20.51 ms one with no end.
spins() {
	local at=100 length
	for length in "${@:2}"; do
		jobs_of 5 $at 0 "$length"
		at=$((at * 2 + 2400))
	done | awk '$3 != "create"'
	jobs_of 5 20500 0 -
	ticks 21000 "$1"
}

test_a_thread_that_no_longer_waits_hangs() {
	spins 40000 90 100 200 | plays
	equal "hang t5 20500000 19395000 1" "$(found check name time_ns worst_ns unfinished)"
	contains "$(told)" "Before, it waited 2 times, each after at most 200.0 us."
	contains "$(shown hang)" "t5"
}

test_a_long_job_is_no_hang() {
	spins 35000 90 100 200 | plays # too short
	equal "" "$(found check)"
	spins 40000 90 100 1950 | plays # it has run a tenth as long before
	equal "" "$(found check)"
	spins 40000 | plays # it never waited
	equal "" "$(found check)"
	{ spins 40000 90 100 200 && echo "40100 0 sleep 0"; } | plays
	equal "" "$(found check)"
	{ spins 27000 90 100 200 && echo "90000 0 mark"; } | plays # a host may have stopped the CPU
	equal "" "$(found check)"
}

test_a_fault_that_ends_a_long_job_stands_for_the_interrupts() {
	{ spins 0 90 100 200 && echo "90000 0 crash"; } | plays
	equal "hang t5" "$(found check name)"
}

test_a_ring_that_holds_only_the_spinning_shows_a_hang_if_a_fault_froze_it() {
	{ spins 700000 90 100 200 && echo "700100 0 crash"; } | plays
	equal "hang t5" "$(found check name)"
	spins 700000 90 100 200 | plays
	equal "" "$(found check)"
	{ spins 700000 90 100 200 && printf '%s\n' "1 0 create 2" "670002 0 wake 2"; } | plays
	equal "hang t5 5 2" "$(found check name threads)"
}

# victims: t5 hangs, and four threads that are woken meanwhile starve.
victims() {
	spins 300000 90 100 200
	for thread in 1 2 3 4; do
		printf '%s\n' "2$((thread + 1))001 0 create $thread" "2$((thread + 1))002 0 wake $thread"
	done
}

test_one_cause_is_one_story() {
	victims | plays
	equal "hang t5 -,starvation t1 hang,starvation t2 hang,starvation t3 hang,starvation t4 hang" \
		"$(found check name cause)"
	equal 1 "$(told | grep -c '^found: ')"
	equal 3 "$(told | grep -c '^  It led to: starvation')"
	contains "$(told)" "It led to 1 more"
	contains "$(shown starvation)" "t5:5 (priority 5) held CPU 0"
}

test_a_periodic_thread_that_overruns_misses_its_period() {
	jobs_of 5 1000 5000 100 100 100 100 100 100 4991 | plays
	equal "missed-period t5 31000000 5001000" "$(found check name time_ns worst_ns)"
	contains "$(told)" "For 4.991 ms, t5:5 (priority 5) ran on CPU 0."
	contains "$(shown missed-period)" "For 4.991 ms, t5:5 (priority 5) ran on CPU 0."
	exits 1 tbuf check trace --deadline t5=1ms
	contains "$(cat out)" "No findings."
	jobs_of 5 1000 5000 100 100 100 100 100 100 4990 | plays
	equal "" "$(found check)"
}

# The tick at 35 ms would have woken t5, but t1 masks it until 39.4 ms.
test_a_wake_up_that_masking_held_up_misses_the_period() {
	{
		jobs_of 5 5002 5000 900 900 900 900 900 900 && jobs_of 5 39402 0 900 | sed '1d; $s/sleep 0/sleep 1/'
		printf '%s\n' "1 0 create 1" "33100 0 preempt 1" "40400 0 sleep 0"
		ticks 1000 33000 && ticks 39400 39400 && ticks 40000 42000
	} | plays
	equal "interrupts-masked t1 -,missed-period t5 interrupts-masked" "$(found check name cause)"
	contains "$(told)" "a job took 5.310 ms, having been woken 4.400 ms late."
	contains "$(shown missed-period)" "t1:1 (priority 1) had interrupts masked"
}

# callbacks KIND LENGTH...: t9 runs a span of that kind each 10 ms, from 2 ms on.
callbacks() {
	local at=2000 length
	echo "1 0 create 9"
	for length in "${@:2}"; do
		printf '%s\n' "$at 0 preempt 9" "$((at + 10)) 0 ${1}begin 1" "$((at + 10 + length)) 0 ${1}end 1" \
			"$((at + 20 + length)) 0 wait 0"
		at=$((at + 10000))
	done
}

# held_up FROM UNTIL: t2 is woken and runs at those times.
held_up() {
	printf '%s\n' "1 0 create 2" "$1 0 wake 2" "$2 0 preempt 2" "$(($2 + 10)) 0 sleep 0"
}

test_a_callback_that_takes_ten_times_its_median_is_slow() {
	callbacks function_ 200 2000 200 | plays
	equal "slow-span f1 12010000 2000000" "$(found check name time_ns worst_ns)"
	contains "$(told)" "In t9:9 (priority 9), f1 ran for 2.000 ms, where the median of its 3 runs is 200.0 us."
	contains "$(shown slow-span)" "2.000 ms"
	for lengths in "200 1999 200" "50 1049 50" "2000 200 200" "200 2000"; do
		# shellcheck disable=SC2086
		callbacks function_ $lengths | plays
		equal "" "$(found check)"
	done

	# The time in which it was interrupted is not its own.
	{ callbacks function_ 200 3000 200 && ticks 12100 12100 1 7 2800; } | plays
	equal "" "$(found check)"
}

test_a_callback_that_holds_a_woken_thread_up_is_slow_however_usual_that_is() {
	{ callbacks function_ 6000 6000 && held_up 13010 18100; } | plays
	equal "slow-span f1 6000000 9 2" "$(found check name worst_ns threads)"
	contains "$(told)" "Meanwhile t2:2 (priority 2) was ready for 5.000 ms."
	{ callbacks function_ 6000 6000 && held_up 13011 18100; } | plays
	equal "" "$(found check)"
	{ callbacks function_ 100 6000 100 && held_up 13010 18100; } | plays
	equal "slow-span" "$(found check)"
}

test_a_span_with_a_fixed_name_must_be_both_unusual_and_in_the_way() {
	{ callbacks "" 100 6000 100 && held_up 13010 18100; } | plays
	equal "slow-span s1" "$(found check name)"
	callbacks "" 100 6000 100 | plays
	equal "" "$(found check)"
	{ callbacks "" 6000 6000 6000 && held_up 13010 18100; } | plays
	equal "" "$(found check)"
}

test_a_slow_callback_in_an_interrupt_is_the_cause_of_the_slow_interrupt() {
	local at=1000 length
	for length in 20 20 3000 20 20; do
		printf '%s\n' "$at 0 irq 15" "$((at + 5)) 0 function_begin 1" "$((at + 5 + length)) 0 function_end 1" \
			"$((at + 10 + length)) 0 irq_exit 15"
		at=$((at + 10000))
	done | plays
	equal "slow-span 3000000 -,slow-interrupt 3010000 slow-span" "$(found check worst_ns cause)"
}

# fills VERB: t2 empties the queue o7, which holds 2. Then t9 keeps it from running while an
# interrupt sends twice, and does VERB.
fills() {
	printf '%s\n' "1 0 name 7" "1 0 create 2" "1 0 create 9" "5 0 depth 7 0 2" "10 0 preempt 2" "20 0 send 7" \
		"30 0 receive 7" "40 0 wait 9" "1000 0 irq 3" "1001 0 send 7" "1001 0 wake 2" "1002 0 irq_exit 3" \
		"2000 0 irq 3" "2001 0 send 7" "2002 0 irq_exit 3" "3000 0 irq 3" "3001 0 $1 7" "3002 0 irq_exit 3" \
		"3500 0 sleep 2" "3510 0 receive 7" "3520 0 receive 7"
}

test_a_refused_send_says_why_the_receiver_was_late() {
	fills refuse | plays
	equal "queue-overflow o7 1001000 3001000" "$(found check name time_ns until_ns)"
	contains "$(told)" "Its receiver t2:2 (priority 2) had not emptied it for 2.000 ms. For 1.996 ms of the time ready, t9:9"
	contains "$(shown queue-overflow)" "queue_refused"
	fills mark | plays
	equal "" "$(found check)"

	fills refuse | grep -v wake | sed 's/wait 9/sleep 9/' | plays
	contains "$(told)" "had not emptied it for 2.000 ms. It waited 2.000 ms asleep."
	printf '%s\n' "1 0 preempt 1" "5 0 refuse 7" "9 0 refuse 7" | plays
	equal "queue-overflow 7 2" "$(found check id count)"
}

# allocates FIRST LAST SPACING SITE [LIFETIME]: t1 allocates 24 bytes of the heap o3 at those times.
allocates() {
	local at
	for ((at = $1; at <= $2; at += $3)); do
		echo "$at 0 alloc 3 $at 24 @$4"
		[ -z "${5:-}" ] || [ $((at + $5)) -gt 100000 ] || echo "$((at + $5)) 0 free 3 $at"
	done
}

# heap_run: the lines on standard input, within a run of 100 ms.
heap_run() {
	{ printf '%s\n' "1 0 name 3" "1 0 create 1" "2 0 preempt 1" "100000 0 mark" && cat; } | plays
}

test_a_heap_that_only_grows_names_the_call_site() {
	{ allocates 5000 99000 10000 0x500 && allocates 1001 99000 2000 0x600 500; } | heap_run
	equal "heap-leak o3 5000000" "$(found check name time_ns)"
	contains "$(told)" \
		"t1:1 (priority 1) allocated 10 blocks (at 0x500) that were never released, so o3 gained 240 bytes in the last 95.00 ms."
	contains "$(shown heap-leak)" "0x500"

	allocates 76000 99000 3000 0x500 | heap_run # it begins late
	equal "heap-leak" "$(found check)"
	{ allocates 5000 99000 10000 0x500 && allocates 1001 99000 2000 0x500 500; } | heap_run # one site frees the rest
	equal "heap-leak" "$(found check)"
}

test_a_heap_that_fills_and_stays_level_is_no_leak() {
	allocates 1000 70000 1000 0x500 | heap_run # start-up
	equal "" "$(found check)"
	allocates 90000 99000 200 0x500 | heap_run # one burst
	equal "" "$(found check)"
	allocates 5000 99000 20000 0x500 | heap_run # too few to tell
	equal "" "$(found check)"
	allocates 1000 99000 1000 0x500 40000 | heap_run # long-lived blocks
	equal "" "$(found check)"
	allocates 1000 99000 1000 0x500 | awk '{ print; print $1, 0, "free", 3, $1 + 1 }' | heap_run # a cache
	equal "" "$(found check)"
}

test_a_level_that_only_rises_is_a_leak() {
	levels() {
		local at=5000 capacity=900 used # only the first level has the capacity
		for used in "$@"; do
			echo "$at 0 heap 3 $used $capacity"
			at=$((at + 10000)) capacity=0
		done | heap_run
	}
	levels 100 110 120 130 140 150 160 170 180 190
	contains "$(told)" "gained 90 bytes in the last 85.00 ms, and its level never fell. It ends with 190 of 900 bytes in use."
	levels 100 110 120 130 140 150 160 160 160 160
	equal "" "$(found check)"
	levels 100 110 120 130 140 100 110 120 130 140
	equal "" "$(found check)"
}

test_a_stack_with_less_than_a_tenth_free_is_nearly_full() {
	printf '%s\n' "5 0 stack 1 99 1000" "6 0 stack 1 40 1000" "7 0 stack 1 40 1000" "8 0 stack 2 63" | heap_run
	equal "stack-nearly-full 1 6000 1,stack-nearly-full 2 8000 1" "$(found check id time_ns count)"
	contains "$(told)" "t1:1 (priority 1) has had only 40 of 1000 bytes of its stack free."
	contains "$(shown stack-nearly-full)" "40"
	printf '%s\n' "5 0 stack 1 100 1000" "8 0 stack 2 64" | heap_run
	equal "" "$(found check)"
}

test_the_window_chooses_which_findings_count() {
	callbacks function_ 200 2000 200 200 | plays
	exits 1 tbuf check trace --strict --since 12ms --until 13ms
	exits 0 tbuf check trace --strict --since 15ms
}

run_tests
