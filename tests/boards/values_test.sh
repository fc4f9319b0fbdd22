#!/usr/bin/env bash
# tests/system/values_test.sh's program on a 32-bit, big-endian target, and what 32 bits refuse.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/values.sh
. "$ROOT/tests/support/values.sh"

unset TBUF_MODE TBUF_COUNTERS

test_values_fields_and_strings_read_right_from_a_32_bit_writer() {
	# This compiler lacks that builtin. Only rseq needs it, which QEMU does not offer.
	powerpc-linux-gnu-gcc -std=c11 -static -D_GNU_SOURCE -D'__builtin_thread_pointer()=NULL' \
		-I"$ROOT"/{include,arch/generic,runtime/port/hosted} "$VALUES_SOURCE" \
		"$ROOT"/runtime/{,stream/}*.c "$ROOT"/runtime/port/hosted/*.c -o program
	reads_right qemu-ppc ./program
}

# for_m0 STATEMENTS
for_m0() {
	printf '#include <tbuf/tbuf.h>\nvoid f(uint64_t wide, float volts, char *name) { %s; }\n' "$1" >call.c
	arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb -ffreestanding -I"$ROOT/include" "${@:2}" -c call.c
}

test_an_id_wider_than_a_pointer_does_not_compile() {
	for_m0 'tb_ready(0xffffffffull); tb_ready((uintptr_t)wide)'
	exits 1 for_m0 'tb_ready(wide)'
	contains "$(cat err)" "no wider than uintptr_t"
	exits 1 for_m0 'tb_lock_acquire(1ull << 32)'
	contains "$(cat err)" "no wider than uintptr_t"
}

test_a_float_and_a_format_call_no_library() {
	local level
	for level in -O0 -Os; do
		for_m0 'tb_value("volts", volts); TB_LOG("%s", name); TB_LOG("%.2s", name)' \
			$level -DTB_LOG_IN_ELF
		equal "" "$(arm-none-eabi-nm -u call.o | grep -v ' tb_' || true)"
	done
}

run_tests
