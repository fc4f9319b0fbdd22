#!/usr/bin/env bash
# The findings about interrupts, each with its healthy twins.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"
# shellcheck source=tests/support/findings.sh
. "$ROOT/tests/support/findings.sh"

# hole BEATS LATE NEXT: t1 runs from 100 us after the tick at 30 ms, which had BEATS before it. The
# next tick comes at LATE and wakes t2, which sleeps since 29.5 ms. The others go on from NEXT.
hole() {
	printf '%s\n' "1 0 create 1" "1 0 create 2" "2 0 preempt 2" "29500 0 sleep 0" "30002 0 wake 1" \
		"30100 0 preempt 1" "$2 0 irq 15" "$(($2 + 2)) 0 wake 2" "$(($2 + 5)) 0 irq_exit 15" \
		"$(($2 + 10)) 0 preempt 2" "$(($2 + 20)) 0 sleep 1" "$(($2 + 30)) 0 sleep 0"
	ticks $((30000 - $1 * 1000)) 30000
	ticks "$3" $(($3 + 3000))
}

test_a_tick_that_is_late_and_then_back_in_phase_was_masked() {
	hole 9 37400 38000 | plays
	equal "interrupts-masked t1 30100000 6400000 1" "$(found check name time_ns worst_ns unfinished)"
	contains "$(told)" "t1:1 (priority 1) ran for 7.300 ms on CPU 0 with no interrupt, though interrupt 15 comes every 1.000 ms."
	contains "$(told)" "It had interrupts masked for at least 6.400 ms of that."
	contains "$(shown interrupts-masked)" "irq_enter"

	hole 17 37000 38000 | plays
	equal "interrupts-masked 6000000" "$(found check worst_ns)"
	hole 9 37400 38000 | awk '$1 < 38000' | plays
	equal "interrupts-masked 6400000" "$(found check worst_ns)"
}

test_why_blames_the_thread_that_masked_and_not_the_tick() {
	hole 9 37400 38000 | plays
	equal "masked t1 6400000,wait - 1502000" "$(tbuf why trace --thread t2 --at 33ms --with-wait --format csv |
		columns phase cause name time_ns | sed -n 's/^wait //p' | paste -sd,)"

	{ hole 0 37400 38000 && printf '%s\n' "30200 0 mask" "37399 0 unmask"; } | plays
	contains "$(tbuf why trace --thread t2 --at 33ms --with-wait)" \
		"For 7.199 ms of the waiting, t1:1 (priority 1) had interrupts masked on CPU 0"
}

test_why_blames_a_long_handler_for_the_wake_up_that_it_held_up() {
	printf '%s\n' "1 0 preempt 2" "10 0 sleep 1" "1000 0 irq 7" "4000 0 irq_exit 7" "4001 0 irq 15" "4002 0 wake 2" \
		"4005 0 irq_exit 15" "4010 0 preempt 2" | plays
	equal "irq 7 3000000,wait 15 992000" "$(tbuf why trace --thread 2 --at 1ms --with-wait --format csv |
		columns phase cause id time_ns | sed -n 's/^wait //p' | paste -sd,)"
}

test_a_section_that_held_up_no_awaited_interrupt_is_not_blamed() {
	printf '%s\n' "1 0 preempt 2" "10 0 wait 1" "100 0 mask" "2100 0 unmask" "9000 0 irq 7" "9002 0 wake 2" \
		"9005 0 irq_exit 7" "9010 0 preempt 2" | plays
	equal "wait 8992000" "$(tbuf why trace --thread 2 --at 1ms --with-wait --format csv |
		columns phase cause time_ns | sed -n 's/^wait //p' | paste -sd,)"
}

test_other_holes_in_a_tick_are_no_masking() {
	hole 8 37400 38000 | plays # too few ticks to go by
	equal "" "$(found check)"
	hole 20 37400 38400 | plays # a tickless timer that goes on in a new phase
	equal "" "$(found check)"
	hole 9 37000 38000 | plays # or that was set for a longer timeout
	equal "" "$(found check)"
	hole 20 37000 38000 | awk '{ print } $3 == "irq" { print $1 + 1, 0, "mark" }' | plays # each had work
	equal "" "$(found check)"
	{ hole 20 37400 38000 && echo "33000 0 lost"; } | plays
	equal "" "$(found check)"
	{ hole 20 37400 38000 && printf '%s\n' "30500 0 sleep 0"; } | grep -v '^374[123]0\|wake 2' | plays # idle
	equal "" "$(found check)"
	{ hole 20 37000 38000 && ticks 31000 36000 && printf '%s\n' "30050 0 mute_irq 15" "36500 0 unmute_irq 15"; } | plays
	equal "" "$(found check)"
	{ hole 20 37400 38000 && ticks 30500 37000 1500 7; } | plays # other interrupts came
	equal "" "$(found check)"
}

