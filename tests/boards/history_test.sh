#!/usr/bin/env bash
# A history holds the newest of what its firmware counted, under overload and through a reset.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"

# counts_up_to END: the numbers on standard input rise by one, and the last is END less one.
counts_up_to() {
	awk -v end="$1" 'NR > 1 && $1 != last + 1 { print "after " last " comes " $1; exit 1 }
		{ last = $1 } END { if (NR && last != end - 1) { print "it ends at " last; exit 1 } }'
}

# The emulator's clock counts instructions, so a host that holds it up cannot pile interrupts on it.
keeps_up_on() {
	local loops ticks cpu
	board_dump "$1" "${2:-history}" -icount shift=6,sleep=off
	mapfile -t loops < <(board_value loops)
	mapfile -t ticks < <(board_value ticks)
	contains "$(tbuf info ram)" reset

	tbuf list ram --format csv --columns cpu,type,text 2>err | tr -d '"' | tr , ' ' >entries
	for cpu in "${!loops[@]}"; do
		grep "^$cpu " entries >own
		equal "1:$cpu lost" "$(grep -n "^$cpu lost" own | cut -d ' ' -f 1,2)"
		awk '$2 == "log" { print $3 } $2 == "ipc_send" { print $NF + 0 }' <(decimal own) >numbers
		[ "$(wc -l <numbers)" -gt 300 ] || fail "CPU $cpu has $(wc -l <numbers) events"
		counts_up_to "${loops[cpu]}" <numbers
		awk '$2 == "ipc_receive" { print $NF + 0 }' <(decimal own) | counts_up_to "${ticks[cpu]}"
	done
}

decimal() {
	perl -pe 's/0x([0-9a-f]+)$/hex $1/e' "$1"
}

built_by_clang_keeps_up_on() {
	keeps_up_on "$1" history-clang
	contains "$(readelf -p .comment "$BOARD_ELF")" clang
}

for_boards keeps_up_on "${ALL_BOARDS[@]}"
for_boards built_by_clang_keeps_up_on "${ALL_BOARDS[@]}"

test_every_kind_of_dump_has_the_history() {
	local dump
	board_dump m4 history -icount shift=6,sleep=off
	tbuf list ram --format csv >expected
	[ "$(wc -l <expected)" -gt 400 ]

	dd if=ram of=region bs=8192 count=1 iflag=skip_bytes skip="$(board_offset tb_history_region)"
	"$BUILD/tests/system/programs/dump_swap" <region >swapped
	arm-none-eabi-objcopy -I binary -O ihex region intel.hex
	arm-none-eabi-objcopy -I binary -O srec region motorola.srec
	od -Ax -tx4 region >words.txt
	base64 region >base64.txt
	tbuf record ram -o recording.tb
	for dump in region swapped intel.hex motorola.srec words.txt base64.txt recording.tb; do
		diff expected <(tbuf list $dump --format csv) || fail "$dump differs"
	done
}

# compiles DEFINITION...: the runtime, with those in its tbuf_config.h.
compiles() {
	{
		echo '#define TB_LONGEST_SILENCE_MS 1'
		printf '#define %s\n' "$@"
	} >tbuf_config.h
	arm-none-eabi-gcc -Os -mcpu=cortex-m4 -mthumb -ffreestanding -I. \
		-I"$BUILD/dist/tbuf-cortex-m" -c "$BUILD"/dist/tbuf-cortex-m/tbuf{,_freertos}.c 2>err
}

# A streamer is the caller's own memory, and the triggers are linked only where one is set.
test_all_of_the_runtimes_ram_is_within_the_bytes_given() {
	local bytes cpus used
	for cpus in 1 2 4; do
		for bytes in $((4096 * cpus)) $((8192 * cpus)) 100000; do
			compiles 'TB_RTOS 1' "TB_HISTORY_BYTES $bytes" "TB_CPUS $cpus" 'TB_CPU() 0' || fail "$(cat err)"
			used=$(arm-none-eabi-nm -S -t d tbuf.o tbuf_freertos.o |
				awk '$3 ~ /^[bBdD]$/ && $4 !~ /late_triggers/ { n += $2 } END { print n }')
			((used <= bytes && used > bytes - 256 * cpus)) || fail "$used of $bytes on $cpus"
		done
	done
}

test_a_history_needs_no_library_on_the_smallest_core() {
	local level
	compiles 'TB_HISTORY_BYTES 8192'
	for level in 0 s; do
		arm-none-eabi-gcc -O$level -mcpu=cortex-m0 -mthumb -ffreestanding -I. \
			-I"$BUILD/dist/tbuf-cortex-m" -c "$BUILD/dist/tbuf-cortex-m/tbuf.c"
		equal "" "$(arm-none-eabi-nm -u tbuf.o | awk '$1 == "U"')"
	done
}

test_too_few_bytes_do_not_compile() {
	if compiles 'TB_HISTORY_BYTES 2048'; then
		fail "it compiled"
	fi
	contains "$(cat err)" "TB_HISTORY_BYTES leaves no room"
}

run_tests
