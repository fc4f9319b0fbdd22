#!/usr/bin/env bash
# tbuf timeline. With --width 118, a column of the story is 10 us.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/scene.sh
. "$ROOT/tests/support/scene.sh"
# shellcheck source=tests/support/play.sh
. "$ROOT/tests/support/play.sh"

export LC_ALL=C

# many COUNT CHARACTER
many() {
	printf "%$1s" '' | tr ' ' "$2"
}

# lane NAME: its columns, from the file "out".
lane() {
	grep "^$1 " out | cut -c19-
}

# shapes FILE MEANING: the path of that layer.
shapes() {
	xmllint --xpath "string(//*[@aria-label='$2']/@d)" "$1"
}

test_lanes_show_running_ready_waiting_and_interrupts() {
	scene story
	exits 0 tbuf timeline story --width 118
	equal " $(many 10 '#')$(many 59 =)$(many 10 '#')$(many 20 =)" "$(lane low:1)"
	equal "$(many 10 ' ')=$(many 9 '#')xwaits for bus$(many 45 x)=$(many 20 '#')" "$(lane high:3)"
	equal "$(many 30 ' ')!!#logger#$(many 60 .)" "$(lane 'CPU 1')"
	equal "high:3 medium:2 low:1 logger:4" "$(grep -oE '^[a-z]+:[0-9]' out | xargs)"
	contains "$(head -1 out)" "|0 us     |100 us   |200 us"
}

test_a_gap_is_marked_and_a_context_shows_who_runs_after_it() {
	scene gap
	exits 0 tbuf timeline gap --width 118
	equal "#1$(many 8 '#')$(many 50 '?')#1$(many 38 '#')" "$(lane 'CPU 0')"
}

test_a_window_and_a_choice_of_lanes() {
	scene story
	exits 0 tbuf timeline story --width 58 --since 690us --until 730us --thread low --cpu 0
	equal "$(many 10 =)$(many 30 '#')" "$(lane low:1)"
	equal "CPU 0 low:1" "$(grep -oE '^([a-z]+:|CPU )[0-9]' out | xargs)"
	exits 0 tbuf timeline story --lanes 1
	contains "$(cat out)" "3 quieter threads"
	contains "$(lane low:1)" '==='
	refused 'outside the trace' timeline story --since 2ms
}

test_ticks_of_an_unknown_rate_are_not_called_seconds() {
	scene rateless
	exits 0 tbuf timeline rateless --width 118
	contains "$(head -1 out)" "|100k ticks"
	contains "$(cat out)" "A column is 5000 ticks"
	equal 80 "$(grep '^1 ' out | tr -dc '#' | wc -c)"
	contains "$(tbuf timeline rateless --svg)" ">100k ticks<"
}

test_a_column_can_be_less_than_a_nanosecond() {
	scene story
	contains "$(tbuf timeline story --width 118 --until 50ns)" "A column is 0.5 ns"
}

test_blocks_need_a_utf8_locale() {
	scene story
	contains "$(LC_ALL=C.UTF-8 tbuf timeline story)" "███"
	equal 0 "$(tbuf timeline story | tr -d '\n -~' | wc -c)"
}