test_a_tick_that_never_comes_again_was_masked_if_a_fault_ends_the_trace() {
	{ hole 20 90000 91000 | awk '$1 < 90000' && echo "50000 0 crash"; } | plays
	equal "interrupts-masked t1 19000000" "$(found check name worst_ns)"
	{ hole 20 90000 91000 | awk '$1 < 90000' && echo "50000 0 mark"; } | plays
	equal "" "$(found check)"
}

# masks LENGTH
masks() {
	printf '%s\n' "1 0 create 1" "2 0 preempt 1" "100 0 mask @0x500" "$((100 + $1)) 0 unmask" "9000 0 sleep 0"
}

test_a_logged_section_of_a_millisecond_is_a_finding() {
	masks 1000 | plays
	equal "interrupts-masked t1 1000000 0" "$(found check name worst_ns unfinished)"
	contains "$(shown interrupts-masked)" "masked"
	{ masks 5000 && printf '%s\n' "2000 0 still_masked" "2100 0 create 2" "2200 0 preempt 2"; } | plays
	equal "interrupts-masked t1 5000000 1" "$(found check name worst_ns count)"
	masks 999 | plays
	equal "" "$(found check)"
	printf '%s\n' "1 0 preempt 1" "2 0 sleep 0" "100 0 mask" "8000 0 unmask" | plays # idle's own sleep
	equal "" "$(found check)"

	{ hole 20 37400 38000 && printf '%s\n' "30200 0 mask" "37399 0 unmask"; } | plays
	equal "interrupts-masked 7199000 1" "$(found check worst_ns count)"
}

# irq_lengths IRQ LENGTH...: that interrupt comes each 10 ms.
irq_lengths() {
	local irq=$1 at=$(($1 * 1000)) length
	for length in "${@:2}"; do
		ticks $at $at 1 "$irq" "$length"
		at=$((at + 10000))
	done
}

test_an_interrupt_that_takes_ten_times_its_median_is_slow() {
	irq_lengths 1 30 600 30 30 300 30 299 | plays
	equal "slow-interrupt 1 11000000 600000 2" "$(found check id time_ns worst_ns count)"
	contains "$(told)" "took 600.0 us, where the median of its 7 runs is 30.00 us."
	equal "0.010000000 irq_enter,0.010600000 irq_exit" "$(shown slow-interrupt | awk 'NR > 1 { print $1, $5 }' | paste -sd,)"

	for lengths in "30 299 30 30 30" "5 254 5 5 5" "600 30 30 30 30" "30 600 30 30" "30 600 600 600 30"; do
		# shellcheck disable=SC2086
		irq_lengths 1 $lengths | plays
		equal "" "$(found check)"
	done
}

test_a_cpu_that_stalls_in_any_interrupt_has_no_slow_one() {
	{ irq_lengths 1 30 600 30 30 30 && irq_lengths 2 30 30 700 30 30; } | plays
	equal "slow-interrupt 2,slow-interrupt 1" "$(found check id)"
	{ irq_lengths 1 30 600 30 30 30 && irq_lengths 2 30 30 700 30 30 && irq_lengths 3 9 9 9 800 9; } | plays
	exits 0 tbuf check trace --strict
	contains "$(cat err)" "the CPUs seem to stall"
}

test_ticks_that_are_late_in_idle_show_a_cpu_that_stalls() {
	late_in_idle() {
		hole 20 37400 38000
		ticks 44200 44200 && ticks 45000 50000 && ticks $((54000 + $1)) $((54000 + $1))
		ticks 55000 60000 && ticks 64200 64200 && ticks 65000 67000
	}
	late_in_idle 700 | plays
	equal "" "$(found check)"
	late_in_idle 200 | plays # a sleep that always takes 200 us to end
	equal "interrupts-masked" "$(found check)"
}

run_tests
