/* Starts the trace at boot, and freezes it on a fatal error. */
#include <zephyr/init.h>

#include "port.h"
#include "tb_zephyr.h"

extern struct k_thread z_idle_threads[];

static int start(void)
{
	for (unsigned int cpu = 0; cpu < TB_CPUS; cpu++)
		tb_rtos_idle_threads[cpu] = &z_idle_threads[cpu];
	tb_rtos_start(TB_CONFIG_LOW_IS_URGENT);
	tb_zephyr_name_irqs();
	tb_zephyr_start_clock();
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
