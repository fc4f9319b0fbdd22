/*
 * The schedule as Linux would have logged it, which is what Perfetto and Trace Compass can draw.
 *
 * Both viewers keep a state until the next event that changes it, so each slice of the model that
 * no logged event begins or ends gets an inferred one. A stand-in thread has a CPU whose running
 * thread is unknown. The model may learn only later what a thread did after it left, and then the
 * state in that switch is amended, or a wake-up is withdrawn. On each CPU time never runs
 * backwards, and a switch's outgoing thread is the last one's incoming thread.
 */
#ifndef READER_EXPORT_LINUX_VIEW_H
#define READER_EXPORT_LINUX_VIEW_H

#include "reader/event/meta.h"

enum linux_event_type {
	LINUX_SWITCH,
	LINUX_WAKING,
	LINUX_VOID_WAKING, /* one that was withdrawn, from which a viewer draws no state */
	LINUX_IRQ_ENTRY,
	LINUX_IRQ_EXIT,
	LINUX_SOFTIRQ_ENTRY,
	LINUX_SOFTIRQ_EXIT,
	LINUX_EVENT_TYPES,
};

/* Values of prev_state that mean the same in every version of Linux. */
enum linux_state {
	LINUX_RUNNABLE = 0,
	LINUX_SLEEPING = 1,
	LINUX_UNINTERRUPTIBLE = 2,
	LINUX_STATE_UNKNOWN = 8, /* "traced": neither viewer takes it for ready or asleep */
	LINUX_DEAD = 16,
};

/* One life of a thread. No other has its tid, but for idle, which is 0 on every CPU. */
struct linux_task {
	uint32_t tid;	  /* below 2^31 */
	int32_t priority; /* may be unknown */
	const char *name; /* raw, and never NULL */
};

/* An address space, or else a thread that has none or has run in several. */
struct linux_process {
	uint32_t pid; /* below 2^31, and no tid outside the process is the same */
	const char *name;
};

struct linux_event {
	enum linux_event_type type;
	uint64_t time_ns;
	uint32_t cpu;
	bool inferred; /* it stands for no entry */
	bool in_irq;
	struct linux_task actor;   /* the context; of a switch, the outgoing thread */
	struct linux_task subject; /* the thread switched in or woken */
	enum linux_state state;
	uint32_t irq; /* below 2^31; of a soft interrupt, its vector */
	const char *irq_name;
};

struct linux_cpu;
struct thread_space;
struct linux_thread;

/* Fill in the first five or six members, zero the rest, and call linux_view_start(). */
struct linux_view {
	struct tb_trace *trace;
	/* For a switch or a wake-up, returns its place in the output, for amend() or withdraw(). */
	uint64_t (*give)(void *user, const struct linux_event *event);
	void (*amend)(void *user, uint32_t cpu, uint64_t place, enum linux_state state);
	/* Replaces the wake-up at `place` with `event`, which differs only in its type. */
	void (*withdraw)(void *user, uint64_t place, const struct linux_event *event);
	void *user;
	/* At a CPU's first switch, give the time before it to the stand-in. */
	bool marks_start;

	ARRAY(struct linux_cpu) cpus;
	ARRAY(struct linux_thread) threads; /* by a thread's index */
	/* The threads whose slices the current entry or gap has ended. */
	ARRAY(const struct tb_thread *) changed;
	struct map taken; /* the ids that serve as tids or pids */
	uint32_t last_cpu;
	struct tb_switch_event last_switch;
	bool lacks_times;
};

/* Registers `consumer`, whose callbacks must pass each entry and gap on to the two below. */
int linux_view_start(struct linux_view *view, const struct tb_consumer *consumer,
		     struct tb_error *error);

/* True if an event now stands for the entry. Inferred events may be given either way. */
bool linux_view_entry(struct linux_view *view, const struct tb_record *record);
void linux_view_gap(struct linux_view *view, const struct tb_gap *gap);

/* Processes the trace, and ends the open interrupts. Fails if its times do not suit a viewer. */
int linux_view_process(struct linux_view *view, struct tb_error *error);

void linux_view_free(struct linux_view *view);

/* For NULL, the stand-in of `cpu`. */
struct linux_task linux_view_task(struct linux_view *view, const struct tb_thread *thread,
				  uint32_t cpu);

/* Its name, or else its id as text. It lasts as long as the trace. */
const char *linux_space_name(struct linux_view *view, const struct thread_space *space);

/*
 * Only after the trace, since a viewer keeps a thread in one process. The first makes the map of
 * pids that the second takes, and which the caller frees.
 */
struct map linux_view_pids(struct linux_view *view);
struct linux_process linux_view_process_of(struct linux_view *view, struct map *pids,
					   const struct tb_thread *thread);

/* The thread in whose context the entry being delivered was logged, or NULL. */
const struct tb_thread *linux_view_context(struct linux_view *view, const struct tb_record *record);

#endif
