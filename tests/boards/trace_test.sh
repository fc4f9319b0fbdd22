#!/usr/bin/env bash
# Each board's trace holds exactly what its firmware counted, however the run ended.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"

declare -A CPUS=([m0]=1 [m3]=1 [m4]=1 [r5]=1 [a15]=2 [rv32]=4 [rv32-no-a]=2 [rv64]=4
	[arm64]=4 [x86-32]=2 [x86-64]=2)
RESET_BUFFER_BYTES=1408

# numbered CPU NAME COUNT: that CPU's thread has that many events of that name, in order.
numbered() {
	diff <(seq -f "$1 $(($1 + 1)) $2 cpu=$1 n=%g" 0 $(($3 - 1))) \
		<(awk -v cpu="$1" -v name="$2" '$1 == cpu && $5 == name { print $1, $3, $5, $6, $7 }' entries)
}

# has_what_it_counted CPUS: after a run of count.c.
has_what_it_counted() {
	local loops ticks cpu total=1
	mapfile -t loops < <(board_value loops)
	mapfile -t ticks < <(board_value ticks)
	equal "$1" ${#loops[@]}

	tbuf list ram --format csv | columns cpu type ctx tsc text >entries
	for ((cpu = 0; cpu < $1; cpu++)); do
		numbered $cpu loop "${loops[cpu]}"
		numbered $cpu tick "${ticks[cpu]}"
		equal "${ticks[cpu]}" "$(grep -c "^$cpu irq_enter .*timer" entries)"
		equal "${ticks[cpu]}" "$(grep -c "^$cpu irq_exit .*timer" entries)"
		equal 2 "$(grep -c "^$cpu switch " entries)"
		awk -v cpu=$cpu '$1 == cpu { print $4 }' entries | sort -cn
		total=$((total + loops[cpu] + 3 * ticks[cpu] + 3))
	done
	equal $total "$(wc -l <entries)"
	contains "$(cat entries)" "$1 CPUs on a board"
}

counts_on() {
	board_dump "$1" count
	has_what_it_counted "${CPUS[$1]}"
}

loses_nothing_to_interrupts_on() {
	board_dump "$1" storm -icount shift=9,sleep=off
	equal "$(board_value written)" "$(board_value found)"
	equal 3000 "$(board_value ticks_found)"
	[ "$(board_value interrupted)" -gt 500 ]
}

# readied BUFFER: cuts it out of the RAM into a file of its name, and gives whom it made ready.
readied() {
	tail -c +$(($(board_offset "$1_region") + 1)) ram >rest
	head -c "$RESET_BUFFER_BYTES" rest >"$1"
	tbuf ready "$1" --format csv | columns thread | xargs
}

survives_resets_on() {
	board_dump "$1" reset
	equal "16 5" "$(board_value whole | xargs)"
	equal "3 5" "$(board_value reason | xargs)"
	equal "42 0" "$(board_value code | xargs)"

	equal "$(seq -s ' ' 86 100)" "$(readied crashed)"
	equal "201 202 203 204 205" "$(readied cut_off)"
	equal "401 402" "$(readied reused)"
	contains "$(tbuf info crashed)" fault
	contains "$(tbuf info cut_off)" reset
}

# A hart that the host holds up changes the counts but not their agreement.
runs_the_minikernel_on() {
	board_dump "$1" minikernel
	equal 0 "$(board_value messages_out_of_order)"
	[ "$(board_value rounds)" -gt 0 ]

	tbuf switches ram --format csv | columns cpu prev_state next_name >rows
	equal "$(board_value switches)" "$(wc -l <rows)"
	equal "${CPUS[$1]}" "$(cut -d ' ' -f 1 rows | sort -u | wc -l)"
	grep -q preempted rows
	diff <(awk '$1 == "thread" { print $3, $5 }' serial | sort) \
		<(tbuf threads ram --format csv | columns name switches | grep -v ^idle | sort)
	equal "$(board_value wakeups)" "$(tbuf ready ram --format csv | columns thread | wc -l)"
}

for_boards counts_on "${ALL_BOARDS[@]}"
for_boards loses_nothing_to_interrupts_on m0 m4 r5 a15 rv32 rv32-no-a rv64 arm64 x86-32
for_boards survives_resets_on "${ALL_BOARDS[@]}"
for_boards runs_the_minikernel_on m3 m4 rv32 rv32-no-a rv64

test_the_minikernel_wraps_a_small_ring_on_m0() {
	board_dump m0 minikernel
	equal 0 "$(board_value messages_out_of_order)"
	tbuf list ram --format csv | columns type text >entries
	grep -q '^switch .*consumer' entries
	equal 64 "$(grep -vc ^lost entries)"
}

test_ram_that_starts_like_an_xray_log_is_still_searched() {
	board_dump m3 count
	printf '\1\0\0\0\0\0\0\0\0\0\0\41\0\0\0\0' | dd of=ram conv=notrunc
	has_what_it_counted 1
}

test_the_buffer_is_found_after_lto_and_strip() {
	board_choose m3 count-lto
	BOARD_RAM_USED=$(board_offset board_stack_top)
	arm-none-eabi-strip -o stripped.elf "$BOARD_ELF"
	board_dump m3 ./stripped.elf
	has_what_it_counted 1
}

run_tests
