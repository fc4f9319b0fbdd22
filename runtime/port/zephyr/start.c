/* Starts the trace at boot, gives it a clock of 64 bits, and freezes it on a fatal error. */
#include <zephyr/init.h>

#include "port.h"
#include "tb_zephyr.h"

extern struct k_thread z_idle_threads[];

#ifdef TB_ZEPHYR_WIDENS_CLOCK_
/* Each interrupt calls it too, so that no wrap passes unseen. */
TB_UNTRACED uint64_t tb_zephyr_cycles_(void)
{
	static struct k_spinlock lock;
	static uint64_t last;
	k_spinlock_key_t key = k_spin_lock(&lock);
	uint64_t now = last + (uint32_t)(k_cycle_get_32() - (uint32_t)last);

	last = now;
	k_spin_unlock(&lock, key);
	return now;
}
#endif

static int start(void)
{
	for (unsigned int cpu = 0; cpu < TB_CPUS; cpu++)
		tb_rtos_idle_threads[cpu] = &z_idle_threads[cpu];
	tb_rtos_start(TB_CONFIG_LOW_IS_URGENT);
	tb_zephyr_name_irqs();
	return 0;
}

/* After the system timer has started, and before the first thread is made. */
SYS_INIT(start, PRE_KERNEL_2, 99);

/* Each architecture's faults come here. Zephyr's function then calls the application's handler. */
TB_UNTRACED void z_fatal_error(unsigned int reason, const struct arch_esf *esf)
{
	tb_freeze_fault(reason);
	if (!IS_ENABLED(CONFIG_TBUF_STREAM_NONE))
		tb_zephyr_stream_dump();
	tb_zephyr_fatal_error_(reason, esf);
}
