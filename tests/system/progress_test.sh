#!/usr/bin/env bash
# The progress bar, in a terminal. A read is made long by a pipe that the test fills or drains slowly.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/screen.sh
. "$ROOT/tests/support/screen.sh"
# shellcheck source=tests/support/crowd.sh
. "$ROOT/tests/support/crowd.sh"

BAR='^tbuf: reading +[0-9]+% \[#*\.+\] [0-9.]+ .iB of [0-9.]+ .iB$'
COUNT='^tbuf: (reading|copying) [0-9.]+ .iB$'
ANY_BAR='reading|copying'
# The bar comes at the first report after a second, so this much waiting is enough on any machine.
LONG_ENOUGH=1.2

shows() {
	grep -qE -- "$1" <<<"$(screen)"
}

# trickle_until PATTERN COMMAND...: repeats the command, which lets tbuf go on a little.
trickle_until() {
	for _ in {1..200}; do
		"${@:2}"
		sleep 0.1
		! shows "$1" || return 0
	done
	fail "never saw: $1"$'\n'"$(screen)"
}

# Until the test drains fd 3, the rows of this `list` hold it up.
list_slowly() {
	mkfifo rows
	open_terminal "tbuf list $1 -o rows"
	exec 3<rows
}

drain_some() {
	head -c 65536 <&3 >>drained
}

# feed_slowly COMMAND: its standard input is what the test writes to fd 4, from the file on fd 5.
feed_slowly() {
	mkfifo bytes
	open_terminal "$1 <bytes"
	exec 4>bytes 5<trace
}

feed_some() {
	head -c "${1:-20000}" <&5 >&4
}

feed_the_rest() {
	cat <&5 >&4
	exec 4>&-
}

a_file_shows_its_share() {
	list_slowly "$1"
	trickle_until "$BAR" drain_some
	contains "$(screen)" "of $2"
	cat <&3 >>drained
	ends_with 0
	equal "shell prompt" "$(screen)"
	equal "$(tbuf list "$1" | cksum)" "$(cksum <drained)"
}

mib() {
	awk -v bytes="$1" 'BEGIN { printf "%.1f MiB", bytes / 2 ^ 20 }'
}

test_a_recording_shows_its_share_and_leaves_nothing_behind() {
	recorded_crowd trace 20000 16 2
	a_file_shows_its_share trace "$(mib "$(stat -c %s trace)")"
}

test_a_compressed_file_shows_the_share_of_its_own_bytes() {
	recorded_crowd trace 20000 16 2
	gzip -1 trace
	a_file_shows_its_share trace.gz "$(mib "$(stat -c %s trace.gz)")"
}

# Seven slots in each of 20,000 rounds, and a few at the start.
test_a_buffer_shows_the_share_of_its_entries() {
	crowd trace 20000 16 2
	a_file_shows_its_share trace "$(mib $((20000 * 7 * 64)))"
}

test_a_pipe_shows_a_count_that_rows_and_warnings_replace() {
	recorded_crowd trace 20000 8 2
	truncate -s -100000 trace
	feed_slowly "tbuf threads - --by cpu"
	trickle_until "$COUNT" feed_some
	feed_the_rest
	ends_with 0
	screen >with_bar
	terminal kill-server
	rm status
	mv socket old_socket 2>/dev/null || true

	open_terminal "cat trace | TERM=dumb tbuf threads - --by cpu"
	ends_with 0
	contains "$(screen)" "tbuf: warning: the recording was not closed"
	equal "$(screen)" "$(cat with_bar)"
}

test_an_interrupt_takes_it_away() {
	recorded_crowd trace 20000 16 2
	mkfifo rows
	open_terminal "bash -c 'echo \$\$ >pid; exec \"$BUILD/tbuf\" list trace -o rows'"
	exec 3<rows
	trickle_until "$BAR" drain_some
	kill -TERM "$(cat pid)"
	ends_with 143
	lacks "$ANY_BAR"
}

# never_shows COMMAND: although its input takes over a second. All that reaches the terminal is kept.
never_shows() {
	feed_slowly "until [ -e logging ]; do sleep 0.01; done; $1"
	feed_some 1000000
	sleep $LONG_ENOUGH
	feed_the_rest
	ends_with 0
	eventually grep -q "all done" log
	! grep -E "$ANY_BAR" log || fail "it showed a bar"
}

run_logged() {
	recorded_crowd trace 5000 8 2
	(
		eventually test -e before
		terminal pipe-pane "cat >$PWD/log"
		touch logging
	) &
	never_shows "{ $1; echo all done; }"
}

test_none_comes_once_rows_have_gone_to_another_program() {
	run_logged "tbuf list - | wc -l"
}

test_none_comes_while_following() {
	run_logged "tbuf list - --follow -o rows"
}

test_none_goes_to_a_file() {
	run_logged "tbuf threads - --by cpu 2>errors"
	equal "" "$(cat errors)"
}

test_view_shows_it_only_until_it_has_the_screen() {
	crowd trace 20000 16 2
	feed_slowly "tbuf view -"
	trickle_until '^tbuf: copying [0-9.]+ .iB$' feed_some
	feed_the_rest
	see 'switch'
	lacks "^tbuf: "
	press q
	ends_with 0
	equal "shell prompt" "$(screen)"
}

run_tests
