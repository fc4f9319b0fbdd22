#!/usr/bin/env bash
# The FreeRTOS header as `make dist-runtime` gives it. tests/unit/freertos_* replay its hooks.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

DIST=$BUILD/dist/tbuf-cortex-m

compile() {
	arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -ffreestanding -Os -Wall -Werror -I. -I"$DIST" "$@"
}

link() {
	compile -nostdlib -Wl,-e,handler "$@"
}

write_sources() {
	printf '#define %s\n' 'TB_KERNEL_CLOCK() tb_freertos_ticks' 'TB_KERNEL_CLOCK_HZ 1000' >tbuf_config.h
	echo 'extern volatile uint32_t tb_freertos_ticks;' >>tbuf_config.h
	cat >kernel.c <<-'EOF'
		#include <tbuf/freertos.h>
		#ifndef traceTASK_CREATE
		#define traceTASK_CREATE(task)
		#define traceISR_ENTER()
		#endif
		struct { char pcTaskName[8]; unsigned int uxPriority; } task;
		void create(void) { traceTASK_CREATE(&task); }
		void handler(void) { traceISR_ENTER(); }
	EOF
}

V11=(-DtskKERNEL_VERSION_MAJOR=11 -DconfigNUMBER_OF_CORES=1)

test_the_hooks_link_with_the_port_and_read_the_exception_number() {
	write_sources
	link "${V11[@]}" kernel.c "$DIST"/{tbuf,tbuf_freertos}.c -o firmware
	contains "$(arm-none-eabi-objdump --disassemble=tb_freertos_isr_enter_ firmware)" IPSR
}

test_tbuf_c_holds_no_freertos() {
	echo '#define TB_LONGEST_SILENCE_MS 10' >tbuf_config.h
	compile -c "$DIST/tbuf.c"
	arm-none-eabi-nm tbuf.o >symbols
	grep -q ' T tb_start' symbols
	equal "" "$(grep -i freertos symbols)"
}

test_cmake_s_library_for_the_port_brings_the_runtime() {
	write_sources
	cp -r "$DIST" tbuf
	cat >CMakeLists.txt <<-EOF
		cmake_minimum_required(VERSION 3.13)
		set(CMAKE_SYSTEM_NAME Generic)
		set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
		set(CMAKE_C_COMPILER arm-none-eabi-gcc)
		set(CMAKE_C_FLAGS "-mcpu=cortex-m3 -mthumb -ffreestanding ${V11[*]}")
		project(firmware C)
		add_executable(firmware kernel.c)
		add_subdirectory(tbuf)
		target_link_libraries(firmware PRIVATE tbuf_freertos)
		target_include_directories(firmware PRIVATE .)
		target_link_options(firmware PRIVATE -nostdlib -Wl,-e,handler)
	EOF
	cmake -B out .
	cmake --build out
	contains "$(arm-none-eabi-nm out/firmware)" " T tb_freertos_create_"
}

test_the_port_compiles_without_a_warning_on_other_architectures() {
	local strict=(-std=c11 -Wall -Wextra -Wconversion -Wshadow -Werror -ffreestanding -I. -c)
	write_sources
	riscv64-unknown-elf-gcc "${strict[@]}" -DTB_CLOCK_HZ=1000000 "$BUILD/dist/tbuf-riscv/tbuf_freertos.c" \
		-I"$BUILD/dist/tbuf-riscv"
	aarch64-linux-gnu-gcc "${strict[@]}" "$BUILD/dist/tbuf-arm64/tbuf_freertos.c" -I"$BUILD/dist/tbuf-arm64"
}

test_with_no_classes_the_hooks_need_no_runtime() {
	write_sources
	exits 1 link "${V11[@]}" kernel.c
	link "${V11[@]}" -DTB_CLASSES=0 kernel.c
}

test_an_assembly_file_may_include_the_header() {
	echo '#include <tbuf/freertos.h>' >port.S
	compile -c port.S
}

test_an_older_kernel_or_too_few_rings_does_not_compile() {
	local two_cores=(-DtskKERNEL_VERSION_MAJOR=11 -DconfigNUMBER_OF_CORES=2 -c kernel.c)
	write_sources
	exits 1 compile -DtskKERNEL_VERSION_MAJOR=10 -DconfigNUMBER_OF_CORES=1 -c kernel.c
	contains "$(cat err)" 'failed: "tbuf needs FreeRTOS V11'
	exits 1 compile "${two_cores[@]}"
	contains "$(cat err)" 'failed: "tbuf_config.h: define TB_CPUS'
	compile -DTB_CPUS=2 "${two_cores[@]}"
}

run_tests
