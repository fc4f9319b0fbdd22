#!/usr/bin/env bash
# The ThreadX port as `make dist-runtime` gives it, against the mock. tests/unit/threadx_* replay its hooks.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/stack.sh
. "$ROOT/tests/support/stack.sh"

DIST=$BUILD/dist/tbuf-cortex-m

compile() {
	arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -ffreestanding -Os -Wall -Wextra -Werror -I. -I"$DIST" \
		-I"$ROOT/tests/support/threadx" -c "$@"
}

# symbols KINDS OBJECT...: the names that nm lists with one of those letters.
symbols() {
	arm-none-eabi-nm "${@:2}" | awk -v kinds="$1" 'NF > 1 && index(kinds, $(NF - 1)) { print $NF }' | sort -u
}

# refuses MESSAGE FLAG...
refuses() {
	exits 1 compile "${@:2}" "$DIST/tbuf_threadx.c"
	contains "$(cat err)" "$1"
}

test_with_no_configuration_the_port_and_the_runtime_need_only_the_kernel() {
	compile -DMOCK_ERROR_CHECKING -Wconversion -Wshadow "$DIST"/{tbuf,tbuf_threadx}.c
	comm -23 <(symbols U ./*.o) <(symbols TWBDR ./*.o) >needed
	contains "$(xargs <needed)" _txe_queue_send
	equal "" "$(grep -vE '^(_txe?_|tx_|mock_|tb_threadx_assemble_the_tick_)' needed)"
}

test_the_port_has_each_function_that_the_header_puts_in_place_of_the_kernel_s() {
	compile -DMOCK_ERROR_CHECKING "$DIST/tbuf_threadx.c"
	sed -n 's/^#define _*txe\?_[a-z_]* \(tb_threadx_[a-z_]*\)$/\1/p' "$DIST/tbuf/threadx.h" |
		grep -v _assemble_ | sort -u >renamed
	contains "$(xargs <renamed)" tb_threadx_txe_queue_send_
	equal "" "$(comm -23 renamed <(symbols T tbuf_threadx.o))"
}

test_only_the_application_s_calls_pass_through_the_port() {
	printf '%s\n' '#include <tbuf/threadx.h>' 'int _txe_mutex_put(void *mutex);' \
		'int put(void *mutex) { return _txe_mutex_put(mutex); }' >caller.c
	compile caller.c
	equal tb_threadx_txe_mutex_put_ "$(symbols U caller.o)"
	compile -DTX_SOURCE_CODE caller.c
	equal _txe_mutex_put "$(symbols U caller.o)"
}

test_a_scheduler_that_was_assembled_without_the_header_does_not_link() {
	local link=(arm-none-eabi-ld -e start start.o schedule.o)
	printf '%s\n' '#include <tbuf/threadx.h>' 'void _tx_thread_schedule(void);' \
		'void start(void) { _tx_thread_schedule(); }' >start.c
	printf '%s\n' '.global _tx_thread_schedule' .thumb_func '_tx_thread_schedule: bx lr' >schedule.S
	compile start.c schedule.S
	exits 1 "${link[@]}"
	contains "$(cat err)" assemble_the_kernel_with_include_tbuf_threadx_h
	compile -include tbuf/threadx.h schedule.S
	"${link[@]}"
}

test_a_kernel_that_the_port_cannot_serve_gets_a_sentence() {
	refuses "not ThreadX SMP" -DTX_THREAD_SMP_MAX_CORES=4
	refuses "needs ThreadX 6" -DTHREADX_MAJOR_VERSION=5
	refuses "64-bit ports" -DMOCK_64_BIT
	refuses "with TX_MISRA_ENABLE" -DTX_MISRA_ENABLE
	refuses "end tx_user.h with" -DMOCK_WITHOUT_HEADER
	refuses "remove TX_ENABLE_EVENT_TRACE" -DTX_ENABLE_EVENT_TRACE
	refuses "remove yours" -DTX_THREAD_STATE_CHANGE
	touch txm_module_port.h
	refuses "with modules"
}

test_the_stack_that_the_manual_gives_is_enough_even_unoptimised() {
	local level
	for level in 0 s; do
		compile -fcallgraph-info=su -O$level "$DIST"/{tbuf,tbuf_threadx}.c
		stack_fits 704 'branches|text_' ./*.ci
	done
}

run_tests
