#!/usr/bin/env bash
# The minikernel's stream, from QEMU's serial port.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"
# shellcheck source=tests/support/live.sh
. "$ROOT/tests/support/live.sh"

# The kernel's report comes down the same line as the frames, and tbuf passes it on.
take_report() {
	sed -n 's/^tbuf: console: //p' err >serial
}

port_is_set_up() {
	[ "$(stty -F port speed)" = 230400 ]
}

# over_a_pty BOARD IMAGE. QEMU's own pty drops what is sent before it has noticed a reader.
over_a_pty() {
	local cable
	mkfifo line
	socat -U PTY,link=port,rawer PIPE:line &
	cable=$!
	eventually test -e port
	follow serial:port@230400
	eventually port_is_set_up

	BOARD_SERIAL=file:line board_start "$@"
	eventually grep -q '^tbuf: console: halted' err
	board_stop
	wait $cable # QEMU's end closes the pty
	wait "$FOLLOWER"

	take_report
	accounts_for_every_event
	contains "$(cat err)" "unplugged"
	[[ $(cat err) != *damaged* ]] || fail "$(cat err)"
}

test_a_cortex_m3_is_followed_over_a_pty() {
	over_a_pty m3 streaming -icount shift=4,sleep=off
	[ "$(wc -l <rows)" -gt 2048 ] || fail "the ring of 512 did not wrap four times"
}

test_four_harts_are_followed_over_a_pty() {
	over_a_pty rv64 streaming -icount shift=4,sleep=off
	equal "0 1 2 3" "$(tail -n +2 rows | cut -d, -f1 | sort -u | xargs)"
}

test_a_cortex_m0_sends_text_to_a_capture_file() {
	board_start m0 streaming-text -icount shift=4,sleep=off
	board_await halted
	board_stop
	equal 0 "$(LC_ALL=C tr -d '[:print:]\r\n' <serial | wc -c)"

	mv serial capture
	tbuf list capture --format csv --columns cpu,number,type >rows 2>err
	take_report
	accounts_for_every_event
}

test_the_stream_holds_what_the_ring_holds() {
	board_dump rv64 streaming -icount shift=4,sleep=off
	tbuf list ram --format csv >from_ram 2>err
	tbuf list - --format csv <serial >from_stream 2>err
	[ "$(wc -l <from_ram)" -gt 1000 ]
	diff <(sort from_ram) <(sort from_stream) | head >&2
}

test_a_reset_board_gives_two_boots() {
	board_start m3 streaming -icount shift=4,sleep=off
	board_await halted
	board_monitor system_reset
	eventually awk '/^halted/ { count++ } END { exit count != 2 }' serial
	board_stop

	mv serial capture
	tbuf list capture --boot 2 --format csv --columns cpu,number,type >rows 2>err
	contains "$(cat err)" "holds 2 boots, and this is boot 2"
	take_report
	sed -i '1,/^halted/d' serial
	accounts_for_every_event
}

test_a_fault_handler_dumps_the_buffer() {
	board_start m3 panic
	board_await halted
	board_stop

	exits 0 tbuf list serial --format csv --columns type,text
	contains "$(cat err)" "console: panic"
	equal "$(seq -f 'step %g' 38 100)" "$(sed -n 's/^log,//p' out)"
	contains "$(tail -n 1 out)" freeze
}

run_tests
