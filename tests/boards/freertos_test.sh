#!/usr/bin/env bash
# The FreeRTOS header as `make dist-runtime` gives it. tests/unit/freertos_* replay its hooks.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"
# shellcheck source=tests/support/stack.sh
. "$ROOT/tests/support/stack.sh"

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
		#define tskKERNEL_VERSION_BUILD 0
		#define configIDLE_TASK_NAME "IDLE"
		#define configMAX_TASK_NAME_LEN 8
		#define portSTACK_GROWTH -1
		struct { char pcTaskName[8]; unsigned int uxPriority, *pxStack, *pxEndOfStack; } task;
		unsigned int xSchedulerRunning, uxSchedulerSuspended;
		void create(void) { traceTASK_CREATE(&task); }
		void handler(void) { traceISR_ENTER(); }
	EOF
}

write_kernel_header() {
	printf '%s\n' '#define configTICK_RATE_HZ 250' '#define configCPU_CLOCK_HZ 48000000' >FreeRTOS.h
}

V11=(-DtskKERNEL_VERSION_MAJOR=11 -DtskKERNEL_VERSION_MINOR=0 -DconfigNUMBER_OF_CORES=1)

test_the_hooks_link_with_the_port_and_read_the_exception_number() {
	write_sources
	link "${V11[@]}" kernel.c "$DIST"/{tbuf,tbuf_freertos}.c -o firmware
	contains "$(arm-none-eabi-objdump --disassemble=tb_freertos_isr_enter_ firmware)" IPSR
}

test_a_hook_needs_no_library_in_a_debug_build_and_compares_no_name_in_an_optimised_one() {
	printf '%s\n' '#include <tbuf/freertos.h>' \
		'void vTaskRemoveFromUnorderedEventList(void *task) { traceMOVED_TASK_TO_READY_STATE(task); }' >tasks.c
	compile -O0 -c tasks.c
	equal "" "$(arm-none-eabi-nm -u tasks.o | awk '$2 !~ /^tb_/')"
	compile -c tasks.c
	equal tb_freertos_ready_through_ "$(arm-none-eabi-nm -uj tasks.o)"
}

test_cpp_may_include_the_header_with_c_linkage_as_the_kernel_s_does() {
	write_kernel_header
	printf '%s\n' 'extern "C" {' '#include <tbuf/freertos.h>' '#include <tbuf/baremetal.h>' '}' \
		'void handler(int n) { traceISR_ENTER(); TB_LOG("%d", n); }' >app.cpp
	compile -c app.cpp
	contains "$(arm-none-eabi-nm -u app.o)" " tb_freertos_isr_enter_"
}

test_the_stack_that_the_manual_gives_is_enough() {
	write_kernel_header
	compile -fcallgraph-info=su -c "$DIST"/{tbuf,tbuf_freertos}.c
	stack_fits 640 'branches|text_' ./*.ci
}

test_with_no_configuration_all_of_tbuf_s_ram_is_8_kb() {
	write_sources
	write_kernel_header
	rm tbuf_config.h
	link "${V11[@]}" kernel.c "$DIST"/{tbuf,tbuf_freertos}.c -ffunction-sections -fdata-sections \
		-Wl,--gc-sections,-u,create,-u,tb_freertos_tick_end_,-u,tb_freertos_alloc_,-u,tb_freertos_caller_ -o firmware
	local ram
	ram=$(arm-none-eabi-size firmware | awk 'NR == 2 { print $2 + $3 - 28 }') # less kernel.c's own
	[ "$ram" -le 8192 ]
	[ "$ram" -gt 7900 ]
	contains "$(arm-none-eabi-objdump --disassemble=tb_rtos_tick_hz_ firmware)" '#250'
}

test_a_configuration_with_a_buffer_of_its_own_gets_no_history() {
	write_sources
	write_kernel_header
	printf '%s\n' '#include <tbuf/baremetal.h>' 'TB_DEFINE_BUFFER(trace, 256, 32, 256);' \
		'void start(void) { tb_start(&trace, 0); }' >>kernel.c
	link "${V11[@]}" kernel.c "$DIST"/{tbuf,tbuf_freertos}.c -o firmware
	arm-none-eabi-nm firmware >symbols
	grep -q trace_region symbols
	equal "" "$(grep tb_history_region symbols)"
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
	local two_cores=(-DtskKERNEL_VERSION_MAJOR=11 -DtskKERNEL_VERSION_MINOR=0 -DconfigNUMBER_OF_CORES=2 -c kernel.c)
	write_sources
	compile -DtskKERNEL_VERSION_MAJOR=10 -DtskKERNEL_VERSION_MINOR=3 -c kernel.c
	exits 1 compile -DtskKERNEL_VERSION_MAJOR=10 -DtskKERNEL_VERSION_MINOR=2 -c kernel.c
	contains "$(cat err)" 'failed: "tbuf needs FreeRTOS V10.3'
	exits 1 compile "${two_cores[@]}"
	contains "$(cat err)" 'failed: "tbuf_config.h: define TB_CPUS'
	compile -DTB_CPUS=2 "${two_cores[@]}"
}

# A tick is 25,000 cycles. The steps are in hundreds of cycles.
test_the_systick_clock_stands_still_through_a_tickless_sleep_and_then_goes_on() {
	board_dump m3 paused -icount shift=3,sleep=off
	equal "0 625" "$(tbuf list ram --format csv | columns tsc |
		awk 'NR > 1 { print int(($1 - before) / 100) } { before = $1 }' | xargs)"
}

run_tests
