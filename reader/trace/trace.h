/* What the analyses, the views and the commands may see of a trace beyond the public interface. */
#ifndef READER_TRACE_TRACE_H
#define READER_TRACE_TRACE_H

#include "reader/event/meta.h"
#include "reader/sched/slices.h"
#include "reader/sched/sweep.h"

struct source;

struct meta *trace_meta(struct tb_trace *trace);
struct source *trace_source(struct tb_trace *trace);

/* The time of the first event. A gap may come before it, and then has that time: give the gap's. */
uint64_t trace_first_ns(struct tb_trace *trace, uint64_t now_ns);

/* The file that it is read from, or -1 for a pipe or a scheme. */
int trace_fd(struct tb_trace *trace);

/*
 * In place of tb_trace_process(): gives the entries and gaps straight from the merge, with no
 * model. `tap` has event(), gap() and idle().
 */
int trace_tap(struct tb_trace *trace, struct tb_consumer *tap, struct tb_error *error);

struct thread_state trace_thread_state(struct tb_trace *trace, const struct tb_thread *thread);

/* The newest hold of `lock`, with no end yet. NULL if the lock is free, or if that is not known. */
const struct hold_slice *trace_lock_owner(struct tb_trace *trace, uint64_t lock);

/* While an acquire of `lock` is delivered: gives it a tag, which trace_released() gives back. */
void trace_tag_acquire(struct tb_trace *trace, uint64_t lock, uint64_t tag);

/* While a release is delivered: its acquire. NULL if that is not known, or not in the trace. */
const struct acquire *trace_released(struct tb_trace *trace);

/* The last that it was given, as of the entry being delivered. */
struct thread_space trace_thread_space(struct tb_trace *trace, const struct tb_thread *thread);

/* Whether the space is named after a thread of its own, as on Linux, even one with no entry. */
bool trace_space_has_namesake(struct tb_trace *trace, uint64_t id);

/* The thread's innermost open call. False if it has none, or if a gap may hide the reply. */
bool trace_ipc_call(struct tb_trace *trace, const struct tb_thread *thread, struct ipc_call *call);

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

/*
 * Before processing: lets the model reuse the structs, indexes and names of dead threads. Consumers
 * may then keep no name beyond an event, and no thread beyond its release(), unless they pin it.
 * That rules out a second pass and compact switches.
 */
void trace_forget_threads(struct tb_trace *trace, const struct sweep_handlers *handlers);

/* From a pin() handler: keeps a thread and a name through this sweep. Either may be NULL. */
void trace_pin(struct tb_trace *trace, const struct tb_thread *thread, const char *name);

/* The time that `cpu` has spent in traced interrupts, up to the entry being delivered from it. */
uint64_t trace_irq_ns(struct tb_trace *trace, uint32_t cpu);

#endif
