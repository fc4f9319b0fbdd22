#!/usr/bin/env bash
# The folders of `make dist-runtime`, used as a firmware project would use them.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"
# shellcheck source=tests/support/stack.sh
. "$ROOT/tests/support/stack.sh"

FIRMWARE=$ROOT/tests/firmware
STRICT=(-std=c11 -Wall -Wextra -Wconversion -Wshadow -Werror)

# compile ARCH COMPILER FLAG...: tbuf.c to tbuf.o, with the tbuf_config.h of this folder.
compile() {
	[ -f tbuf_config.h ] || echo '#define TB_LONGEST_SILENCE_MS 10' >tbuf_config.h
	"${@:2}" "${STRICT[@]}" -ffreestanding -I. -I"$BUILD/dist/tbuf-$1" \
		-c "$BUILD/dist/tbuf-$1/tbuf.c" -o tbuf.o
}

# The symbols that those objects use and do not define, but for weak ones and the board's clocks.
needs() {
	readelf -sW "$@" | awk '
		$7 == "UND" && $8 != "" && $5 != "WEAK" { used[$8] }
		$7 != "UND" && $5 != "LOCAL" { defined[$8] }
		END { for (name in used) if (!(name in defined) && name !~ /^board_/) print name }'
}

test_no_board_s_runtime_needs_libc_or_libgcc() {
	for board in "${ALL_BOARDS[@]}"; do
		equal "" "$(needs "$BUILD/obj/firmware/$board/runtime/libtbuf.a")"
		equal "" "$(needs "$BUILD/obj/firmware/$board/history-clang-runtime/libtbuf.a")"
	done
	equal __aeabi_uidiv "$(needs "$BUILD"/obj/firmware/m0/runtime/examples/boards/board.c.o |
		grep -x __aeabi_uidiv)"
}

test_nor_does_it_on_other_cores_or_at_other_levels() {
	compile cortex-m arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb -O0
	equal "" "$(needs tbuf.o)"
	compile cortex-m arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -O0
	equal "" "$(needs tbuf.o)"
	compile cortex-m arm-none-eabi-gcc -mcpu=cortex-m7 -mthumb -Os -DTB_NO_EXCLUSIVES
	equal 0 "$(arm-none-eabi-objdump -d tbuf.o | awk '/ldrex/ { n++ } END { print n + 0 }')"
	compile cortex-m arm-none-eabi-gcc -mcpu=cortex-m23 -mthumb -O2
	equal "" "$(needs tbuf.o)"
	compile riscv riscv64-unknown-elf-gcc -march=rv32imc_zicsr -mabi=ilp32 -O1
	equal "" "$(needs tbuf.o)"
	compile riscv riscv64-unknown-elf-gcc -DTB_RISCV_SUPERVISOR -O0
	equal "" "$(needs tbuf.o)"
	compile arm64 aarch64-linux-gnu-gcc -mgeneral-regs-only -mno-outline-atomics -O0
	equal "" "$(needs tbuf.o)"
	compile x86 x86_64-linux-gnu-gcc -m32 -fno-pie -mgeneral-regs-only -O0
	equal "" "$(needs tbuf.o)"
}

test_counters_of_the_configuration_need_no_library_either() {
	printf '#define %s\n' 'TB_LONGEST_SILENCE_MS 10' 'TB_COUNTER_1_NAME "wide"' \
		'TB_COUNTER_1() (*(volatile long long *)0x40000000)' >tbuf_config.h
	compile cortex-m arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb -Os
	equal "" "$(needs tbuf.o)"
	grep -q wide tbuf.o

	sed -i /_NAME/d tbuf_config.h
	exits 1 compile cortex-m arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb -Os
	contains "$(cat err)" "TB_COUNTER_1() with TB_COUNTER_1_NAME"
}

test_with_a_history_the_stack_that_the_manual_gives_is_enough_even_in_a_debug_build() {
	printf '#define %s\n' 'TB_HISTORY_BYTES 8192' 'TB_LONGEST_SILENCE_MS 10' >tbuf_config.h
	compile cortex-m arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -O0 -fcallgraph-info=su
	stack_fits 640 'branches|text_' tbuf.ci
	stack_fits 768 branches tbuf.ci
}

test_the_guide_s_rp2040_configuration_compiles_and_needs_no_library() {
	local m0plus=(-mcpu=cortex-m0plus -mthumb -Os)
	# shellcheck disable=SC2016 # the backquotes are Markdown's
	sed -n '/^### Cores with no atomic/,/^```$/p' "$ROOT/docs/porting.md" | sed '1,/^```c/d; $d' >tbuf_config.h
	compile cortex-m arm-none-eabi-gcc "${m0plus[@]}"
	equal "" "$(needs tbuf.o)"
	contains "$(arm-none-eabi-objdump -d tbuf.o)" 0xd000017c
}

