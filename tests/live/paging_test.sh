#!/usr/bin/env bash
# A kernel's buffer through QEMU's gdb stub, while a user program's page table hides it.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"

USER_VIEW=0x40000000
COLUMNS_SHOWN=(--format csv --columns 'cpu,number,tsc,ip')

runs_user_code() {
	board_monitor "info registers"
	grep -aqE '^ pc +000000004' monitor.log
}

find_stub() {
	board_monitor "info chardev"
	STUB=$(grep -ao '127\.0\.0\.1:[0-9]*' monitor.log | head -n 1)
}

# Sets STUB and BUFFER, and lists the buffer from a dump of physical memory into "expected".
start() {
	board_start rv64 paged -gdb tcp:127.0.0.1:0
	find_stub
	BUFFER=$((BOARD_RAM + $(board_offset trace_region)))
	eventually runs_user_code
	board_monitor "pmemsave $BOARD_RAM $(board_offset board_stack_top) \"ram\""
	tbuf list ram "${COLUMNS_SHOWN[@]}" >expected 2>/dev/null
	[ "$(wc -l <expected)" -gt 50 ]
}

debug() {
	timeout 120 gdb-multiarch -nx -batch -iex 'set debuginfod enabled off' \
		-x "$ROOT/scripts/tbuf.gdb" -ex "target remote $STUB" "$@" "$BOARD_ELF" 2>&1
}

is_left_as_found() {
	board_monitor "info status"
	equal running "$(sed -n 's/^VM status: \([a-z]*\).*/\1/p' monitor.log | tail -n 1)"
	contains "$(debug -ex 'maintenance packet qqemu.PhyMemMode')" 'received: "0"'
}

test_the_buffer_is_found_in_each_way() {
	local how
	start
	contains "$(debug -ex 'x/x &trace_region' || true)" "Cannot access memory"

	riscv64-unknown-elf-objcopy --change-section-vma '*+0xffffffc000000000' "$BOARD_ELF" higher-half
	for how in "--elf=$BOARD_ELF" --elf=higher-half "--address=$BUFFER" "--scan=$BOARD_RAM+512K" \
		"--address=$((BUFFER - BOARD_RAM + USER_VIEW))"; do
		exits 0 tbuf list "gdb:$STUB" "$how" --timeout 100 "${COLUMNS_SHOWN[@]}"
		cmp expected out
	done
	is_left_as_found
	board_stop
}

test_ctl_writes_physical_memory() {
	start
	exits 0 tbuf ctl "gdb:$STUB" --elf "$BOARD_ELF" --timeout 100 disable irq
	board_monitor "pmemsave $BOARD_RAM $(board_offset board_stack_top) \"ram\""
	contains "$(tbuf ctl ram)" "off: irq"
	is_left_as_found
	board_stop
}

test_an_address_that_is_nowhere_is_not_blamed_on_the_program() {
	start
	exits 2 tbuf list "gdb:$STUB" --address 0xffffffc000200000 --timeout 100
	contains "$(cat err)" "if the target uses paging, give its physical RAM"
	is_left_as_found
	board_stop
}

test_ram_that_no_physical_address_reaches_is_read_as_the_cpu_sees_it() {
	board_start m0 minikernel -gdb tcp:127.0.0.1:0
	find_stub
	board_await halted
	board_save ram
	tbuf list ram "${COLUMNS_SHOWN[@]}" >expected 2>/dev/null
	exits 0 tbuf list "gdb:$STUB" --elf "$BOARD_ELF" --timeout 100 "${COLUMNS_SHOWN[@]}"
	cmp expected out
	is_left_as_found
	board_stop
}

test_tbuf_dump_reads_physical_memory() {
	start
	debug -ex 'tbuf-dump in-use' -ex 'tbuf-dump named &trace_region' -ex 'tbuf-dump wrong &main' \
		-ex 'tbuf-dump no/folder' >gdb.log
	tbuf list in-use "${COLUMNS_SHOWN[@]}" | cmp expected - || fail "$(cat gdb.log)"
	cmp in-use named
	contains "$(cat gdb.log)" "there is no buffer at"
	contains "$(cat gdb.log)" "cannot write the file"
	is_left_as_found
	board_stop
}

run_tests
