#!/usr/bin/env bash
# What a trace proves at its end, and where a context changes with no switch, in every view.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"
# shellcheck source=tests/support/play.sh
. "$ROOT/tests/support/play.sh"

# shown COLUMNS COMMAND OPTION...: the rows for the file "trace", with no heading.
shown() {
	tbuf "$2" trace "${@:3}" --format csv --columns "$1" 2>err | sed 1d | paste -sd' '
}

# Thread 1 spins in an interrupt on CPU 0, while CPU 1 logs. The round at 350 ms shows that CPU 0
# had logged nothing by 200 ms, which is the newest entry that was sent before that round began.
SPIN=("0 0 preempt 1" "0 1 preempt 2" "0 0 call 1" "0 0 begin 1" "0 0 wake 3" "1000 0 irq 5" "50000 1 poll"
	"100000 1 mark" "150000 1 poll" "200000 1 mark" "250000 1 poll" "300000 1 mark" "350000 1 poll")

# spin_lasts NS: CPU 0's run, interrupt, call and span, and the ready time, all end there.
spin_lasts() {
	local check
	equal "$1,$((300000000 - $1)) 300000000,0" "$(shown busy,unknown threads --by cpu)"
	equal "$1,1" "$(shown ready_max,max_unfinished threads --thread 3)"
	equal "$(($1 - 1000000)),1" "$(shown max,max_unfinished threads --by irq)"
	for check in "ready 3" "span s1" "response 1"; do
		exits 1 tbuf check trace "--max-${check% *}" "${check#* }=1ms" --format csv
		equal "$1" "$(columns worst_ns <out | sed -n 1p)"
	done
}

test_a_cpu_is_known_only_as_far_as_the_rounds_of_a_stream_prove() {
	play_stream 2 "${SPIN[@]}"
	spin_lasts 200000000
	exits 3 tbuf check trace --max-irq 5=250ms
}

test_a_recording_of_that_stream_knows_no_more() {
	play_stream 2 "${SPIN[@]}"
	tbuf record trace -o recorded 2>err
	mv recorded trace
	spin_lasts 200000000
}

test_a_stream_that_is_cut_in_a_frame_ends_at_the_round_before() {
	play_stream 2 "${SPIN[@]}" "400000 1 mark" "450000 1 poll"
	truncate -s -3 trace
	spin_lasts 200000000
}

test_an_empty_round_or_a_flush_proves_the_whole_stream() {
	local last
	for last in poll flush; do
		play_stream 2 "${SPIN[@]}" "400000 1 $last"
		spin_lasts 300000000
		equal 0 "$(tbuf list trace | grep -c lost || true)"
	done
}

test_a_missing_frame_may_have_held_any_cpus_last_entries() {
	local last
	for last in poll flush; do
		play_stream 2 "0 0 preempt 1" "0 1 preempt 2" "1000 0 mark" "50000 1 poll" "60000 0 sleep 0" \
			"100000 1 mute" "300000 1 mark" "350000 1 poll" "400000 1 $last"
		equal "1000000" "$(shown run threads --thread 1)"
	done
}

test_a_stream_of_one_cpu_is_whole_up_to_its_last_entry() {
	play_stream 1 "0 0 preempt 1" "50000 0 poll" "100000 0 mark" "150000 0 poll"
	equal "100000000,0" "$(shown busy,unknown threads --by cpu)"
	exits 0 tbuf check trace --strict
}

test_a_cpu_that_never_logs_costs_a_cut_stream_no_share() {
	play_stream 3 "${SPIN[@]}"
	equal "200000000,40.00" "$(shown run,share threads --thread 1)"
}

test_a_period_that_ends_in_a_gap_is_not_late() {
	local rounds=("0 0 preempt 1" "0 1 preempt 2" "10 0 sleep 0" "100 0 wake 1" "100 0 preempt 1" "110 0 sleep 0"
		"200 0 wake 1" "200 0 preempt 1" "210 0 sleep 0")
	play 2 "${rounds[@]}" "250 0 lost" "5000 1 mark"
	exits 3 tbuf check trace --max-jitter 1=50us
	play 2 "${rounds[@]}" "1000 0 mark" "1000 0 lost" "5000 1 mark"
	exits 1 tbuf check trace --max-jitter 1=50us --format csv
	equal 700000 "$(columns worst_ns <out | sed -n 1p)"
	play 2 "${rounds[@]}" "5000 1 mark"
	exits 1 tbuf check trace --max-jitter 1=50us --format csv
	equal 4700000 "$(columns worst_ns <out | sed -n 1p)"
}

test_a_call_has_no_cpu_time_once_another_context_has_taken_its_cpu() {
	local entry
	for entry in "20 0 mark" "20 0 sleep 0"; do
		play 1 "0 0 preempt 1" "10 0 call 1" "20 0 context 2" "$entry" "5000 0 context 1" "5010 0 return 1"
		equal "5000000," "$(shown total,cpu profile)"
	done
}

test_the_histogram_tells_of_an_unfinished_delay_that_is_the_longest() {
	local early=("0 0 preempt 1" "10 0 wake 2" "12 0 preempt 2" "14 0 sleep 1" "20 0 wake 2")
	play 1 "${early[@]}" "5020 0 mark"
	contains "$(tbuf ready trace --histogram)" "p99 2.000 us, max at least 5.000 ms (unfinished)"
	contains "$(tbuf ready trace --histogram --since 15us)" "0 wake-ups: max at least 5.000 ms (unfinished)"
	equal "1 wake-up: min 2.000 us, median 2.000 us, p99 2.000 us, max 2.000 us" \
		"$(tbuf ready trace --histogram --until 15us | sed -n 1p)"
	play 1 "${early[@]}" "3020 0 mark" "3020 0 lost" "9000 0 mark"
	contains "$(tbuf ready trace --histogram 2>err)" "max at least 3.000 ms (unfinished)"
	play 1 "${early[@]}" "21 0 mark"
	contains "$(tbuf ready trace --histogram)" "max 2.000 us"
}

test_each_refresh_of_a_follower_says_what_was_lost() {
	local follower
	play 1 "0 0 preempt 1" "10 0 lost" "20 0 mark" "30 0 mark"
	tbuf threads trace --follow --every 20ms >rows 2>err &
	follower=$!
	eventually loss_is_told_twice
	kill -INT "$follower"
	wait "$follower"
}

loss_is_told_twice() {
	[ "$(grep -c '% of the entries were lost (1 of ' rows)" -ge 2 ]
}

run_tests
