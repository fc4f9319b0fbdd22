#!/usr/bin/env bash
# tbuf view, driven in tmux.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/scene.sh
. "$ROOT/tests/support/scene.sh"
# shellcheck source=tests/support/screen.sh
. "$ROOT/tests/support/screen.sh"
# shellcheck source=tests/support/puppet.sh
. "$ROOT/tests/support/puppet.sh"

view_story() {
	scene story
	open_terminal "tbuf view story $*"
	see 'of [0-9]+ \| (filter|\?)|^at 0'
}

leave() {
	press q
	ends_with 0
}

test_moving_and_help() {
	view_story
	see '^>  0.000000000 .* 1 is low'
	lacks exited
	press G
	see '^>  0.001000000 .* high:3 \[3\] exited'
	see '^row 29 of 29'
	press Up k
	see '^row 27 of 29'
	press PageUp
	see '^row 6 of 29'
	press Right Right Right Right
	see '^>  _acquire +bus'
	press '?'
	see 'partner: ready event'
	press Space
	see '^>  _acquire'
	leave
}

test_the_tabs_share_the_cursors_time() {
	view_story --at 700us
	see '^>  0.000700000 .* switch'
	press 2
	see '^>  0.000700000 +0 +medium:2 +low:1 +0 ns +590.0 us +100.0 us'
	press Tab
	see '^>  0.000795000 +0 +high:3 +low:1 +5.000 us'
	press Tab
	see '^>  low .* 590.0 us +0.000700000'
	press Tab
	see 'no function'
	press Tab
	see '^at 0.000700000'
	see '^high:3 .*━waits for bus━'
	press + + g
	see '^250.0 us wide +\|0 us'
	press PageDown 1
	see '^>  0.000130000 .* ready'
	leave
}

test_one_key_goes_to_the_partner() {
	view_story --at 320us
	see '^ \* 0.000302000 .* ready'
	press p
	see '^>. 0.000302000 .* ready +logger:4'
	press p
	see '^>. 0.000300000 .* irq_enter'
	press p
	see '^>. 0.000315000 .* irq_exit'
	press b b b
	see '^>. 0.000320000 .* switch'

	answer : 250us
	press p
	see '^>. 0.000330000 .* ipc_receive'
	answer : @5.0008s
	press 2 p
	see '\[3 ready\]'
	see '^>. 0.000795000'
	press p
	see '^>. 0.000700000 +0 +medium:2 +low:1'
	press 1 g p
	see 'no partner'
	leave
}

test_a_partner_is_neither_from_before_a_suspension_nor_guessed() {
	scene suspended
	open_terminal "tbuf view suspended --at 40us"
	see '^row 5 of 6'
	press p
	see '^>. 0.000030000 .* ready'
	press G p
	see 'no partner'
	leave
}

test_a_call_leads_to_its_exit_and_to_its_row_of_the_profile() {
	scene calls
	open_terminal "tbuf view calls"
	see 'of 4 \| \?'
	press p
	see '^>  0.000100000 .* function_exit +outer'
	press Up 5
	see '^> +1 +20.00 us +20.00 us .* inner'
	see '^ +1 +100.0 us +80.00 us .* outer'
	leave
}

test_clocks_are_absolute_deltas_or_relative() {
	view_story --at 100us
	press c
	see '^> +5000100000 .* ready'
	press d
	see '^> +\+80000 .* ready'
	press c
	see '^> +\+80 .* ready' # across the kernel clock's wrap
	press r
	see '^ +-80 .* lock_acquire'
	see '^ +\+150 .* ipc_send'
	press d
	see '^ +4294967266 .* lock_acquire'
	leave
}

test_counter_deltas_are_unknown_across_a_change_of_reader() {
	scene counters
	open_terminal "tbuf view counters"
	see 'of 5 \| \?'
	press c c c d
	see '^ +- +- .* pmc1 counts fickle'
	see '^ +\+100 +- .* answered'
	see '^ +- +- .* silent'
	leave
}

test_deltas_are_right_or_unknown_beyond_32_bits() {
	scene jumps
	open_terminal "tbuf view jumps"
	see 'of 8 \| \?'
	press c c d
	see '^ +\+1000000 .* step=5'
	see '^ +- .* late=0'
	press c
	see '^ +\+2 +- .* step=0'
	see '^ +- +- .* step=1'
	see '^ +- +- .* step=2'
	see '^ +\+2000000000 +- .* step=3'
	press j j j r
	see '^ +\+6000000000 +- .* step=5'
	leave
}

test_ticks_of_an_unknown_rate_give_no_durations() {
	scene rateless
	open_terminal "tbuf view rateless --tab timeline"
	see '^500000 ticks wide'
	press d
	see '^ +- +0 +1 +switch'
	press c
	see '^ +\+400000 +0 +1 +span_end'
	leave
}

