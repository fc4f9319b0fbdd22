/*
 * A workload for the minikernel. One function does the same work twice: in the frame "alone" with
 * interrupts masked, and in the frame "preempted" under the tick and a more urgent thread.
 */
#define TB_LOG_IN_ELF
#include <tbuf/port.h>

#include "../../examples/minikernel/kernel.h"

#define TURNS 40000
#define HOG_TICKS 9

static __attribute__((noinline)) void crunch(void)
{
	tb_function_enter(crunch);
	for (volatile uint32_t turn = 0; turn < TURNS; turn++)
		;
	tb_function_exit(crunch);
}

static void hog(void)
{
	for (;;) {
		thread_sleep(1);
		thread_work(HOG_TICKS);
	}
}

static void worker(void)
{
	uintptr_t saved = machine_lock();

	tb_frame_begin("alone");
	crunch();
	tb_frame_end("alone");
	machine_unlock(saved);

	thread_create("hog", 2, 0, hog);
	tb_frame_begin("preempted");
	crunch();
	tb_frame_end("preempted");
	TB_LOG("crunched %d turns %s", TURNS, "twice");
	kernel_stop();
}

void workload_start(void)
{
	static const uint8_t of_another_build[] = { 0xab, 0xcd };

	tb_set_build_id(of_another_build, sizeof(of_another_build));
	thread_create("worker", 1, 0, worker);
}

void workload_report(void)
{
}
