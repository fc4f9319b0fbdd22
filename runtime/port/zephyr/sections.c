/* The stretches of time that Zephyr has no hook for: callbacks, masked sections and sleep. */
#include "port.h"

/* The callback may free its timer, or give it another. */
TB_UNTRACED void tb_zephyr_expire_(struct k_timer *timer)
{
	k_timer_expiry_t callback = timer->expiry_fn;

	tb_function_span_begin(callback);
	callback(timer);
	tb_function_span_end(callback);
}

TB_UNTRACED void tb_zephyr_work_(void (*handler)(struct k_work *), struct k_work *work)
{
	tb_function_span_begin(handler);
	handler(work);
	tb_function_span_end(handler);
}

/* Both return `key`, which tells whether this is the outermost lock. */

TB_ENTRY_POINT unsigned int tb_zephyr_masked_(unsigned int key)
{
	if (arch_irq_unlocked(key))
		tb_masked_begin_at(TB_RETURN_ADDRESS());
	return key;
}

TB_UNTRACED unsigned int tb_zephyr_unmask_(unsigned int key)
{
	if (arch_irq_unlocked(key))
		tb_masked_end();
	return key;
}

#ifdef CONFIG_PM

#include <zephyr/init.h>
#include <zephyr/pm/pm.h>

/* The interrupt that ends a sleep may come before Zephyr reports the end, or report it itself. */
TB_UNTRACED void tb_zephyr_wake(void)
{
	unsigned int key = arch_irq_lock();
	struct tb_zephyr_cpu *cpu = tb_zephyr_here();

	if (cpu->sleeps)
		tb_rtos_sleep_end();
	cpu->sleeps = false;
	arch_irq_unlock(key);
}

/* In the idle thread, with interrupts masked. */
static TB_UNTRACED void enter_state(enum pm_state state)
{
	(void)state;
	tb_zephyr_here()->sleeps = true;
	tb_rtos_sleep_begin();
}

static TB_UNTRACED void exit_state(enum pm_state state)
{
	(void)state;
	tb_zephyr_wake();
}

static int watch_sleep(void)
{
	static struct pm_notifier notifier = { .state_entry = enter_state,
					       .state_exit = exit_state };

	pm_notifier_register(&notifier);
	return 0;
}

SYS_INIT(watch_sleep, POST_KERNEL, 0);

#endif
