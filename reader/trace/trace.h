/* What the model, the outputs and the commands may see of a trace beyond the public interface. */
#ifndef READER_TRACE_TRACE_H
#define READER_TRACE_TRACE_H

#include "reader/event/meta.h"
#include "reader/sched/slices.h"

struct source;

struct meta *trace_meta(struct tb_trace *trace);
struct source *trace_source(struct tb_trace *trace);

/* The file that it is read from, or -1 for a pipe or a scheme. */
int trace_fd(struct tb_trace *trace);

/*
 * In place of tb_trace_process(): gives the entries and gaps straight from the merge, with no
 * model. `tap` has event(), gap() and idle().
 */
int trace_tap(struct tb_trace *trace, struct tb_consumer *tap, struct tb_error *error);

enum thread_status {
	THREAD_UNKNOWN,
	THREAD_RUNNING,
	THREAD_READY,
	THREAD_WAITING,
	THREAD_EXITED,
};

/* A call of tb_block(). */
struct block_call {
	uint64_t time_ns;
	uint64_t ip; /* or unknown */
	uint32_t reason;
};

/* Where a thread stands, as of the entry being delivered. */
struct thread_state {
	enum thread_status status;
	uint64_t since_ns;
	uint32_t cpu; /* where it runs, or last ran; TB_ALL_CPUS if it never has */
	/* The tb_thread_state in which it last left. Its tb_block() may have made that more exact.
	 */
	uint32_t reason;
	/*
	 * What it waits for, or unknown. A running or ready thread has one from its tb_block()
	 * until it gets the object or has waited for it, as when it spins on a lock.
	 */
	uint64_t object;
	struct block_call block; /* which named `object`, if that is known */
};

struct thread_state trace_thread_state(struct tb_trace *trace, const struct tb_thread *thread);

/* The newest hold of `lock`, with no end yet. NULL if the lock is free, or if that is not known. */
const struct hold_slice *trace_lock_owner(struct tb_trace *trace, uint64_t lock);

/*
 * Registers handlers for the slices as they end. A slice that an entry or a gap ends comes before
 * that entry or gap is delivered.
 */
int trace_on_slices(struct tb_trace *trace, const struct slice_handlers *handlers,
		    struct tb_error *error);

/*
 * Gives the slices that are still open, cut at the latest entry. The end of the trace delivers
 * none, so call this afterwards. It changes nothing, and may be called during processing too.
 */
void trace_visit_open(struct tb_trace *trace, const struct slice_handlers *handlers);

/* The switch that began the run on `cpu`, with what came before it; NULL if none was seen. */
const struct tb_switch_data *trace_run(struct tb_trace *trace, uint32_t cpu);

/* The ready event that will be credited with the thread's next run, or NULL. */
const struct tb_ready_data *trace_wake(struct tb_trace *trace, const struct tb_thread *thread);

/* The thread with that index, or NULL after the last. */
const struct tb_thread *trace_thread_at(struct tb_trace *trace, uint32_t index);

struct sweep_handlers {
	void *user;
	/* May a dead thread be forgotten? `stand_in` lasts, and stands for all that have been. */
	bool (*release)(void *user, const struct tb_thread *thread,
			const struct tb_thread *stand_in);
	/* Optional. From now on a new name may have the address of an old one. */
	void (*swept)(void *user);
};

/*
 * Before processing: lets the model reuse the structs, indexes and names of dead threads. Consumers
 * may then keep no name beyond an event, and no thread beyond its release(). That rules out a
 * second pass, compact switches and the history.
 */
void trace_forget_threads(struct tb_trace *trace, const struct sweep_handlers *handlers);

/* The time that `cpu` has spent in traced interrupts, up to the entry being delivered from it. */
uint64_t trace_irq_ns(struct tb_trace *trace, uint32_t cpu);

#endif