test_a_configuration_that_cannot_work_does_not_compile() {
	local m0=(cortex-m arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb -fsyntax-only)
	exits 1 compile "${m0[@]}" -DTB_CPUS=2
	contains "$(cat err)" "define TB_CPU()"
	exits 1 compile "${m0[@]}" -DTB_CPUS=2 '-DTB_CPU()=0'
	contains "$(cat err)" "no atomic instruction, so define TB_SPIN_TRYLOCK()"
	contains "$(cat err)" "define TB_CLOCK()"
	exits 1 compile "${m0[@]}" -DTB_CPUS=5 '-DTB_CPU()=0' '-DTB_SPIN_TRYLOCK()=1' '-DTB_SPIN_UNLOCK()=0'
	contains "$(cat err)" "TB_CPUS is at most 4"
	exits 1 compile "${m0[@]}" '-DTB_KERNEL_CLOCK()=0'
	contains "$(cat err)" TB_KERNEL_CLOCK_HZ
	exits 1 compile "${m0[@]}" -DTB_KERNEL_CLOCK_BITS=64
	contains "$(cat err)" "at most 32"
	exits 1 compile generic gcc -fsyntax-only
	contains "$(cat err)" "define TB_CLOCK()"
}

test_a_narrow_clock_needs_a_kernel_clock_or_a_longest_silence() {
	local m4=(cortex-m arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -Os -fsyntax-only)
	local mhz=-DTB_CLOCK_HZ=168000000
	echo 'extern volatile unsigned int os_ticks, os_hz; extern unsigned long long os_time;' >tbuf_config.h

	exits 1 compile "${m4[@]}" $mhz
	contains "$(cat err)" "Define TB_KERNEL_CLOCK()"
	exits 1 compile "${m4[@]}" '-DTB_CLOCK()=os_ticks'
	contains "$(cat err)" TB_LONGEST_SILENCE_MS
	exits 1 compile "${m4[@]}" '-DTB_CLOCK()=os_time' -DTB_CLOCK_BITS=24
	compile "${m4[@]}" '-DTB_CLOCK()=os_time'
	compile "${m4[@]}" '-DTB_KERNEL_CLOCK()=os_ticks' -DTB_KERNEL_CLOCK_HZ=1000

	# 2^32 cycles at 168 MHz are 25,565.3 ms.
	compile "${m4[@]}" $mhz -DTB_LONGEST_SILENCE_MS=25565
	exits 1 compile "${m4[@]}" $mhz -DTB_LONGEST_SILENCE_MS=25566
	contains "$(cat err)" "wraps within"
	compile "${m4[@]}" -DTB_CLOCK_HZ=os_hz -DTB_LONGEST_SILENCE_MS=1000
}

test_the_guide_s_cmake_snippet_builds_firmware_that_traces() {
	cp -r "$BUILD/dist/tbuf-cortex-m" tbuf
	cp -r "$ROOT"/examples/boards/{*.[ch],*.ld,cortex-m,mps2} "$FIRMWARE/count.c" .
	cat >CMakeLists.txt <<-'EOF'
		cmake_minimum_required(VERSION 3.13)
		set(CMAKE_SYSTEM_NAME Generic)
		set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
		set(CMAKE_C_COMPILER arm-none-eabi-gcc)
		set(CMAKE_C_FLAGS "-mcpu=cortex-m4 -mthumb -ffreestanding -Og")
		project(firmware C)
		add_executable(firmware count.c board.c cortex-m/core.c mps2/devices.c)
		target_include_directories(firmware PRIVATE mps2)
		target_link_options(firmware PRIVATE -nostdlib -T../mps2/memory.ld -T../sections.ld)
	EOF
	# shellcheck disable=SC2016 # the backquotes are Markdown's
	sed -n '/^```cmake/,/^```/{/^```/!p}' "$ROOT/docs/boards.md" >>CMakeLists.txt
	cmake -B out .
	cmake --build out

	board_dump m4 out/firmware
	tbuf list ram --format csv >entries.csv
	equal "$(board_value loops)" "$(grep -c 'loop cpu=0' entries.csv)"
}

# write_portable COMPILER...
write_portable() {
	"$@" "${STRICT[@]}" -O1 -static -I"$BUILD/dist/tbuf-generic" -I"$FIRMWARE/portable" \
		"$BUILD/dist/tbuf-generic/tbuf.c" "$FIRMWARE/portable/writer.c" -o writer
}

test_a_big_endian_32_bit_writer_decodes_like_this_machine() {
	write_portable gcc
	./writer >native
	write_portable powerpc-linux-gnu-gcc
	qemu-ppc ./writer >big
	equal FUBT "$(head -c 4 big)"

	for buffer in native big; do
		tbuf list $buffer --all --format csv |
			columns time_ns cpu number type ctx tsc pmc1 pmc2 kclock hidden text >$buffer.list
		tbuf switches $buffer --format csv >>$buffer.list
	done
	diff native.list big.list
	contains "$(cat big.list)" "the answer is -42, or 0.25"
	contains "$(cat big.list)" "a=$((0x1122334455667788)) b=-2 c=0xcafe d=1.5"
	contains "$(cat big.list)" "a name of more than one word"
	contains "$(cat big.list)" -5000000000
}

run_tests
