/*
 * The one mechanism of intervals. Rules (rule.h) make them from the model's slices and from
 * entries, and listeners take them: the sums of a table, budgets, findings, and `why`.
 *
 * All that crosses a moment of the trace is in the rules' states and in `clocks`, and is about what
 * is open at that moment.
 */
#ifndef READER_ANALYSIS_INTERVALS_INTERVALS_H
#define READER_ANALYSIS_INTERVALS_INTERVALS_H

#include "reader/analysis/intervals/cpu_clocks.h"
#include "reader/analysis/intervals/interval.h"
#include "reader/analysis/selection.h"
#include "reader/event/types.h"
#include "reader/trace/trace.h"

#define MAX_INTERVAL_RULES 16
#define NAME_CACHE_BITS 6

struct history;

struct interval_listener {
	uint32_t kinds; /* KIND_BIT()s */
	void (*take)(void *user, const struct interval *interval);
	void *user;
};

struct cached_name {
	uint64_t id;
	uint64_t revision; /* of the metadata, plus 1 */
	const char *text;  /* or NULL */
};

/* Which rules get an entry. A rule's bit, and its index here, is that of its first kind. */
struct entry_routes {
	uint32_t all;
	uint32_t watching; /* those that get the next entry too */
	uint32_t by_type[EVENT_TYPE_ROWS];
	struct {
		void (*entry)(void *state, const struct tb_record *record);
		void *state;
	} rules[INTERVAL_KINDS];
};

/* Starts zeroed, apart from the members before `trace`, which are optional. */
struct intervals {
	/*
	 * Only what it selects is given. Its window cuts an interval as the ends of the trace do.
	 * The readings before the window are given too, as not new, since a level lasts.
	 */
	const struct selection *selection;
	struct history *history; /* attached already; for the kinds that need one */
	/* A thread's deadline, or unknown to take its period. */
	uint64_t (*deadline_of)(void *user, const struct tb_thread *thread);
	void *user;
	bool lengths_only; /* no listener looks at CPU times or gains, so none is worked out */
	/* The listeners keep nothing from outside the trace's window, but each last reading. */
	bool may_skip;

	struct tb_trace *trace;
	struct meta *meta;
	ARRAY(struct interval_listener) listeners;
	uint32_t kinds;		  /* that some listener takes */
	struct time_range window; /* both ends are included */
	uint64_t first_ns;	  /* of the trace; unknown until its first entry */
	bool selects;
	bool visiting; /* what is being given comes from intervals_visit_open() */
	uint64_t sched_gaps;
	uint64_t start_ns; /* of the scheduler: 0 if the trace has no boot, and unknown during it */
	bool has_started;  /* there has been a switch */
	bool logs_refusals;  /* a queue has logged one, or its depth, so the port has those hooks */
	uint32_t overflowed; /* the kinds of which some were dropped, as too many were open */
	struct cpu_clocks clocks;
	struct map levels[INTERVAL_KINDS - READING_QUEUE]; /* subject -> its last reading */
	void *states[MAX_INTERVAL_RULES];
	struct entry_routes routes;
	struct cached_name names[1u << NAME_CACHE_BITS]; /* of objects */
};

/* Before intervals_attach(). An interval lasts for the call, and comes when it has ended. */
void intervals_listen(struct intervals *intervals, uint32_t kinds,
		      void (*take)(void *user, const struct interval *interval), void *user);

/* Registers the rules that the listeners need. `intervals` must stay where it is until freed. */
int intervals_attach(struct intervals *intervals, struct tb_trace *trace, struct tb_error *error);

/*
 * Gives what is still open or held back, as it stands at the latest entry. The end of the trace
 * gives none, so call this afterwards. It changes nothing, and may be called during processing too.
 */
void intervals_visit_open(struct intervals *intervals);

/* Sets `first_ns` and the window, once the trace has had an entry. */
void intervals_find_window(struct intervals *intervals);

/* The TB_CLASS_* whose loss can hide an interval of that kind. */
uint32_t interval_classes(enum interval_kind kind);

/* Its value, or its "at least". A length is unknown if the clocks are too coarse for it. */
uint64_t interval_value(const struct meta *meta, const struct interval *interval);

/*
 * For the handlers of trace_forget_threads(), which must pass each call on. A release gives the
 * thread's last intervals, so it comes before the listeners drop what they keep of the thread.
 */
void intervals_pin(struct intervals *intervals);
bool intervals_release(struct intervals *intervals, const struct tb_thread *thread);
void intervals_swept(struct intervals *intervals);

/* For the indexer, after intervals_attach(): its checkpoints get each subject's last reading. */
void intervals_keep_levels(struct intervals *intervals);

void intervals_free(struct intervals *intervals);

#endif