test_search_filter_and_marks() {
	view_story
	answer / BUS
	see '^>.*lock_acquire'
	press m 7 n n
	see '^>.*lock_release'
	press n
	see 'no "BUS" after here'
	press "'" 7
	see '^>7.*lock_acquire'

	answer f 'cpu == 1 and type ~ irq'
	see 'filter: cpu == 1'
	equal 2 "$(screen | grep -c ' 0\.000')"
	answer f 'cpu =='
	see 'at the end: expected a value'
	answer f 'cpu == 9'
	see 'no row matches'
	answer f ''
	see 'ipc_receive'
	leave
}

test_threads_with_no_name_are_told_apart() {
	scene suspended
	open_terminal "tbuf view suspended --tab threads"
	see '^[> ] +- +2 .* 40.00 us'
	leave
}

test_scrolling_sideways_stops_at_the_last_text() {
	scene calls
	open_terminal "tbuf view calls"
	see 'of 4 \| \?'
	press -N 40 Right
	press G
	see '^row 4 of 4'
	press Left
	see '^>.*outer'
	leave
}

test_a_trace_of_nothing_but_loss_has_no_time() {
	scene torn
	open_terminal "tbuf view torn"
	see '1 lost'
	press 6
	see '0 events'
	lacks '^at 0'
	leave
}

test_hiding_stays_in_the_view() {
	view_story --at 20us
	cp story original
	press h
	see '1 hidden, in this view only'
	lacks lock_acquire
	answer H 'type == ready'
	see '^5 hidden'
	press 3
	see 'all are hidden'
	press a
	see '^ h 0.000130000'
	answer U ''
	see '^6 unhidden'
	answer H 'cpu == 0'
	leave
	cmp story original
}

test_hiding_with_write_marks_the_source() {
	view_story --write --where "'cpu == 1'"
	press h
	answer H 'type == log'
	leave
	equal "$(lines irq_enter log)" "$(csv list story type --all --where hidden)"
}

test_details_give_every_field_and_the_source_line() {
	TBUF_BUFFER=buffer "$BUILD/minikernel" --ticks 2 >/dev/null
	open_terminal "tbuf view buffer --where 'type == switch'"
	press Enter
	see '^source scheduler.c:[0-9]+: tb_switch\('
	see 'tsc [0-9]+'
	see 'payload 0x'
	leave
}

test_following_can_be_paused() {
	start_puppet
	tell 'log 0 1'
	open_terminal "tbuf view buffer --follow"
	see '^>.*line 0'
	tell 'log 1 40'
	see '^>.*line 40'
	press Space
	see 'paused'
	tell 'log 0 2'
	see 'row 41 of 43'
	press Space
	see '^>.*line 42'
	leave
}

test_it_fits_itself_to_the_terminal() {
	view_story
	terminal resize-window -x 120 -y 40
	see 'exited -> low:1'
	see 'flags=0xbeef gain=0.5'
	terminal resize-window -x 10 -y 3
	press 6 Enter 4 '?' 1 1 G
	see '^row 29'
	terminal resize-window -x 80 -y 24
	see 'exited -> low:1'
	leave
}

test_it_needs_neither_colour_nor_unicode_nor_standard_input() {
	scene odd
	open_terminal "cat odd | LC_ALL=C NO_COLOR=1 tbuf view - --tab timeline"
	see '^<&>\\xff\\xc3\\xa9 +=*#+=+'
	see '^\\x1b\[2Jwipe\\n +#+=+'
	equal 0 "$(screen_with_colours | grep -cE $'\033''\[3[1-7]m')"
	leave
}

test_colour_and_warnings_which_wait_for_the_end() {
	scene gap
	open_terminal "TERM=screen NO_COLOR= tbuf view gap"
	see '1 warning, shown on leaving'
	contains "$(screen_with_colours | grep '5 lost')" $'\033[31m'
	leave
	see '^tbuf: warning: CPU 0: 5 torn'
}

test_the_terminal_is_restored_after_control_c() {
	view_story
	press C-c
	ends_with 0
}

test_the_terminal_is_restored_after_a_fatal_signal() {
	scene story
	open_terminal "ulimit -c 0; sh -c 'echo \$\$ >pid; exec tbuf view story'"
	see 'row 1 of 29'
	kill -ABRT "$(cat pid)"
	ends_with 134
}

test_a_long_trace_is_kept_in_files_and_an_empty_one_says_so() {
	scene busy 5000
	scene fresh
	open_terminal "tbuf view busy && tbuf view fresh"
	see 'of 25006 \| \?'
	answer / 'round 2500'
	see '^>  0.025011000 .* round 2500$'
	press 2 g
	see '^>  0.000001000 +1 +idle +logger:4 .* 50.01 ms'
	press q
	see '0 events'
	press 6 + p h r 4 p Enter 1 G n
	leave
}

test_it_refuses_what_is_no_terminal() {
	scene story
	refused 'needs a terminal' view story
	refused '--tab takes' view story --tab lanes
}

run_tests
