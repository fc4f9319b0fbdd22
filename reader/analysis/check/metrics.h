/* Measures the values that budgets limit, and hands them to the checker. */
#ifndef READER_ANALYSIS_CHECK_METRICS_H
#define READER_ANALYSIS_CHECK_METRICS_H

#include "reader/analysis/check/budget.h"

/* A job runs from a wake-up to the next wait that is not for a lock. */
struct job {
	bool under_way;
	bool has_release; /* else it may have begun before `from_ns` */
	bool resumed; /* the job before it was not seen to end, and this may be the rest of it */
	uint64_t from_ns;
	uint64_t until_ns; /* how far it has been followed */
};

struct activity {
	bool seen;
	bool has_slices;
	bool retired; /* it is dead, and its last values have been given */
	struct job job;
	uint64_t start_ns;    /* of its latest period, or unknown */
	uint64_t period_ns;   /* the length of the one before, or unknown */
	uint64_t followed_ns; /* how far its slices reach from `start_ns`, with no hole */
	uint64_t gaps;	      /* the metrics' count at `start_ns` */
	uint64_t run_ns;      /* within the scope */
	uint64_t known_ns;    /* that, and its waits and ready times */
};

/* Starts zeroed, apart from `checker`. */
struct metrics {
	struct checker *checker;

	ARRAY(struct activity) threads; /* by tb_thread.index */
	uint64_t held_ns;		/* the runs of all CPUs within the scope, idle too */
	uint64_t gaps;			/* that may hide a switch */
	bool at_end;	     /* the slices being given are those that the trace ends in */
	bool irq_ended;	     /* by the entry being delivered */
	uint64_t owed_exits; /* of interrupts that a switch ended */
	struct pairing *spans;
	struct calls *calls;
	uint64_t orphans;
	ARRAY(const char *) function_names; /* by function.index */
};

/* Registers only what the checker's budgets need. Call it after history_attach(). */
int metrics_attach(struct metrics *metrics, struct tb_error *error);

/* After processing: gives the values that are still open. */
void metrics_finish(struct metrics *metrics);

/* During processing: lets the checker hear of a breach by what has not ended. It counts nothing. */
void metrics_preview(struct metrics *metrics);

void metrics_free(struct metrics *metrics);

/* Shared by metrics.c, metrics_thread.c and metrics_code.c. */

int thread_metrics_attach(struct metrics *metrics, struct tb_error *error);
int code_metrics_attach(struct metrics *metrics, struct tb_error *error);

/* Gives a dead thread's last values. False if its share cannot be judged yet. */
bool thread_metrics_retire(struct metrics *metrics, const struct tb_thread *thread);

void thread_metrics_finish(struct metrics *metrics);
void code_metrics_finish(struct metrics *metrics);

static inline struct tb_trace *trace_of(const struct metrics *metrics)
{
	return metrics->checker->history->trace;
}

/* Has `event` called with the metrics. */
static inline int metrics_consume(struct metrics *metrics, enum tb_stream stream,
				  enum tb_next (*event)(void *user, const void *event),
				  struct tb_error *error)
{
	const struct tb_consumer consumer = { .size = sizeof(consumer),
					      .user = metrics,
					      .event = event };

	return tb_trace_consume(trace_of(metrics), stream, &consumer, error);
}

#endif
