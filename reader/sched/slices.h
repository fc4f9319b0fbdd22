/*
 * What the scheduling model knows, as each thread's state and as slices of time. Totals, pictures
 * and exports are made from these, so that none of them needs rules of its own.
 *
 * A slice is delivered when it ends, or when the trace stops showing it. One that lacks
 * `begin_seen` or `end_seen` is a part of something longer: its length is only an "at least". Time
 * that no slice covers is unknown.
 */
#ifndef READER_SCHED_SLICES_H
#define READER_SCHED_SLICES_H

#include <tbuf/reader.h>

#include "reader/sched/streams/upcoming.h"

struct time_range {
	uint64_t from_ns;
	uint64_t until_ns;
};

static inline uint64_t later(uint64_t a_ns, uint64_t b_ns)
{
	return a_ns > b_ns ? a_ns : b_ns;
}

static inline uint64_t earlier(uint64_t a_ns, uint64_t b_ns)
{
	return a_ns < b_ns ? a_ns : b_ns;
}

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
	/* The tb_thread_state in which it last left, made more exact by its tb_block(). */
	uint32_t reason;
	/*
	 * What it waits for, or unknown. A running or ready thread has one from its tb_block()
	 * until it gets the object or has waited for it, as when it spins on a lock.
	 */
	uint64_t object;
	struct block_call block; /* which named `object`, if that is known */
};

/* A thread, or idle, held a CPU. The interrupts that came meanwhile are included. */
struct run_slice {
	const struct tb_thread *thread;
	uint64_t from_ns;
	uint64_t until_ns;
	uint64_t pmc[2]; /* what the counters gained, as far as they were read; or unknown */
	uint32_t counter_set;
	uint32_t cpu;
	uint32_t end_state; /* the tb_thread_state in which it left, or unknown */
	bool begin_seen;
	bool end_seen;
	bool irqs_seen; /* no interrupt in it can have gone unlogged */
};

/* A thread was ready, or waited. The beginning is always seen. */
struct wait_slice {
	const struct tb_thread *thread;
	uint64_t from_ns;
	uint64_t until_ns;
	uint64_t object;   /* of a wait: what it was for, or unknown */
	uint32_t reason;   /* of a wait: its tb_thread_state, which a new thread's lacks */
	uint32_t cpu;	   /* where it then ran, or else last ran; TB_ALL_CPUS if it never has */
	uint32_t woken_on; /* the CPU whose ready event began it, or TB_ALL_CPUS */
	uint32_t from_cpu; /* whose clock gave `from_ns` */
	bool ready;
	bool end_seen; /* a wait ended in a ready event or an exit; a ready time in a run */
};

/* An interrupt held a CPU, with none nested in it. It lies within one run, or outside all. */
struct irq_slice {
	const struct tb_thread *thread; /* whose run that is, or NULL */
	uint64_t from_ns;
	uint64_t until_ns;
	uint64_t irq;
	/* In the last slice of an interrupt that is not seen whole, its own time; else unknown. */
	uint64_t at_least_ns;
	uint64_t entered_ns; /* unknown if its entry was not seen */
	uint32_t cpu;
};

/* A lock was held. Any thread may have released it. */
struct hold_slice {
	const struct tb_thread *owner; /* who acquired it; NULL for an interrupt, or if unknown */
	uint64_t from_ns;
	uint64_t until_ns;
	uint64_t lock;
	uint64_t ip; /* of the acquire, or unknown */
	uint32_t cpu;
	bool end_seen;
	bool nested; /* its owner held the lock already */
};

/* The entry that began a hold. */
struct acquire {
	uint64_t time_ns;
	uint64_t number;
	uint64_t tag; /* as given to trace_tag_acquire(); a checkpoint does not keep it */
	uint32_t cpu;
	bool in_trace; /* false for a hold that is older than the trace */
};

/* A thread's CPU time is shared out twice: between the modes, and between itself and lenders. */
enum charged_to {
	CHARGED_USER,
	CHARGED_KERNEL,
	CHARGED_NO_MODE, /* the trace does not show which */
	CHARGED_LENDER,
	CHARGED_NO_LENDER,
};

/*
 * All of a thread's CPU time since its last charge of the same sort: the runs that have been
 * delivered since, and the part of the run under way that is given here. Interrupts are in none.
 */
struct cpu_charge {
	const struct tb_thread *thread;
	const struct tb_thread *lender; /* the first of a chain */
	enum charged_to to;
	uint32_t cpu; /* of the run under way; TB_ALL_CPUS if there is none */
	uint64_t from_ns;
	uint64_t until_ns;
};

struct thread_space {
	uint64_t id; /* or unknown */
	char name[TB_SPACE_NAME_BYTES + 1];
	bool has_moved; /* the thread has run in another space before, so not all its time is this
			   one's */
};

/* An IPC call that has had no reply yet. */
struct ipc_call {
	/* Who has it. Until then, whom it names, or who alone has served its endpoint; or NULL. */
	const struct tb_thread *server;
	uint64_t from_ns;
	uint64_t delivered_ns; /* the last time; unknown if it has not been */
	uint64_t endpoint;     /* unknown for a call to a thread */
	uint64_t label;
	uint64_t ip;
};

/* Of one client. */
#define MAX_NESTED_CALLS 3u

/* The streams of slices follow the library's own in the numbering. */
#define STREAM_RUNS ((enum tb_stream)(TB_STREAM_BRANCHES + 1))
#define STREAM_WAITS ((enum tb_stream)(TB_STREAM_BRANCHES + 2))
#define STREAM_IRQ_SLICES ((enum tb_stream)(TB_STREAM_BRANCHES + 3))
#define STREAM_HOLDS ((enum tb_stream)(TB_STREAM_BRANCHES + 4))
#define STREAM_CHARGES ((enum tb_stream)(TB_STREAM_BRANCHES + 5))
#define STREAM_UPCOMING ((enum tb_stream)(TB_STREAM_BRANCHES + 6))
#define STREAM_COUNT (TB_STREAM_BRANCHES + 7)

/* Each handler may be NULL, and gets a slice of its own type. */
struct slice_handlers {
	void *user;
	enum tb_next (*run)(void *user, const void *slice);
	enum tb_next (*wait)(void *user, const void *slice);
	enum tb_next (*irq)(void *user, const void *slice);
	enum tb_next (*hold)(void *user, const void *slice);
	enum tb_next (*charge)(void *user, const void *charge);
	enum tb_next (*upcoming)(void *user, const void *upcoming); /* it only prefetches */
};

#endif
