#!/usr/bin/env bash
# What QEMU saves and prints of a machine's memory.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"
# shellcheck source=tests/support/dump.sh
. "$ROOT/tests/support/dump.sh"

shows_the_fault() {
	exits 0 tbuf list --format csv --columns text "$1"
	contains "$(tail -n 2 out | head -n 1)" "tick 20"
	equal "$(seq 13 20)" "$(sed -n 's/^tick //p' out | tail -n 8)"

	exits 0 tbuf info "$1"
	contains "$(cat out)" "frozen (fault"
	contains "$(cat out)" "after a crash"
	grep -Eq '^ *0 +1 +worker +1 +[0-9]+ +timer$' out
	grep -Eq '^ *2 +reader +waiting +receive +inbox ' out
}

test_firmware_that_faulted_and_was_reset_shows_what_led_there() {
	local board
	for board in m3 rv64; do
		board_start $board crash -chardev socket,id=gdb,path=gdb.socket,server=on,wait=off \
			-gdb chardev:gdb
		board_await halted
		contains "$(cat serial)" "was reset"
		board_save ram
		board_monitor "xp /4096xw $((BOARD_RAM + $(board_offset trace_region) - 64))"
		timeout "$BOARD_HANG_SECONDS" gdb-multiarch -nx -batch -x "$ROOT/scripts/tbuf.gdb" \
			-ex 'target remote gdb.socket' -ex 'tbuf-dump recovered' \
			-ex 'tbuf-dump saved &trace_region' "$BOARD_ELF" >gdb.log 2>&1
		board_stop

		shows_the_fault ram
		remember ram
		lists_alike monitor.log
		lists_alike saved
		cmp saved recovered
	done
}

# core_of QEMU FILE ADDRESS QEMU_OPTION...: a core of a machine that holds the file and never ran.
core_of() {
	rm -f core
	printf 'dump-guest-memory core %s 0x20000\nquit\n' $(($3 & ~0xffff)) |
		timeout "$BOARD_HANG_SECONDS" "$1" -S -accel tcg -nodefaults -nic none -display none \
			-monitor stdio -device "loader,file=$2,addr=$3,force-raw=on" "${@:4}" >qemu.log 2>&1 ||
		fail "$(cat qemu.log)"
}

# is_core CLASS ORDER
is_core() {
	readelf -h core | tr -d '\n' | grep -Eq "ELF$1 .* $2 endian.*CORE"
	lists_alike core
	taken_for "ELF core" core
}

test_cores_of_each_size_and_byte_order() {
	make_buffer
	"$PROGRAMS/dump_swap" <buffer >big
	core_of qemu-system-arm buffer 0x40800040 -M virt -m 16M
	is_core 32 little
	taken_for 0x40800040 core
	core_of qemu-system-aarch64 buffer 0x40800040 -M virt -m 16M -cpu cortex-a53
	is_core 64 little
	core_of qemu-system-ppc big 0x800040 -M bamboo -m 16M
	is_core 32 big
	core_of qemu-system-ppc64 big 0x800040 -M none -m 16M -cpu 970
	is_core 64 big
}

test_a_core_that_is_cut_short_or_damaged() {
	make_buffer
	core_of qemu-system-arm buffer 0x40800040 -M virt -m 16M
	head -c -1000 core >short
	exits 0 tbuf list --format csv short
	diff expected out
	contains "$(cat err)" "the core is cut short at byte $(wc -c <short)"

	exits 0 "$PROGRAMS/dump_damage" core 200
	grep -q '^partial [1-9]' out

	cp core headless
	chmod u+w headless
	head -c 4 /dev/zero | overwrite headless 42
	exits 0 tbuf list --format csv headless
	diff expected out
	contains "$(cat err)" "program headers are damaged"
}

run_tests
