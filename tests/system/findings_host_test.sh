#!/usr/bin/env bash
# What check finds in a process, whose host may stop it, and what it says of a loss.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"
# shellcheck source=tests/support/findings.sh
. "$ROOT/tests/support/findings.sh"

# runs PATTERN USUAL SLOW PAUSE BEGIN END: a run for each letter, of which an S is slow. Each is
# between the events BEGIN and END, which may be lists with commas.
runs() {
	local at=1000 i length event
	echo "0 0 process"
	for ((i = 0; i < ${#1}; i++)); do
		[ "${1:i:1}" = S ] && length=$3 || length=$2
		while read -r event; do echo "$at 0 $event"; done <<<"${5//,/$'\n'}"
		while read -r event; do echo "$((at + length)) 0 $event"; done <<<"${6//,/$'\n'}"
		at=$((at + length + $4))
	done
}

EACH_FOURTH=...S...S...S...S..
AT_RANDOM=...S..S....S...S..

callbacks() {
	echo "1 0 preempt 1"
	runs "$@" "function_begin 1" "function_end 1"
}

test_a_callback_that_is_slow_in_a_rhythm_is_no_stall() {
	callbacks $EACH_FOURTH 60 9000 10000 | plays
	equal "slow-span f1 9000000 4" "$(found check name worst_ns count)"
	contains "$(told)" "Once in every 4 runs, it is slow."
	callbacks ...S...S...S...S.S.S...S...S 60 9000 10000 | plays # one stall among them
	equal "slow-span" "$(found check)"
	callbacks $EACH_FOURTH 60 9000 1 | plays
	equal "slow-span" "$(found check)"

	for pattern in $AT_RANDOM ...S...S...S...... ......SSSS........ .S.S.S.S..S...S.S....S..S.....S...S.S......S; do
		callbacks "$pattern" 60 9000 10000 | plays
		equal "" "$(found check)"
	done
	callbacks $AT_RANDOM 60 9000 10000 | grep -v process | plays
	equal "slow-span" "$(found check)"
}

test_the_rhythm_of_a_time_slice_is_the_hosts() {
	callbacks $EACH_FOURTH 900 12000 10 | plays
	equal "" "$(found check)"
	callbacks $EACH_FOURTH 900 12000 5000 | plays
	equal "slow-span" "$(found check)"
}

test_a_callback_that_is_long_in_every_run_is_no_stall() {
	holds_up() {
		printf '%s\n' "1 0 create 1" "1 0 create 2" "2 0 preempt 2" "3 0 sleep 1"
		runs "$1" 3000 6000 1000 "function_begin 1,wake 2" "function_end 1,preempt 2,wait 1"
	}
	holds_up SSS | plays
	equal "slow-span" "$(found check)"
	holds_up S.S | plays
	equal "" "$(found check)"
}

test_an_interrupt_that_is_slow_in_a_rhythm_is_no_stall() {
	runs $EACH_FOURTH 15 600 3000 "irq 7" "irq_exit 7" | plays
	equal "slow-interrupt 7 600000" "$(found check id worst_ns)"
	runs $AT_RANDOM 15 600 3000 "irq 7" "irq_exit 7" | plays
	equal "" "$(found check)"
}

test_slow_runs_of_any_length_have_no_rhythm() {
	runs $EACH_FOURTH 15 600 3000 "irq 7" "irq_exit 7" |
		awk '$3 == "irq_exit" && (++n == 8 || n == 16) { $1 += 2000 } 1' | plays
	equal "" "$(found check)"
}

test_a_tick_that_always_has_more_to_do_on_one_cpu_is_not_slow() {
	three_cpus() {
		{ ticks 1000 9000 1000 15 400 && ticks 20000 20000 1 15 "$1" &&
			ticks 500 19500 | sed 's/ 0 / 1 /' && ticks 700 19700 | sed 's/ 0 / 2 /'; } |
			sort -s -n -k1,1 | "$BUILD/tests/system/programs/play" 3 >trace
	}
	three_cpus 400
	equal "" "$(found check)"
	three_cpus 4100
	equal "slow-interrupt 4100000" "$(found check worst_ns)"
}

# periodic PATTERN: t2 is woken each 5 ms. An S is a job of 6 ms, which takes the next one's place.
periodic() {
	local at=5000 i length
	printf '%s\n' "0 0 process" "1 0 create 2" "2 0 preempt 2" "3 0 sleep 0"
	for ((i = 0; i < ${#1}; i++)); do
		[ "${1:i:1}" = S ] && length=6000 || length=100
		printf '%s\n' "$at 0 wake 2" "$at 0 preempt 2" "$((at + length)) 0 sleep 0"
		at=$((at + (length / 5000 + 1) * 5000))
	done
}

test_a_missed_period_needs_a_rhythm_or_a_cause() {
	periodic ......$EACH_FOURTH | plays
	equal "missed-period t2 4" "$(found check name count)"
	contains "$(told)" "Once in every 4 jobs, its own work outlasts the period."
	periodic ......$AT_RANDOM | plays
	equal "" "$(found check)"

	{ periodic ........S.... && printf '%s\n' "45010 0 mask" "50910 0 unmask"; } | plays
	equal "interrupts-masked 5900000 -,missed-period 6000000 interrupts-masked" "$(found check worst_ns cause)"
	contains "$(told)" "That includes any time for which a host stopped the CPU."
}

test_a_process_with_no_switches_has_its_thread_named() {
	{ printf '%s\n' "1 0 context 77" "10 0 mask" "900 0 unmask" "300000 0 mask" "307000 0 unmask" &&
		runs $EACH_FOURTH 60 9000 10000 "function_begin 1" "function_end 1"; } | plays
	contains "$(told)" "In thread 77, f1 took 9.000 ms, where the median of its 18 runs is 60.00 us."
	contains "$(told)" "thread 77 had interrupts masked on CPU 0 for 7.000 ms"
}

test_a_refusal_by_an_empty_queue_blames_no_receiver() {
	printf '%s\n' "1 0 preempt 1" "10 0 send 8" "20 0 receive 8" "900 0 refuse 8" | plays
	contains "$(told)" "at 899us, though it seemed to be empty."
}

# The ring has 1024 slots, so it holds the last 512 ticks.
test_a_ring_that_has_only_wrapped_says_what_was_checked() {
	ticks 1000 600000 | plays
	exits 3 tbuf check trace
	contains "$(cat out)" "The 511.0 ms after them were checked with nothing lost; for a verdict on just that time, give --since 0ns."
	exits 0 tbuf check trace --since 0ns

	{ ticks 1000 600000 && echo "500500 0 lost"; } | plays
	exits 3 tbuf check trace
	contains "$(cat out)" "The trace has 2 gaps, which may hide a finding."
}

# CPU 1 has all of its entries, from 1 ms on. Those of CPU 0 begin at 89 ms.
test_the_checked_time_begins_where_every_ring_has_entries() {
	{ ticks 1000 600000 && echo "1000 1 mark"; } | sort -s -n -k1,1 | "$BUILD/tests/system/programs/play" 2 >trace
	exits 3 tbuf check trace
	contains "$(cat out)" "The 511.0 ms after them were checked with nothing lost; for a verdict on just that time, give --since 88ms."
	exits 0 tbuf check trace --since 88ms
	exits 3 tbuf check trace --since 87ms
}

test_a_pause_of_any_class_that_findings_need_may_hide_one() {
	local class
	for class in 0x8 0x20 0x800; do
		printf '%s\n' "1 0 preempt 1" "5 0 disable $class" "9 0 sleep 0" | plays
		exits 3 tbuf check trace
	done
	printf '%s\n' "1 0 preempt 1" "5 0 disable 0x80" "9 0 sleep 0" | plays
	exits 0 tbuf check trace
}

run_tests
