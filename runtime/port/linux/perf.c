// SPDX-License-Identifier: MIT OR GPL-2.0
/* The two counters, from perf events that are pinned to each CPU. */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/cpu.h>
#include <linux/moduleparam.h>
#include <linux/perf_event.h>
#include <linux/version.h>
#include <linux/workqueue.h>

#include "shared/perf_events.h"

#include "module.h"

#define COUNTERS 2

/* The old name is deprecated since 6.17, but some distributions' 6.17 lack the new one. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 18, 0)
#define UNBOUND_WORKQUEUE system_unbound_wq
#else
#define UNBOUND_WORKQUEUE system_dfl_wq
#endif

static char *counters[COUNTERS];
static int counter_count;
module_param_array(counters, charp, &counter_count, 0444);
MODULE_PARM_DESC(counters, "One or two perf events to read in each entry, as cycles,instructions");

struct event_kind {
	const char *name;
	u32 type;
	u32 config;
};

#define EVENT_KIND(name, type, config) { name, type, config },
#define EVENT_NAME(name, type, config) " " name

static const struct event_kind kinds[] = { TB_LINUX_COUNTERS(EVENT_KIND) };
static const struct event_kind *chosen[COUNTERS];
static struct tb_counter readers[COUNTERS];
static DEFINE_PER_CPU(struct perf_event *, events[COUNTERS]);

static struct cpumask returned_cpus;
static int hotplug_state;

/*
 * The kernel keeps its own local read from modules. Interrupts are off, as they are there, so that
 * the event is neither moved nor freed in mid-read. An NMI may nest: a PMU's read allows for that.
 */
static notrace int64_t read_event(uintptr_t index)
{
	struct perf_event *event;
	int64_t value = -1;
	unsigned long flags;

	local_irq_save(flags);
	event = smp_load_acquire(this_cpu_ptr(&events[index]));
	if (event && READ_ONCE(event->oncpu) == smp_processor_id()) {
		event->pmu->read(event);
		value = local64_read(&event->count);
	}
	local_irq_restore(flags);
	return value;
}

static int open_event(unsigned int cpu, int index)
{
	struct perf_event_attr attributes = {
		.type = chosen[index]->type,
		.size = sizeof(attributes),
		.config = chosen[index]->config,
		.pinned = 1,
	};
	struct perf_event *event =
		perf_event_create_kernel_counter(&attributes, (int)cpu, NULL, NULL, NULL);

	if (IS_ERR(event)) {
		pr_err("CPU %u cannot count %s: %pe\n", cpu, chosen[index]->name, event);
		/* insmod would take ENOENT for an unknown symbol. */
		return PTR_ERR(event) == -ENOENT ? -EOPNOTSUPP : (int)PTR_ERR(event);
	}
	smp_store_release(&per_cpu(events[index], cpu), event);
	return 0;
}

static void close_events(unsigned int cpu)
{
	for (int i = 0; i < counter_count; i++) {
		struct perf_event *event = per_cpu(events[i], cpu);

		if (!event)
			continue;
		WRITE_ONCE(per_cpu(events[i], cpu), NULL);
		synchronize_rcu_expedited();
		perf_event_release_kernel(event);
	}
}

/* An event does not come back with its CPU. Until this has run, the readings there are unknown. */
static void reopen_events(struct work_struct *work)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
	{
		if (!cpumask_test_and_clear_cpu((int)cpu, &returned_cpus))
			continue;

		/* Lets the hotplug that queued this end: perf refuses a CPU that is half up. */
		cpus_read_lock();
		cpus_read_unlock();
		close_events(cpu);
		for (int i = 0; i < counter_count && cpu_online(cpu); i++)
			open_event(cpu, i);
	}
}

static DECLARE_WORK(reopen_work, reopen_events);

/* Opening a software event takes the hotplug lock, which is held around this. */
static int on_cpu_online(unsigned int cpu)
{
	cpumask_set_cpu(cpu, &returned_cpus);
	queue_work(UNBOUND_WORKQUEUE, &reopen_work);
	return 0;
}

static int choose(int index)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (strcmp(kinds[i].name, counters[index]) == 0)
			chosen[index] = &kinds[i];
	if (!chosen[index]) {
		pr_err("no counter \"%s\"; there are:" TB_LINUX_COUNTERS(EVENT_NAME) "\n",
		       counters[index]);
		return -EINVAL;
	}

	readers[index].name = chosen[index]->name;
	readers[index].read = read_event;
	readers[index].argument = (uintptr_t)index;
	return 0;
}

static int open_all_events(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu)
	{
		for (int i = 0; i < counter_count; i++) {
			int error = open_event(cpu, i);

			if (error && cpu_online(cpu))
				return error;
		}
	}
	return 0;
}

int tbuf_counters_start(void)
{
	int error = 0;

	for (int i = 0; i < counter_count && !error; i++)
		error = choose(i);
	if (error || !counter_count)
		return error;

	/* Before the hotplug callback, so that this and the work never open events side by side. */
	error = open_all_events();
	if (!error) {
		hotplug_state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "tbuf:online",
							  on_cpu_online, NULL);
		error = min(hotplug_state, 0);
	}
	if (error) {
		tbuf_counters_stop();
		return error;
	}

	for (int i = 0; i < counter_count; i++)
		tb_set_counter((unsigned int)i, &readers[i]);
	return 0;
}

void tbuf_counters_stop(void)
{
	unsigned int cpu;

	if (hotplug_state > 0)
		cpuhp_remove_state_nocalls(hotplug_state);
	cancel_work_sync(&reopen_work);
	for_each_possible_cpu(cpu) close_events(cpu);
}
