/* What the model, the outputs and the commands may see of a trace beyond the public interface. */
#ifndef READER_MODEL_TRACE_H
#define READER_MODEL_TRACE_H

#include "reader/base/meta.h"

struct source;

struct meta *trace_meta(struct tb_trace *trace);
struct source *trace_source(struct tb_trace *trace);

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

/* Where a thread stands, as of the entry being delivered. */
struct thread_state {
	enum thread_status status;
	uint64_t since_ns;
	uint32_t cpu;	 /* where it runs, or last ran; TB_ALL_CPUS if it never has */
	uint32_t reason; /* the tb_thread_state in which it last left */
	uint64_t object; /* what it said it would wait for, or unknown */
};

struct thread_state trace_thread_state(struct tb_trace *trace, const struct tb_thread *thread);

/* The switch that began the run on `cpu`, with what came before the run; NULL if that is unknown.
 */
const struct tb_switch_data *trace_run(struct tb_trace *trace, uint32_t cpu);

/* The ready event that will be credited with the thread's next run, or NULL. */
const struct tb_ready_data *trace_wake(struct tb_trace *trace, const struct tb_thread *thread);

/* The thread with that index, or NULL after the last. */
const struct tb_thread *trace_thread_at(struct tb_trace *trace, uint32_t index);

/* The time that `cpu` has spent in traced interrupts, up to the entry being delivered from it. */
uint64_t trace_irq_ns(struct tb_trace *trace, uint32_t cpu);

#endif
