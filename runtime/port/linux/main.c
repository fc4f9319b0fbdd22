// SPDX-License-Identifier: MIT OR GPL-2.0
/* Loading and unloading the module, and what it offers to others. */
#include <linux/module.h>
#include <linux/notifier.h>
#include <linux/panic_notifier.h>

#include "module.h"

/* The first notifier to run, so that the others do not push the cause out of the rings. */
static int on_panic(struct notifier_block *block, unsigned long action, void *message)
{
	tb_freeze_fault(0);
	return NOTIFY_DONE;
}

static struct notifier_block panic_block = { .notifier_call = on_panic, .priority = INT_MAX };

static int panic_start(void)
{
	return atomic_notifier_chain_register(&panic_notifier_list, &panic_block);
}

static void panic_stop(void)
{
	atomic_notifier_chain_unregister(&panic_notifier_list, &panic_block);
}

static const struct {
	int (*start)(void);
	void (*stop)(void);
} parts[] = {
	{ tbuf_region_start, tbuf_region_stop },
	{ tbuf_counters_start, tbuf_counters_stop },
	{ panic_start, panic_stop },
	{ tbuf_probes_start, tbuf_probes_stop },
	{ tbuf_device_start, tbuf_device_stop },
};

static void stop_parts(size_t count)
{
	while (count)
		parts[--count].stop();
}

static int __init tbuf_load(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		int error = parts[i].start();

		if (error) {
			stop_parts(i);
			return error;
		}
	}
	return 0;
}

/* An open or mapped /dev/tbuf holds the module, and so does each module that traces. */
static void __exit tbuf_unload(void)
{
	stop_parts(ARRAY_SIZE(parts));
}

module_init(tbuf_load);
module_exit(tbuf_unload);

MODULE_DESCRIPTION("A flight recorder for the scheduler, interrupts and drivers");
MODULE_LICENSE("Dual MIT/GPL");
