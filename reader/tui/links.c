/* Finding the partners of switches, ready events, interrupts and calls. */
#include "reader/tui/links.h"

#include <stdlib.h>

#include "reader/analysis/calls/calls.h"
#include "reader/event/payload.h"

#define MOST_NESTED 16u

/* Rows are kept plus one here, so that 0 is none. */
struct thread_links {
	uint32_t cause; /* of its next run */
	bool is_ready;
	bool is_running;
};

struct cpu_links {
	uint32_t last_switch;
	uint32_t depth;
	uint32_t irqs[MOST_NESTED];
};

struct links {
	struct store *store;
	ARRAY(struct thread_links) threads;
	ARRAY(struct cpu_links) cpus;
	uint32_t last_gap;
	struct thread_links nobody;
};

static void *enter_call(void *user, const struct call_start *call)
{
	const struct links *links = user;

	(void)call;
	return (void *)(uintptr_t)store_count(links->store);
}

static void leave_call(void *user, const struct call_end *call)
{
	struct links *links = user;

	if (call->record && !links->store->error.status)
		store_join(links->store, (uint32_t)(uintptr_t)call->data - 1,
			   store_count(links->store) - 1);
}

int links_new(struct store *store, struct links **made, struct tb_error *error)
{
	struct links *links = calloc(1, sizeof(*links));
	struct call_consumer consumer = { .user = links, .enter = enter_call, .leave = leave_call };

	*made = links;
	if (!links)
		return error_memory(error);
	links->store = store;
	return calls_consume(store->trace, &consumer, NULL, error);
}

void links_free(struct links *links)
{
	if (!links)
		return;
	free(links->threads.items);
	free(links->cpus.items);
	free(links);
}

/* NULL if memory ran out. Idle, and a thread that the model does not know, get a blank. */
static struct thread_links *thread_of(struct links *links, uint32_t cpu, uint64_t id)
{
	const struct tb_thread *thread = id ? tb_trace_thread(links->store->trace, cpu, id) : NULL;

	if (thread)
		return array_at(&links->threads, thread->index);
	links->nobody = (struct thread_links){ 0 };
	return &links->nobody;
}

static void lead(struct links *links, uint32_t row, uint32_t target)
{
	if (target)
		store_entry(links->store, row)->partner = target - 1;
}

static bool link_switch(struct links *links, const struct tb_record *record, uint32_t row)
{
	struct thread_links *thread = thread_of(links, record->cpu, record->ctx);

	if (!thread)
		return false;
	thread->is_running = false;
	thread->is_ready = !state_is_wait(TB_KIND_DETAIL(record->kind));
	if (thread->is_ready)
		thread->cause = row + 1;

	thread = thread_of(links, record->cpu, record_thread(record));
	if (!thread)
		return false;
	lead(links, row, thread->cause > links->last_gap ? thread->cause : 0);
	*thread = (struct thread_links){ .is_running = true };
	return true;
}

/* Whether the CPU's last switch brought in the entry's thread: a later one may be missing. */
static bool saw_arrival(const struct links *links, const struct cpu_links *cpu,
			const struct tb_record *record)
{
	return cpu->last_switch && !(record->flags & TB_RECORD_NO_CTX) &&
	       record_thread(STORED_PAYLOAD(store_entry(links->store, cpu->last_switch - 1))) ==
		       record->ctx;
}

static bool link_ready(struct links *links, const struct cpu_links *cpu,
		       const struct tb_record *record, uint32_t row)
{
	struct thread_links *thread = thread_of(links, record->cpu, record_thread(record));

	if (!thread)
		return false;
	if (!thread->is_ready || thread->cause <= links->last_gap)
		*thread = (struct thread_links){ row + 1, !thread->is_running, thread->is_running };

	if (cpu->depth)
		lead(links, row, cpu->irqs[cpu->depth - 1]);
	else if (!(record->kind & TB_ENTRY_IN_IRQ) && saw_arrival(links, cpu, record))
		lead(links, row, cpu->last_switch);
	return true;
}

/* What made a thread ready before its suspension is not the cause of its next run. */
static bool link_suspend(struct links *links, const struct tb_record *record)
{
	struct thread_links *thread = thread_of(links, record->cpu, record_thread(record));

	if (thread && thread->is_ready)
		*thread = (struct thread_links){ 0 };
	return thread;
}

/* An exit also ends those nested in it whose own exits are missing. */
static void link_exit(struct links *links, struct cpu_links *cpu, uint64_t irq, uint32_t row)
{
	for (uint32_t depth = cpu->depth; depth--;) {
		if (record_irq(STORED_PAYLOAD(store_entry(links->store, cpu->irqs[depth] - 1))) ==
		    irq) {
			store_join(links->store, cpu->irqs[depth] - 1, row);
			cpu->depth = depth;
			return;
		}
	}
}

bool links_entry(struct links *links, const struct tb_record *record, uint32_t row)
{
	struct cpu_links *cpu = array_at(&links->cpus, record->cpu);

	if (!cpu)
		return false;
	switch (record_type(record)) {
	case TB_EV_SWITCH:
		cpu->last_switch = row + 1;
		cpu->depth = 0;
		return link_switch(links, record, row);
	case TB_EV_READY:
		return link_ready(links, cpu, record, row);
	case TB_EV_THREAD_SUSPEND:
		return link_suspend(links, record);
	case TB_EV_IRQ_ENTER:
		if (cpu->depth < MOST_NESTED)
			cpu->irqs[cpu->depth++] = row + 1;
		return true;
	case TB_EV_IRQ_EXIT:
		link_exit(links, cpu, record_irq(record), row);
		return true;
	default:
		return true;
	}
}

void links_gap(struct links *links, const struct tb_gap *gap, uint32_t row)
{
	if (!(gap->classes & (TB_CLASS_SCHED | TB_CLASS_IRQ)))
		return;
	links->last_gap = row + 1;
	for (uint32_t cpu = 0; cpu < links->cpus.count; cpu++)
		if (gap->cpu == cpu || gap->cpu == TB_ALL_CPUS)
			links->cpus.items[cpu] = (struct cpu_links){ 0 };
}
