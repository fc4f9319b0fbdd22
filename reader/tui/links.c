/* Finding the partners of switches, ready events, interrupts and calls. */
#include "reader/tui/links.h"

#include <stdlib.h>

#include "reader/analysis/calls/calls.h"
#include "reader/base/must.h"
#include "reader/event/payload.h"

#define MOST_NESTED 16u

/* Each row here is stored plus one, so that 0 means none. */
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
	struct tb_trace *trace;
	const struct spool *entries;
	const struct tb_error *failure;
	ARRAY(struct thread_links) threads;
	ARRAY(struct cpu_links) cpus;
	uint32_t last_gap;
	struct thread_links nobody;
};

static void *enter_call(void *user, const struct call_start *call)
{
	const struct links *links = user;

	(void)call;
	return (void *)(uintptr_t)links->entries->count;
}

static void leave_call(void *user, const struct call_end *call)
{
	struct links *links = user;

	if (call->record && !links->failure->status)
		make_partners(links->entries, (uint32_t)(uintptr_t)call->data - 1,
			      (uint32_t)links->entries->count - 1);
}

int links_new(struct tb_trace *trace, const struct spool *entries, const struct tb_error *failure,
	      struct links **made, struct tb_error *error)
{
	struct links *links = must(calloc(1, sizeof(*links)));
	struct call_consumer consumer = { .user = links, .enter = enter_call, .leave = leave_call };

	*made = links;
	*links = (struct links){ .trace = trace, .entries = entries, .failure = failure };
	return calls_consume(trace, &consumer, NULL, error);
}

void links_free(struct links *links)
{
	if (!links)
		return;
	free(links->threads.items);
	free(links->cpus.items);
	free(links);
}

/* Idle, and a thread that the model does not know, get a zeroed dummy. */
static struct thread_links *thread_of(struct links *links, uint32_t cpu, uint64_t id)
{
	const struct tb_thread *thread = id ? tb_trace_thread(links->trace, cpu, id) : NULL;

	if (thread)
		return must(array_at(&links->threads, thread->index));
	links->nobody = (struct thread_links){ 0 };
	return &links->nobody;
}

static void set_partner(struct links *links, uint32_t row, uint32_t target)
{
	if (target)
		entry_at(links->entries, row)->partner = target - 1;
}

static void link_switch(struct links *links, const struct tb_record *record, uint32_t row)
{
	struct thread_links *thread = thread_of(links, record->cpu, record->ctx);

	thread->is_running = false;
	thread->is_ready = !state_is_wait(TB_KIND_DETAIL(record->kind)) &&
			   TB_KIND_DETAIL(record->kind) != TB_STATE_NOT_LOGGED;
	if (thread->is_ready)
		thread->cause = row + 1;

	thread = thread_of(links, record->cpu, record_thread(record));
	set_partner(links, row, thread->cause > links->last_gap ? thread->cause : 0);
	*thread = (struct thread_links){ .is_running = true };
}

/* Whether the CPU's last switch brought in the entry's thread: a later one may be missing. */
static bool saw_arrival(const struct links *links, const struct cpu_links *cpu,
			const struct tb_record *record)
{
	return cpu->last_switch && !(record->flags & TB_RECORD_NO_CTX) &&
	       record_thread(STORED_PAYLOAD(entry_at(links->entries, cpu->last_switch - 1))) ==
		       record->ctx;
}

static void link_ready(struct links *links, const struct cpu_links *cpu,
		       const struct tb_record *record, uint32_t row)
{
	struct thread_links *thread = thread_of(links, record->cpu, record_thread(record));

	if (!thread->is_ready || thread->cause <= links->last_gap)
		*thread = (struct thread_links){ row + 1, !thread->is_running, thread->is_running };

	if (cpu->depth)
		set_partner(links, row, cpu->irqs[cpu->depth - 1]);
	else if (!(record->kind & TB_ENTRY_IN_IRQ) && saw_arrival(links, cpu, record))
		set_partner(links, row, cpu->last_switch);
}

/* What made a thread ready before its suspension is not the cause of its next run. */
static void link_suspend(struct links *links, const struct tb_record *record)
{
	struct thread_links *thread = thread_of(links, record->cpu, record_thread(record));

	if (thread->is_ready)
		*thread = (struct thread_links){ 0 };
}

/* An exit also ends those nested in it whose own exits are missing. */
static void link_exit(struct links *links, struct cpu_links *cpu, uint64_t irq, uint32_t row)
{
	for (uint32_t depth = cpu->depth; depth--;) {
		if (record_irq(STORED_PAYLOAD(entry_at(links->entries, cpu->irqs[depth] - 1))) ==
		    irq) {
			make_partners(links->entries, cpu->irqs[depth] - 1, row);
			cpu->depth = depth;
			return;
		}
	}
}

void links_entry(struct links *links, const struct tb_record *record, uint32_t row)
{
	struct cpu_links *cpu = must(array_at(&links->cpus, record->cpu));

	switch (record_type(record)) {
	case TB_EV_SWITCH:
	case TB_EV_HANDOFF:
		cpu->last_switch = row + 1;
		cpu->depth = 0;
		link_switch(links, record, row);
		break;
	case TB_EV_READY:
		link_ready(links, cpu, record, row);
		break;
	case TB_EV_THREAD_SUSPEND:
		link_suspend(links, record);
		break;
	case TB_EV_IRQ_ENTER:
		if (cpu->depth < MOST_NESTED)
			cpu->irqs[cpu->depth++] = row + 1;
		break;
	case TB_EV_IRQ_EXIT:
		link_exit(links, cpu, record_irq(record), row);
		break;
	default:
		break;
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
