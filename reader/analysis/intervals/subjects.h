/*
 * Sums of intervals, for each kind and each subject, in memory that does not grow with their
 * number.
 */
#ifndef READER_ANALYSIS_INTERVALS_SUBJECTS_H
#define READER_ANALYSIS_INTERVALS_SUBJECTS_H

#include "reader/analysis/intervals/intervals.h"
#include "reader/analysis/spread.h"

/* Of one kind, other than threads. Any more are left out, and `overflowed` says so. */
#define MOST_SUBJECTS 65536u

struct logged_value {
	uint64_t bits;
	uint32_t type;
};

/* A level that stood when the window began counts too. Each time is unknown until there is one. */
struct level_sums {
	uint64_t min;
	uint64_t max;
	uint64_t last; /* unknown just after a gap */
	uint64_t min_at_ns;
	uint64_t max_at_ns;
	uint64_t capacity;
	bool last_is_exact;
	bool has_doubt; /* some level was only an "at least" */
};

/* A NaN counts, and may be the last, but is in no other figure. */
struct value_sums {
	struct logged_value min;
	struct logged_value max;
	struct logged_value last;
	uint64_t min_at_ns;
	uint64_t max_at_ns;
	double low; /* `min` and `max`, to the nearest double */
	double high;
	uint64_t numbers;
	long double total;
};

struct interval_sums {
	struct subject subject;
	uint64_t count;		     /* of those that began in the window */
	uint64_t unfinished;	     /* of those, the ones with no length */
	uint64_t outcomes[OUTCOMES]; /* and how they turned out */

	struct sum total_ns;
	struct sum cpu_ns;
	struct sum pmc[2];
	uint32_t counter_set;
	bool lacks_gains; /* a part of some gain is unknown */
	struct spread lengths;
	struct spread cpu_times;
	struct spread periods;

	/* Of the longest, or of the highest level. */
	const struct tb_thread *thread;
	const struct tb_thread *peer;
	uint64_t ip;

	union {
		uint64_t deadline_ns; /* the latest that was known; else 0 */
		struct {
			uint64_t count;
			struct sum bytes;
			uint64_t doubted; /* a gap may hide their release */
		} live;			  /* the blocks that outlast the window */
		struct sum off_cpu_ns;	  /* of system calls and faults */
		struct {
			struct sum parts_ns[IPC_PARTS];
			uint64_t unsplit_ns;
			uint64_t endpoint; /* the latest */
		} ipc;
		struct {
			uint32_t from_cpu;
			uint32_t to_cpu;
		} ipi;
		struct level_sums level;
		struct value_sums values;
	} detail;
};

/* Starts zeroed, apart from `intervals`. */
struct subject_sums {
	struct intervals *intervals;
	struct map kinds[INTERVAL_KINDS]; /* a subject's key -> struct interval_sums */
	bool overflowed;
};

/* A listener, whose `user` is the summary. */
void subject_sums_take(void *user, const struct interval *interval);

static inline const struct interval_sums *subject_sums_get(const struct subject_sums *summary,
							   enum interval_kind kind, uint64_t key)
{
	return map_get(&summary->kinds[kind], key);
}

/* The copy has memory of its own. */
void subject_sums_copy(const struct subject_sums *summary, struct subject_sums *copy);

/* For the handlers of trace_forget_threads(). A thread's sums go to those of `stand_in`. */
void subject_sums_pin(const struct subject_sums *summary);
void subject_sums_fold(struct subject_sums *summary, const struct tb_thread *thread,
		       const struct tb_thread *stand_in);

/* Empties it. */
void subject_sums_free(struct subject_sums *summary);

#endif
