/*
 * The past of each CPU and each thread, kept so that any stretch of it can be explained later.
 *
 * A CPU's past is a chain of occupants, and a thread's a chain of dispatches, each linked to the
 * one before. A dispatch also links to its readier's dispatch, so an explanation follows links and
 * never searches. The scheduling model says who runs, who waits for what and who owns a lock: this
 * only keeps it.
 */
#ifndef READER_ANALYSIS_WHY_HISTORY_H
#define READER_ANALYSIS_WHY_HISTORY_H

#include "reader/analysis/ipis.h"
#include "reader/analysis/why/masking.h"
#include "reader/os/journal.h"
#include "reader/trace/trace.h"

/* For the occupants, and again for the dispatches. */
#define HISTORY_MAX_BYTES (512ull << 20)

/* How many threads deep a chain of waits is followed. */
#define MAX_CHAIN 64u

enum holder {
	HOLDER_UNKNOWN,
	HOLDER_IDLE,
	HOLDER_THREAD,
	HOLDER_IRQ,
};

/* What had a CPU from `time_ns` until its next occupant. */
struct occupant {
	uint64_t time_ns;
	uint64_t previous;
	uint64_t irq;
	const struct tb_thread *thread;
	const char *name;
	int32_t priority;
	uint16_t cpu;
	uint8_t holder;
	bool by_switch : 1;
	bool by_irq_entry : 1;
};

/* How a thread left its CPU. */
struct departure {
	uint64_t time_ns; /* if unknown, so is the rest */
	uint64_t occupant;
	uint64_t object; /* what it waited for, or unknown */
	uint64_t ip;	 /* where it said so, or unknown */
	uint64_t label;	 /* of its IPC call */
	uint32_t state;	 /* tb_thread_state; TB_WAIT_REPLY for any wait in an IPC call */
	int32_t priority;
	bool has_label;
	bool by_handoff;
};

/* What ended a wait. In an open dispatch: the lock's owner or the server that is still awaited. */
struct wakeup {
	const struct tb_thread *readier; /* NULL for an interrupt, and if unknown */
	const char *name;
	/* Whom the wait depended on until that time, if that is not the readier; or NULL. */
	const struct tb_thread *behind;
	uint64_t behind_until_ns;
	uint64_t dispatch; /* that thread's, or else the readier's */
	uint64_t occupant;
	uint64_t irq;
	uint64_t ip;
	uint32_t cpu;
	bool in_irq;
	bool seen; /* there was a ready event */
};

/* One dispatch of a thread: it left a CPU, waited until `ready_ns`, and ran from `in_ns`. */
struct dispatch {
	const struct tb_thread *thread;
	const char *name;
	uint64_t previous;
	struct departure left;
	struct wakeup wakeup;
	uint64_t ready_ns; /* or unknown */
	uint64_t in_ns;
	uint64_t occupant;
	uint32_t cpu;
	int32_t priority;
	bool at_start; /* it was ready before the scheduler started, which is then `ready_ns` */
	bool open;     /* it has not run yet: `in_ns` is the present, and `cpu` where it last ran */
	bool cut;      /* or is where a gap, a suspension or an exit ended its ready time */
	bool waiting;  /* nor is it ready yet: `ready_ns` is the present too */
};

/* A stretch of one thread's past, or with no thread, of one CPU's. */
struct window {
	const struct tb_thread *thread;
	uint64_t from_ns;
	uint64_t until_ns;
	uint64_t dispatch; /* these two are the latest at `until_ns`, or later ones */
	uint64_t occupant;
};

/* The part of a trace that is judged. */
struct scope {
	uint64_t since_ns;
	uint64_t until_ns;
};

static inline bool scope_meets(const struct scope *scope, uint64_t from_ns, uint64_t until_ns)
{
	return until_ns >= scope->since_ns && from_ns <= scope->until_ns;
}

/* A pause before the scope counts too, since the classes that it switched off may still be off. */
static inline bool scope_meets_gap(const struct scope *scope, const struct tb_gap *gap)
{
	return (gap->from_ns == TB_UNKNOWN || gap->from_ns < scope->until_ns) &&
	       (!scope->since_ns || gap->until_ns > scope->since_ns || gap->cause == TB_GAP_PAUSED);
}

/* How many items each journal had at some moment. */
struct history_mark {
	uint64_t occupants;
	uint64_t dispatches;
};

/* A thread's past up to some moment. */
struct awaited {
	const struct tb_thread *thread; /* or NULL */
	uint64_t until_ns;
	uint64_t dispatch;
	uint64_t occupant;
};

struct thread_past {
	struct history_mark reused; /* items up to here mean an earlier thread with this index */
	uint64_t dispatch;
	struct departure left;
	struct wakeup wakeup;
	uint64_t wake_index;		/* of the ready event behind `wakeup`, plus 1 */
	const struct tb_thread *server; /* of the call that it left in; or NULL */
	struct awaited answer;		/* who has answered that call, or failed to */
	bool on_chain;
};