test_the_picture_shows_the_inversion() {
	scene story
	tbuf timeline story --since 40us -o story.svg
	contains "$(cat story.svg)" ">waits for bus<"
	contains "$(cat story.svg)" ">ready, holds bus<"
	contains "$(cat story.svg)" ">medium<"
	# A column is 1 us, and high waits from 200 to 795.
	contains "$(shapes story.svg 'waiting for a lock')" "h595v16"
	equal 4 "$(xmllint --xpath "count(//*[@aria-label='wake-ups']/*)" story.svg)"
}

test_the_picture_is_well_formed_whatever_the_names() {
	scene odd
	tbuf timeline odd --title '<"&>' -o odd.SVG
	equal '<"&>' "$(xmllint --xpath 'string(//*[@font-weight])' odd.SVG)"
	contains "$(xmllint --xpath 'string(/)' odd.SVG)" '<&>\xffé'
}

test_the_picture_does_not_grow_with_the_events() {
	scene busy 25000
	tbuf timeline busy -o few.svg
	scene busy 50000
	tbuf timeline busy -o many.svg
	[ "$(wc -c <many.svg)" -le "$(($(wc -c <few.svg) * 5 / 4))" ]
	contains "$(cat many.svg)" "Arrows: only slow ones."

	scene busy 5000
	tbuf timeline busy -o exact.svg
	contains "$(cat exact.svg)" \
		"Arrows: $(xmllint --xpath "count(//*[@aria-label='wake-ups']/*)" exact.svg) of 5000,"
}

# With --width 58, a column is 10 us.
busy_board() {
	play 1 '0 0 preempt 1' '0 0 depth 9 0 4' '50 0 begin 1' '100 0 irq 5' '130 0 irq_exit 5' \
		'200 0 end 1' '200 0 send 9' '250 0 send 9' '300 0 preempt 2' '350 0 receive 9' '400 0 mark'
}

test_interrupts_spans_and_queues_have_lanes_of_their_own() {
	busy_board
	exits 0 tbuf timeline trace --width 58
	equal "$(many 10 ' ')###" "$(lane 'irq 5')"
	equal "$(many 5 ' ')$(many 15 '#')" "$(lane 'span s1')"
	equal "$(many 20 0)$(many 5 4)$(many 10 7)$(many 5 4)" "$(lane 'queue 9')"
	contains "$(cat out)" "The plot of queue 9 goes from 0 to 2."
}

test_system_calls_and_calls_to_servers_have_lanes() {
	play 1 '0 0 preempt 1' '0 0 name_syscall 4' '50 0 syscall 4' '100 0 ipc_thread 2 6' '100 0 handoff 2' \
		'200 0 reply 1' '200 0 handoff 1' '300 0 sysret 0' '400 0 mark'
	exits 0 tbuf timeline trace --width 58
	equal "$(many 5 ' ')$(many 25 '#')" "$(lane 'syscall c4')"
	equal "$(many 10 ' ')$(many 10 '#')" "$(lane 'call 6')"
}

test_a_level_is_unknown_after_a_gap() {
	play 1 '0 0 preempt 1' '0 0 depth 9 2 4' '100 0 mark' '150 0 lost' '200 0 mark' '300 0 depth 9 1 4' '400 0 mark'
	exits 0 tbuf timeline trace --width 58
	equal "$(many 10 7)$(many 20 ' ')$(many 10 4)" "$(lane 'queue 9')"
}

test_each_thread_has_its_colour_in_the_lane_of_a_cpu() {
	local runs="//*[@aria-label='runs'][string(@d)]"
	busy_board
	tbuf timeline trace -o board.svg
	equal 2 "$(xmllint --xpath "count($runs)" board.svg)"
	# t2 is the more urgent, so it has the first colour, and the last quarter of 960 columns.
	contains "$(xmllint --xpath "string(${runs}[1]/@d)" board.svg)" h240v16
	contains "$(xmllint --xpath "string(${runs}[2]/@d)" board.svg)" h720v16
}

test_no_label_stands_on_a_short_run() {
	local lines=('0 0 preempt 1') time
	for time in $(seq 1000 1000 99000); do
		lines+=("$time 0 block 7" "$time 0 wait_lock 0" "$((time + 999)) 0 wake 1" "$((time + 999)) 0 preempt 1")
	done
	play 1 "${lines[@]}"
	equal "" "$(tbuf timeline trace --svg | sed -n "/waits for/p")"
	contains "$(tbuf timeline trace --svg --until 3ms)" "waits for"
}

test_a_fresh_buffer_has_no_picture() {
	scene fresh
	equal "0 events" "$(tbuf timeline fresh)"
	refused '0 events' timeline fresh -o fresh.svg
	[ ! -e fresh.svg ]
}

run_tests
