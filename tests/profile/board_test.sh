#!/usr/bin/env bash
# Profiles of the minikernel on an emulated Cortex-M3, whose clock counts instructions.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"
# shellcheck source=tests/support/calls.sh
. "$ROOT/tests/support/calls.sh"

# 32 ns an instruction.
run() {
	board_dump m3 "$1" -icount shift=5,sleep=off
}

crunch() {
	profile "total_ns cpu_ns" ram --elf "$BOARD_ELF" --frame "$1:1" --where 'function == crunch'
}

test_a_preempted_function_has_the_cpu_time_that_it_has_alone() {
	run preempted
	read -r alone alone_cpu < <(crunch alone)
	read -r elapsed cpu < <(crunch preempted)
	echo "alone $alone, preempted $elapsed with $cpu on the CPU"
	equal "$alone" "$alone_cpu"
	[ "$elapsed" -gt $((5 * alone)) ]
	[ "$cpu" -ge "$alone" ]
	[ "$cpu" -le $((alone * 102 / 100)) ]
}

test_a_format_that_is_not_in_flash_comes_from_the_elf() {
	run preempted
	arm-none-eabi-objcopy -O binary "$BOARD_ELF" flash
	equal 0 "$(cat flash ram | grep -ac crunched)"
	line=$(grep -n 'TB_LOG(' "$ROOT/tests/firmware/preempted.c" | cut -d: -f1)
	equal "crunched 40000 turns twice worker preempted.c:$line" \
		"$(tbuf list ram --elf "$BOARD_ELF" --format csv --where 'type == log' | columns text function location)"
	exits 0 tbuf list ram --where 'type == log'
	contains "$(cat err)" --elf
}

# The consumer waits in one call more than it has had messages, and the last tick wakes nobody.
test_an_instrumented_kernel_has_the_counts_that_it_reports() {
	run instrumented
	equal $(($(board_value messages) + 1)) \
		"$(profile calls ram --elf "$BOARD_ELF" --thread consumer --where 'function == queue_receive')"
	equal "(interrupts) 39" "$(profile "name calls" ram --elf "$BOARD_ELF" --by-thread --where 'function == wake_sleepers')"

	tbuf export ram --elf "$BOARD_ELF" --to xray-yaml -o out.yaml
	equal "$(profile "id calls" ram --elf "$BOARD_ELF" --sort id)" \
		"$(llvm-xray account --format=csv out.yaml | awk -F, 'NR > 1 { print $1, $2 }' | sort -n)"
}

test_a_thumb_function_has_its_even_address() {
	run preempted
	symbol=0x$(readelf -sW "$BOARD_ELF" | awk '$8 == "crunch" { print $2 }')
	equal 1 $((symbol % 2))
	equal "crunch $(printf '%#x' $((symbol - 1)))" "$(profile "function address" ram --elf "$BOARD_ELF")"
}

test_an_elf_of_another_build_gets_a_warning() {
	run preempted
	equal crunch "$(profile function ram --elf "$BOARD_ELF")"
	contains "$(cat err)" "not the build that was traced (build id none, not abcd)"
}

run_tests