struct cpu_past {
	uint64_t occupant;
	struct occupant latest;
	const struct tb_thread *running;
	struct dispatch dispatch; /* the running thread's, unless that is idle */
	uint64_t idle_end_ns;	  /* when it last ceased to be idle */
	uint64_t
		left_idle; /* the occupant of the first switch since it last was idle, or NO_LINK */
	bool has_ipi;	   /* another CPU sent its last interrupt `ipi` */
	uint64_t ipi;
	struct awaited ipi_sender;
};

/* Starts zeroed, apart from the first three members, which are optional. */
struct history {
	uint64_t max_bytes;
	/* Called in time to explain the windows that are held, before their past is forgotten. */
	void (*ageing)(void *user);
	void *user;

	struct tb_trace *trace;
	struct journal occupants;
	struct journal dispatches;
	ARRAY(struct thread_past) threads;
	ARRAY(struct cpu_past) cpus;
	struct masking masking;
	uint64_t gap_ns;   /* where the latest gap in the scheduler's events ends */
	uint64_t start_ns; /* of the scheduler: 0 if the trace has no boot, and unknown during it */
	const struct tb_thread *stand_in; /* for the threads that the model has forgotten */
	struct history_mark swept;	  /* the names in items up to here may have been freed */
	uint64_t entries;
	uint64_t age;
	struct ipis ipis;
	/* The client whose call the entry being delivered has ended with no answer; or NULL. */
	const struct tb_thread *given_up;
	bool has_calls;
	bool has_ipis;
	bool has_switches;
	bool has_irqs; /* the trace shows interrupts */
};

/* Register it before the consumers that ask it. It must stay where it is until it is freed. */
int history_attach(struct history *history, struct tb_trace *trace, struct tb_error *error);
void history_free(struct history *history);

/* For a user who sees to it that no entry is skipped in what it explains. */
void history_allow_skipping(struct history *history);

/*
 * Between entries: enters again what each CPU is doing, so that a window which begins after the
 * present needs no item from before the mark that it returns. history_drop() then lets those go.
 */
struct history_mark history_renew(struct history *history);
void history_drop(struct history *history, struct history_mark mark);

/* After processing and explaining: the error, if the temporary file failed. */
int history_status(const struct history *history, struct tb_error *error);

/* The dispatch that the entry being delivered began, or NULL if it is no switch to a thread. */
const struct dispatch *history_arrival(const struct history *history,
				       const struct tb_record *record);

/* From `from_ns` to the present. A thread that is not running is given an open dispatch. */
struct window history_window(struct history *history, const struct tb_thread *thread,
			     uint64_t from_ns);
struct window history_cpu_window(const struct history *history, uint32_t cpu, uint64_t from_ns);

/* For a thread that is ready or waiting just now: its open dispatch, and the window of it. */
bool history_open_dispatch(struct history *history, const struct tb_thread *thread,
			   struct dispatch *dispatch, struct window *window);

/* The same, if the slice being delivered is a ready time that ends in no run. */
bool history_cut_dispatch(struct history *history, const struct wait_slice *ready,
			  struct dispatch *dispatch, struct window *window);

/*
 * The hold that a thread waits for, off its CPU or spinning on one, and since when and where it
 * does. NULL unless a thread is known to have that lock.
 */
const struct hold_slice *history_lock_wait(struct history *history, const struct tb_thread *thread,
					   struct departure *wait);

/* The server that a thread is off its CPU waiting for, and since when and where. Or NULL. */
const struct tb_thread *history_call_wait(struct history *history, const struct tb_thread *thread,
					  struct departure *wait);

/* These copy an item out of its journal. False if it is no longer there. */
bool history_get_occupant(struct history *history, uint64_t link, struct occupant *occupant);
bool history_get_dispatch(struct history *history, uint64_t link, struct dispatch *dispatch);

/*
 * For trace_forget_threads(), which its handlers must pass on: a sweep begins, a thread is being
 * forgotten, and the sweep has ended.
 */
void history_begin_sweep(struct history *history, const struct tb_thread *stand_in);
void history_forget(struct history *history, const struct tb_thread *thread);
void history_end_sweep(struct history *history);

/* Carries a result through a sweep. Each thread but `own` is pinned, with the name beside it. */
struct keeping {
	struct history *history;
	const struct tb_thread *own; /* whose release() drops the result; or NULL */
	bool drops_exited; /* the result is unlikely to be shown, so those become the stand-in */
};

void history_keep(const struct keeping *keeping, const struct tb_thread **thread,
		  const char **name);
void history_keep_dispatch(const struct keeping *keeping, struct dispatch *dispatch);

/* When a thread that was ready from `since_ns` until `now_ns` could first have been run. */
static inline uint64_t history_runnable_ns(const struct history *history, uint64_t since_ns,
					   uint64_t now_ns)
{
	if (since_ns >= history->start_ns)
		return since_ns;
	return history->start_ns < now_ns ? history->start_ns : now_ns;
}

/* The time from ready to running, or unknown. */
static inline uint64_t dispatch_delay_ns(const struct dispatch *dispatch)
{
	return dispatch->ready_ns == TB_UNKNOWN ? TB_UNKNOWN : dispatch->in_ns - dispatch->ready_ns;
}

#endif
