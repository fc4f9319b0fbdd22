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

test_the_hooks_link_with_tbuf_c_and_read_the_exception_number() {
	write_sources
	link "${V11[@]}" kernel.c "$DIST/tbuf.c" -o firmware
	contains "$(arm-none-eabi-objdump --disassemble=tb_freertos_isr_enter_ firmware)" IPSR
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
