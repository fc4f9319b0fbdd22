/* The inside of a linux_view: what the events so far have told a viewer. */
#ifndef READER_EXPORT_LINUX_SHOWN_H
#define READER_EXPORT_LINUX_SHOWN_H

#include "reader/base/must.h"
#include "reader/export/linux_view.h"
#include "reader/trace/trace.h"

/* What a viewer believes of a CPU. */
struct linux_cpu {
	bool has_switched;
	const struct tb_thread *running; /* NULL: the stand-in */
	uint64_t switched_ns;
	uint64_t irq_until_ns; /* the model has shown its open interrupts this far */
	ARRAY(uint64_t) irqs;  /* that are open, the outermost first */
};

/* What a viewer believes of a thread. */
struct linux_thread {
	uint32_t tid; /* 0 until it has one */
	enum thread_status status;
	uint64_t until_ns; /* of its last switch, or the end of its last slice since */

	/* The switch that gave it that status, for as long as that may be amended. */
	bool amendable;
	bool confirmed; /* by a slice */
	uint32_t cpu;
	uint64_t place;

	/* The wake-up that gave it that status, for as long as that may be withdrawn. */
	bool woken;
	bool woken_from_wait; /* `cpu` and `place` are still those of the switch before it */
	bool unfounded;	      /* the model has dropped the ready time that it began */
	bool has_waited; /* its last slice was a wait of some length, which a handoff may end */
	uint64_t waking_place;
	struct linux_event waking;
};

static inline struct linux_cpu *shown_cpu(struct linux_view *view, uint32_t cpu)
{
	return must(array_at(&view->cpus, cpu));
}

/* NULL for the stand-in and for idle, which have no state. */
static inline struct linux_thread *shown_as(struct linux_view *view, const struct tb_thread *thread)
{
	if (!thread || !thread->id)
		return NULL;
	return must(array_at(&view->threads, thread->index));
}

/* `name`, or the id as text if that is NULL or empty. It lasts as long as the trace. */
const char *linux_name_or_id(struct linux_view *view, const char *name, uint64_t id);

/* An event with the entry's time, CPU and context. */
struct linux_event linux_event_of(struct linux_view *view, const struct tb_record *record,
				  enum linux_event_type type);

/* For an interrupt's entry or exit. True if an event now stands for it. */
bool linux_irqs_entry(struct linux_view *view, const struct tb_record *record);

/* The handler of the model's irq_slice. */
enum tb_next linux_irqs_slice(void *user, const void *slice);

/* Infers an exit for each of the CPU's interrupts beyond `depth`, where its last slice ended. */
void linux_irqs_cut(struct linux_view *view, uint32_t cpu, size_t depth);

/* Likewise for those that a gap has made the model forget. */
void linux_irqs_gap(struct linux_view *view);

#endif
