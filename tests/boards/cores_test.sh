#!/usr/bin/env bash
# Two cores with no atomic instruction in one buffer, and a kernel in RISC-V's supervisor mode.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"

# QEMU then runs the cores in turns, by a clock that a busy host cannot hold up.
IN_TURNS=(-icount 'shift=8,sleep=off')

# sent SOURCE CPU: the messages that it sent, in order.
sent() {
	tbuf list "$1" --cpu "$2" --format csv --columns type,message |
		awk -F , '$1 == "ipc_send" { print $2 }' | xargs printf '%d\n'
}

test_each_shared_change_waits_for_the_lock_and_a_ring_is_its_own_core_s() {
	board_dump rv32-no-a exclusion "${IN_TURNS[@]}"
	equal 5 "$(board_value waited)"
	equal "0 1 0" "$(board_value claimed | xargs)"
	equal "0 1" "$(board_value swapped | xargs)"
}

# Here the cores run at once, as far as the host lets them.
test_neither_core_undoes_the_other_s_change_to_a_table_or_the_control_word() {
	board_dump rv32-no-a shared-tables
	equal "0 40000 39998" "$(board_value undone) $(board_value stored) $(board_value retired)"

	tbuf list ram --format csv | columns cpu type text >entries
	grep -q '^0 lock_acquire .*first' entries
	grep -q '^1 lock_acquire .*second' entries
	equal "CPU 0 is done CPU 1 is done" "$(sed -n 's/^. log //p' entries | sort | xargs)"

	equal "0 4" "$(board_value hide_own) $(board_value hide_other)"
	equal 0 "$(grep -c lock_release entries || true)"
	contains "$(tbuf list ram --all)" lock_release
}

# The trigger wants 10 more events. The 200 that cannot be counted are kept, and then each core has 5.
test_a_writer_never_waits_for_the_lock_and_a_trigger_stops_both_cores() {
	board_dump rv32-no-a lock-held "${IN_TURNS[@]}"
	diff <(seq 0 204) <(sent ram 0)
	diff <(seq 0 4) <(sent ram 1)
	contains "$(tbuf info ram)" "frozen (trigger, code 7)"
}

test_one_core_streams_the_histories_of_both() {
	board_run rv32-no-a shared-stream "${IN_TURNS[@]}"
	diff <(seq 0 2999) <(sent serial 0)
	diff <(seq 0 2999) <(sent serial 1)
}

# cut_out BUFFER: from the RAM, into a file of its name.
cut_out() {
	dd if=ram of="$1" bs=1472 count=1 iflag=skip_bytes skip="$(board_offset "$1_region")"
}

supervisor_mode_says_why_it_has_no_clock_or_else_traces_on() {
	board_dump "$1" supervisor -icount shift=0,sleep=off
	equal "7 0" "$(board_value start | xargs)"
	equal "2 0" "$(board_value counter | xargs)"
	equal "1 1" "$(board_value vector_kept | xargs)"

	cut_out closed
	contains "$(tbuf info closed)" "frozen (no_clock"
	tbuf threads closed 2>warnings
	contains "$(cat warnings)" mcounteren

	# The thread is ready for 5000 counts at 10 MHz.
	cut_out opened
	equal "init 500" "$(tbuf ready opened --format csv | columns name latency_ns |
		awk '{ print $1, int($2 / 1000) }')"
}

for_boards supervisor_mode_says_why_it_has_no_clock_or_else_traces_on rv32 rv64

run_tests
