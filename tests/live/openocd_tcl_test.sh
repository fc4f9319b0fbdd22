#!/usr/bin/env bash
# The source openocd: against a real OpenOCD, on a buffer that stands still. probe_test.sh has a board.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/dump.sh
. "$ROOT/tests/support/dump.sh"
# shellcheck source=tests/support/openocd.sh
. "$ROOT/tests/support/openocd.sh"

RAM=0x20000000

# start [COMMAND...]: sets BOARD, the arguments that name the buffer.
start() {
	make_buffer
	openocd_start buffer $RAM "$@"
	BOARD=("$OPENOCD" "--address=$RAM" --timeout=100)
}

# as_in_a_file COMMAND ARGUMENT...: it prints and changes the same as in the file "twin".
as_in_a_file() {
	equal "$(tbuf "$1" twin "${@:2}")" "$(tbuf "$1" "${BOARD[@]}" "${@:2}")"
	cmp twin buffer
}

never_halted() {
	equal 0 "$(core_halts)"
	equal "" "$(grep "'gdb' connection" openocd.log || true)"
}

test_it_lists_what_the_file_holds_with_no_attach_and_no_halt() {
	start
	lists_alike "${BOARD[@]}"
	exits 0 tbuf list "$OPENOCD" --scan=0x1fffe000+16K --timeout=100 --format csv
	diff expected out
	never_halted
}

test_ctl_and_hide_change_the_same_bytes_as_in_a_file() {
	start
	cp buffer twin
	as_in_a_file ctl thaw disable irq
	as_in_a_file ctl freeze
	as_in_a_file hide --cpu 1
	as_in_a_file unhide
	as_in_a_file ctl clear thaw
	never_halted
}

test_a_big_endian_target_is_read_and_written_in_its_order() {
	start 'target create bus mem_ap -dap board.dap -ap-num 0 -endian big'
	cp buffer twin
	lists_alike "${BOARD[@]}"
	as_in_a_file ctl disable irq
}

test_hide_leaves_a_buffer_alone_while_the_target_can_overwrite_it() {
	start
	tbuf ctl buffer thaw
	cp buffer twin
	exits 2 tbuf hide "${BOARD[@]}" --cpu 1
	contains "$(cat err)" "ctl SOURCE freeze"
	cmp twin buffer

	openocd_tcl halt
	as_in_a_file hide --cpu 1
	equal halted "$(core_state)"
}

# The header's control word is at 128, and the reason for a freeze at 136. 3 is a fault.
test_a_fault_in_the_middle_of_ctl_still_freezes_the_buffer() {
	start
	tbuf ctl buffer thaw
	openocd_tcl "rename write_memory real_write; proc write_memory args {
		rename write_memory {}; rename real_write write_memory
		write_memory $((RAM + 136)) 32 {3 77}
		write_memory $((RAM + 128)) 32 [expr {[read_memory $((RAM + 128)) 32 1] | 0x1000}]
		write_memory {*}\$args
	}"
	contains "$(tbuf ctl "${BOARD[@]}" disable irq)" "off: irq"
	contains "$(tbuf info buffer)" "frozen (fault, code 77)"
}

test_memory_that_cannot_be_read_is_named() {
	start
	exits 2 tbuf list "$OPENOCD" --address 0x10000000 --timeout=100
	contains "$(cat err)" "OpenOCD cannot read the memory at 0x10000000"
	exits 2 tbuf list "$OPENOCD" --address $((RAM + 64)) --timeout=100
	contains "$(cat err)" "no buffer's header at that place"
	exits 2 tbuf list "$OPENOCD"
	contains "$(cat err)" "--elf FILE, --address"
}

# ends_after CAUSE COMMAND...: a recording keeps what it had, and fails with that cause.
ends_after() {
	local recorder status=0
	allowing 2 tbuf record "${BOARD[@]}" -o run.tb 2>messages &
	recorder=$!
	eventually has_all_entries
	"${@:2}"
	wait $recorder || status=$?
	equal 2 $status
	contains "$(cat messages)" "$1"
	has_all_entries
}

has_all_entries() {
	[ "$(tbuf list run.tb --format csv 2>/dev/null | grep -vc ,lost,)" -ge "$(grep -vc ,lost, expected)" ]
}

test_a_recording_ends_with_the_cause_when_the_board_stops_answering() {
	start
	tbuf ctl buffer thaw
	ends_after "cannot read the memory" openocd_tcl 'proc read_memory args { error gone }'
}

test_a_recording_ends_with_the_cause_when_openocd_ends() {
	start
	tbuf ctl buffer thaw
	ends_after "is OpenOCD still running?" openocd_stop
}

test_the_telnet_port_and_an_old_openocd_are_told_apart() {
	start 'telnet_port 0'
	eventually openocd_port telnet
	exits 2 tbuf list "openocd:127.0.0.1:$(openocd_port telnet)" --address $RAM --timeout=100
	contains "$(cat err)" "not from OpenOCD's Tcl port"

	openocd_tcl 'rename read_memory absent'
	exits 2 tbuf list "${BOARD[@]}"
	contains "$(cat err)" "use 0.12 or later"
}

run_tests
