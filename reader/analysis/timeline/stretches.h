/* A trace as stretches of time: all that a timeline can draw. Time that none covers is unknown. */
#ifndef READER_ANALYSIS_TIMELINE_STRETCHES_H
#define READER_ANALYSIS_TIMELINE_STRETCHES_H

#include "reader/base/error.h"

/* A recording's index stores these numbers. */
enum stretch_activity {
	ACTIVITY_RUNNING,
	ACTIVITY_READY,
	ACTIVITY_WAITING, /* reason: its tb_thread_state. detail: the object */
	ACTIVITY_IDLE,
	ACTIVITY_IRQ, /* thread: the one interrupted. detail: the interrupt */
	ACTIVITY_GAP,
	ACTIVITY_HOLDING, /* detail: the lock */
	ACTIVITY_MASKED,
	ACTIVITY_SPAN, /* reason and detail: the type and the id of its span_key */
	/*
	 * A system call, a fault or a call to a server. reason and detail: its name's kind and id.
	 */
	ACTIVITY_REQUEST,
	ACTIVITY_CALL,	/* detail: the function's address or id */
	ACTIVITY_MARK,	/* a moment with a log or an event of the user's */
	ACTIVITY_LEVEL, /* a number holds. reason: an enum series. detail: what it is of */
	/* From a wake-up until the thread ran. detail: the readier, or NO_THREAD for `cpu`. */
	ACTIVITY_WAKE,
	ACTIVITIES,
};

/* What can be plotted. */
enum series {
	SERIES_VALUE,	/* of a string id */
	SERIES_DEPTH,	/* of a queue */
	SERIES_HEAP,	/* the bytes in use */
	SERIES_COUNTER, /* its gain for each microsecond of a run on `cpu`; of index 0 or 1 */
	SERIES_COUNT,
};

#define NO_THREAD UINT32_MAX
#define EVERY_CPU UINT16_MAX

/* What stretches of one look, in the same lanes, have in common. */
struct track_key {
	uint64_t detail; /* or unknown */
	uint32_t thread; /* its index */
	uint16_t cpu;
	uint8_t activity;
	uint8_t reason;
};

/* Whether only a `detailed` feed gives it. */
static inline bool activity_is_detail(const struct track_key *key)
{
	return key->activity == ACTIVITY_CALL || key->activity == ACTIVITY_MARK ||
	       (key->activity == ACTIVITY_LEVEL && key->reason == SERIES_COUNTER);
}

struct stretch {
	struct track_key key;
	uint64_t from_ns;
	uint64_t until_ns;
	union {
		bool whole;   /* both ends are seen; else its length is an "at least" */
		double level; /* of ACTIVITY_LEVEL; always finite */
	};
};

struct stretch_sink {
	void *user;
	enum tb_next (*take)(void *user, const struct stretch *stretch);
};

struct intervals;
struct stretch_feed;

/*
 * Registers consumers, which give `sink` each stretch as it ends. Calls of functions, marks and
 * counters are given only if `detailed`. Free it whether or not this fails, and only after the
 * processing.
 */
int stretch_feed_new(struct tb_trace *trace, struct stretch_sink sink, bool detailed,
		     struct stretch_feed **feed, struct tb_error *error);
void stretch_feed_free(struct stretch_feed *feed);

/* More listeners may be added to it, for kinds that it makes anyway. */
struct intervals *stretch_feed_intervals(struct stretch_feed *feed);

/* Gives those that are still open, cut at the latest entry. It changes nothing. */
void stretch_feed_visit_open(struct stretch_feed *feed, struct stretch_sink sink);

#endif
