/*
 * An interval: a job, a wait for a lock, a span, or anything else that begins and ends. A reading
 * of a level, such as a queue's depth, is an interval with no length. docs/tables.md has the rules.
 */
#ifndef READER_ANALYSIS_INTERVALS_INTERVAL_H
#define READER_ANALYSIS_INTERVALS_INTERVAL_H

#include <string.h>

#include "reader/base/error.h"
#include "reader/sched/slices.h"

/* Each comment gives the subject, and then what the kind's intervals are. */
enum interval_kind {
	INTERVAL_READY,	    /* thread: from ready until it runs */
	INTERVAL_PERIOD,    /* thread: from one run after a wait to the next. It needs a history. */
	INTERVAL_JOB,	    /* thread: from a wake-up to the next wait that is not for a lock */
	INTERVAL_DEADLINE,  /* thread: each job again, once its deadline is known */
	INTERVAL_IRQ,	    /* interrupt: its value leaves out those nested in it */
	INTERVAL_FUNCTION,  /* function: from a call to its return */
	INTERVAL_SPAN,	    /* span */
	INTERVAL_LOCK_WAIT, /* lock: from tb_block() until it is got or given up */
	INTERVAL_LOCK_HOLD, /* lock */
	INTERVAL_MESSAGE,   /* queue: from a send to its receive */
	INTERVAL_BLOCK,	    /* call site: from an allocation to its release */
	INTERVAL_SYSCALL,   /* system call */
	INTERVAL_FAULT,	    /* cause */
	INTERVAL_IPC, /* client, server and label: from a call until the client runs with the reply
		       */
	INTERVAL_IPI, /* interrupt and two CPUs: from `far_cpu`'s send to `cpu`'s handler */

	/* Readings. */
	READING_QUEUE, /* queue: its depth after a send, a receive, a refusal or a report */
	READING_HEAP,  /* heap: the bytes in use after an allocation, a release or a report */
	READING_STACK, /* thread: the bytes of stack that are free */
	READING_VALUE, /* value: its number is in `detail` */
	INTERVAL_KINDS,
};

#define KIND_BIT(kind) (1u << (kind))

static inline bool kind_is_reading(enum interval_kind kind)
{
	return kind >= READING_QUEUE;
}

/* Whether its subject is a thread, with the thread's index as the key. */
static inline bool kind_is_of_threads(enum interval_kind kind)
{
	return kind <= INTERVAL_DEADLINE || kind == READING_STACK;
}

enum outcome {
	OUTCOME_PLAIN,
	OUTCOME_FAILED,	  /* a missed deadline, a refused send, a failed allocation */
	OUTCOME_UNJUDGED, /* it may have failed */
	OUTCOME_ADDED,	  /* a send, an allocation */
	OUTCOME_REMOVED,  /* a receive, a release */
	OUTCOMES,
};

/* The thread, lock, queue or other thing that an interval is of. */
struct subject {
	uint64_t key;	  /* unique among its kind */
	uint64_t id;	  /* what a user may call it by, or unknown */
	const char *name; /* or NULL */
};

/* The parts of an IPC call's round trip, which add up to it. */
enum ipc_part {
	IPC_QUEUED,    /* until a server has the call, and has been woken */
	IPC_WORK,      /* the server ran, or the client on its way back */
	IPC_NESTED,    /* the server was in a call of its own */
	IPC_PREEMPTED, /* it was ready or interrupted, or the client was once answered */
	IPC_BLOCKED,   /* it waited for anything else */
	IPC_PARTS,
};

struct dispatch;

struct interval {
	enum interval_kind kind;
	enum outcome outcome;
	struct subject subject;
	uint64_t from_ns;
	uint64_t until_ns; /* across a gap it may have ended earlier: see interval_shown_until_ns()
			    */
	uint64_t cut_ns;   /* how much the window took off its beginning */

	/*
	 * Its value, a length in ns or a level, lies between these. One that is not known at all is
	 * from 0 to unknown.
	 */
	uint64_t least;
	uint64_t most;

	/* Each of these may be unknown. */
	uint64_t cpu_ns;    /* its thread's own time on a CPU, without interrupts */
	uint64_t pmc[2];    /* what the counters gained in that time */
	uint64_t period_ns; /* from the beginning of its subject's previous one to its own */
	uint64_t ip;	    /* of the entry that began it */
	uint64_t amount;    /* the bytes of a block; the number of a message */

	const struct tb_thread *thread; /* whose time it is; NULL for what `cpu` did */
	const struct tb_thread
		*peer; /* the holder of an awaited lock; a sender; a server; or NULL */
	uint32_t cpu;
	uint32_t far_cpu; /* whose clock gave its other end, or TB_ALL_CPUS */
	uint32_t counter_set;
	uint32_t depth; /* of a span, a fault or an IPC call: how many of its thread's it is in */

