#!/usr/bin/env bash
# The minikernel's buffer, read while it runs: through QEMU's gdb stub, and through its RAM file.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"
# shellcheck source=tests/support/live.sh
. "$ROOT/tests/support/live.sh"

# Sets STUB. QEMU chooses the port.
start_with_stub() {
	board_start "$@" -gdb tcp:127.0.0.1:0
	board_monitor "info chardev"
	STUB=gdb:$(grep -ao '127\.0\.0\.1:[0-9]*' monitor.log | head -n 1)
}

opens() {
	tbuf info "$@" >opened 2>&1
}

vm_status() {
	board_monitor "info status"
	sed -n 's/^VM status: \([a-z]*\).*/\1/p' monitor.log | tail -n 1
}

# A recorder, since it waits out a CPU that this machine has put aside in mid-write.
follows_to_the_end() {
	eventually opens "$@"
	tbuf record "$@" -o run.tb 2>err &
	FOLLOWER=$!
	board_await halted
	eventually opens run.tb
	stop_following
	tbuf list run.tb --format csv --columns cpu,number,type >rows
	accounts_for_every_event
}

followed_over_the_gdb_stub() {
	start_with_stub "$1" watched
	follows_to_the_end "$STUB" --elf "$BOARD_ELF" --timeout 100
	equal running "$(vm_status)"
	board_stop
}

followed_through_the_ram_file() {
	BOARD_SHARED_RAM=ram board_start "$1" watched
	follows_to_the_end ram
	board_stop
}

for_boards followed_over_the_gdb_stub m3 rv64
for_boards followed_through_the_ram_file m3 rv64

test_the_target_runs_on_while_it_is_followed_and_afterwards() {
	start_with_stub m3 endless
	eventually opens "$STUB" --elf "$BOARD_ELF" --timeout 100
	follow "$STUB" --elf "$BOARD_ELF" --timeout 100
	eventually has_rows switch 300 # more than its ring holds
	stop_following
	equal running "$(vm_status)"
	board_stop
}

test_a_halted_target_is_found_in_each_way_and_stays_halted() {
	local address
	start_with_stub m3 endless
	eventually opens "$STUB" --elf "$BOARD_ELF" --timeout 100
	board_monitor stop
	board_save ram
	tbuf list ram --format csv --columns cpu,number,tsc,ip,ctx >expected 2>err

	address=$((BOARD_RAM + $(board_offset trace_region)))
	arm-none-eabi-strip -o stripped "$BOARD_ELF"
	for how in "--elf=$BOARD_ELF" --elf=stripped "--address=$address" --scan=0x20ff0000+256K; do
		exits 0 tbuf list "$STUB" "$how" --timeout 100 --format csv --columns cpu,number,tsc,ip,ctx
		cmp expected out
		equal paused "$(vm_status)"
	done
	board_stop
}

test_what_came_before_qemu_ended_is_kept() {
	start_with_stub m3 endless
	eventually opens "$STUB" --elf "$BOARD_ELF" --timeout 100
	allowing 2 follow "$STUB" --elf "$BOARD_ELF" --timeout 100
	eventually has_rows switch 10
	board_stop
	wait "$FOLLOWER" || true
	grep -qE 'closed the connection|has exited' err || fail "$(cat err)"
	[ "$(rows_of switch)" -ge 10 ]
}

run_tests