	bool is_new;  /* it is known to begin within the trace and the window, and so is counted */
	bool open;    /* its end is not seen, so `most` is only what it has come to so far */
	bool resumed; /* it may be the rest of its subject's previous one, which a gap cut */
	bool nested;  /* another of its subject covers the same time, so it adds to no total */
	bool hidden;  /* of a system call, a fault or an IPC call: the entry that began it is */

	union {
		const struct dispatch *dispatch; /* INTERVAL_READY with a history; for the call */
		struct {
			uint64_t deadline_ns; /* from its release; or unknown */
			uint64_t late_ns; /* how long its wake-up was held up after its release */
		} job;			  /* INTERVAL_DEADLINE */
		struct {
			uint64_t id;
			uint32_t type;
		} span; /* INTERVAL_SPAN: its span_key */
		struct {
			uint64_t capacity; /* or unknown; of a stack, its size */
			uint64_t address;  /* of a block, or unknown */
		} level;		   /* INTERVAL_BLOCK, and the readings of levels */
		struct {
			uint64_t bits;
			uint32_t type;
		} value; /* READING_VALUE: for decode_value() */
		struct {
			uint64_t address; /* of a fault */
			int64_t result;
			bool has_result;
		} kernel; /* INTERVAL_SYSCALL and INTERVAL_FAULT */
		struct {
			uint64_t parts_ns[IPC_PARTS]; /* in the window; all known, or all unknown */
			uint64_t endpoint;	      /* or unknown */
			int64_t error;
			bool answered;
		} ipc;
	} detail;
};

/* A job goes on through a wait for a lock or for a server's reply. */
static inline bool wait_is_in_job(uint32_t reason)
{
	return reason == TB_WAIT_LOCK || reason == TB_WAIT_REPLY;
}

static inline bool is_at_least(const struct interval *interval)
{
	return interval->open || interval->least != interval->most;
}

/* Up to when it is known to have lasted. */
static inline uint64_t interval_shown_until_ns(const struct interval *interval)
{
	return interval->most == TB_UNKNOWN && interval->kind != INTERVAL_IRQ &&
			       !kind_is_reading(interval->kind)
		       ? interval->from_ns + interval->least
		       : interval->until_ns;
}

/*
 * The time by which `why --at` finds it: its beginning. A job begins together with a delay, which
 * has that time already, so a job goes by the nanosecond after.
 */
static inline uint64_t interval_at_ns(const struct interval *interval)
{
	return interval->from_ns - interval->cut_ns +
	       (interval->kind == INTERVAL_JOB || interval->kind == INTERVAL_DEADLINE);
}

/* An INTERVAL_DEADLINE, taken from when its wake-up was due. */
static inline struct interval job_from_release(const struct interval *job)
{
	struct interval whole = *job;

	whole.from_ns -= job->detail.job.late_ns;
	whole.least += job->detail.job.late_ns;
	whole.most += job->most == TB_UNKNOWN ? 0 : job->detail.job.late_ns;
	return whole;
}

/* The part of it in which its thread waited, was ready or was interrupted; or unknown. */
static inline uint64_t off_cpu_ns(const struct interval *interval)
{
	return interval->cpu_ns <= interval->least ? interval->least - interval->cpu_ns
						   : TB_UNKNOWN;
}

static inline struct subject thread_subject(const struct tb_thread *thread)
{
	return (struct subject){ thread->index, thread->id, thread->name };
}

/*
 * Makes it one that is seen whole, and of which nothing else is known yet. GCC would clear an
 * initialiser of this size with `rep stos`, and copy a returned one, each of which stalls the CPU.
 */
static ALWAYS_INLINE void set_interval(struct interval *it, enum interval_kind kind,
				       struct subject subject, uint64_t from_ns, uint64_t until_ns)
{
	it->kind = kind;
	it->outcome = OUTCOME_PLAIN;
	it->subject = subject;
	it->from_ns = from_ns;
	it->until_ns = until_ns;
	it->cut_ns = 0;
	it->least = it->most = until_ns - from_ns;
	it->cpu_ns = it->pmc[0] = it->pmc[1] = it->period_ns = it->ip = it->amount = TB_UNKNOWN;
	it->thread = it->peer = NULL;
	it->cpu = it->far_cpu = TB_ALL_CPUS;
	it->counter_set = it->depth = 0;
	it->is_new = true;
	it->open = it->resumed = it->nested = it->hidden = false;
	memset(&it->detail, 0, sizeof(it->detail));
}

static inline struct interval interval_of(enum interval_kind kind, struct subject subject,
					  uint64_t from_ns, uint64_t until_ns)
{
	struct interval interval;

	set_interval(&interval, kind, subject, from_ns, until_ns);
	return interval;
}

/* One of which the trace shows only that it was under way at that time. */
static inline struct interval unknown_interval(enum interval_kind kind, struct subject subject,
					       uint64_t time_ns)
{
	struct interval interval = interval_of(kind, subject, time_ns, time_ns);

	interval.most = TB_UNKNOWN;
	interval.is_new = false;
	return interval;
}

#endif
