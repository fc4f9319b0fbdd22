/*
 * The reader library: open a source, register consumers, process.
 *
 * A trace belongs to one thread at a time; separate traces share nothing. Structs that you fill
 * start with their size. Structs that the library hands you may grow at the end, and last only for
 * the call, but the threads and strings that they point to last until tb_trace_close().
 *
 * Later releases may add values to any enum and bits to any flags: pass over those that you do not
 * know. This release refuses, with TB_E_USAGE, a flag or a member that it does not know.
 */
#ifndef TBUF_READER_H
#define TBUF_READER_H

#include "format.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow" /* for C++: a function has the name of its struct */

/* The release of these headers. */
#define TB_VERSION "1.1.0"

/* What the trace does not show. An unknown thread or text is NULL. */
#define TB_UNKNOWN UINT64_MAX
#define TB_UNKNOWN_PRIORITY INT32_MIN
#define TB_UNKNOWN_STATE UINT32_MAX

/* Errors */

enum tb_status {
	TB_OK = 0,
	TB_E_USAGE = -1,  /* a wrong argument or setting, or a call out of turn */
	TB_E_INPUT = -2,  /* the source is not a trace, or is damaged beyond use */
	TB_E_SYSTEM = -3, /* the operating system refused */
	TB_E_MEMORY = -4,
	TB_E_UNSUPPORTED = -5, /* this source, or this build, cannot do that */
	TB_E_NO_DATA = -6,     /* the trace holds no event of the kind that was asked for */
};

/*
 * A function that takes one returns its status, and fills it in on failure. It may be NULL. The
 * caller provides the room, so this struct never grows.
 */
struct tb_error {
	int status;
	char message[508]; /* one line: the source, the cause, and the next thing to try */
};

/* What a trace holds */

/* One life of a thread: an id that exits and is created again is another. Each CPU has its idle. */
struct tb_thread {
	uint64_t id;	  /* 0: idle */
	const char *name; /* the latest so far */
	uint32_t index;	  /* counts the trace's threads from 0, for your own arrays */
	int32_t priority; /* the latest so far */
};

#define TB_RECORD_HIDDEN 0x01u
#define TB_RECORD_LATE 0x02u	/* it turned up after later entries of other CPUs */
#define TB_RECORD_IMPLIED 0x04u /* not an event: a name that the source held elsewhere */
#define TB_RECORD_NO_NUMBER 0x10u
#define TB_RECORD_NO_TSC 0x20u
#define TB_RECORD_NO_IP 0x40u
#define TB_RECORD_NO_CTX 0x80u
#define TB_RECORD_NO_PMC 0x100u
#define TB_RECORD_NO_KCLOCK 0x200u
#define TB_RECORD_NO_TIME 0x400u /* time_ns only keeps it in its place */
#define TB_RECORD_NO_CPU 0x800u

/* An entry, decoded, with its continuations joined to it. format.h says what each type carries. */
struct tb_record {
	uint64_t time_ns;
	uint64_t number; /* widened */
	uint64_t tsc;	 /* widened */
	uint64_t ip;
	uint64_t ctx;
	const uint64_t *words; /* the payload */
	uint32_t word_count;   /* at least TB_FIRST_WORDS */
	uint32_t kind;	       /* as in struct tb_entry */
	uint32_t pmc[2];
	uint32_t kclock;
	uint32_t cpu;
	uint32_t flags; /* TB_RECORD_* */
	uint32_t slots; /* how many it took in its ring */
};

enum tb_gap_cause {
	TB_GAP_OVERWRITTEN, /* the ring lapped the reader, or wrapped before it came */
	TB_GAP_DROPPED,	    /* the writer had no room */
	TB_GAP_TORN,	    /* never finished, or damaged */
	TB_GAP_MISSING,	    /* not in this dump, stream or file */
	TB_GAP_CLEARED,
	TB_GAP_PAUSED, /* frozen, or some classes were switched */
};

#define TB_ALL_CPUS UINT32_MAX

/*
 * A stretch in which events may be missing. It is delivered where it begins, and lasts until that
 * CPU's next entry. One that is cleared or paused is instead a single break in the whole trace.
 */
struct tb_gap {
	uint64_t time_ns;  /* its place among the entries */
	uint64_t from_ns;  /* unknown: since before the trace */
	uint64_t until_ns; /* unknown: to the end, or not known yet */
	uint64_t count;	   /* of slots, or unknown */
	uint32_t cpu;	   /* or TB_ALL_CPUS */
	uint32_t cause;	   /* tb_gap_cause */
	uint32_t classes;  /* the TB_CLASS_* that it touches */
};

/* A switch as it was logged. */
struct tb_switch_event {
	uint64_t time_ns;
	uint64_t number; /* of its entry */
	uint32_t cpu;
	uint32_t flags; /* TB_RECORD_* */
	const struct tb_thread *prev;
	const struct tb_thread *next;
	int32_t prev_priority;
	int32_t next_priority;
	uint32_t prev_state; /* tb_thread_state */
};

/* A switch in 16 bytes, for ever. The incoming thread is the next one's outgoing thread. */
struct tb_compact_switch {
	uint64_t wait_ns;   /* the incoming thread's, as in struct tb_switch_data */
	uint32_t offset_ns; /* from the batch's time */
	int16_t priority;   /* these three are the outgoing thread's; INT16_MIN if unknown */
	uint8_t thread;	    /* its place in the batch's table */
	uint8_t state;	    /* tb_thread_state, which says why it waits */
};

/* Switches of one CPU, in order and with no gap between them. */
struct tb_compact_batch {
	uint64_t time_ns;
	uint64_t since_ns; /* when the first outgoing thread came in; unknown after a gap */
	const struct tb_compact_switch *switches;
	const struct tb_thread *const *threads;
	const struct tb_thread *next; /* the last switch's incoming thread */
	uint32_t count;
	uint32_t thread_count;
	uint32_t cpu;
};

/* A switch, joined with the incoming thread's wait before it and its run after it. */
struct tb_switch_data {
	uint64_t index; /* counts switches in time order; they are delivered as their runs end */
	uint64_t time_ns;
	uint64_t number; /* of its entry */
	uint32_t cpu;
	uint32_t flags; /* TB_RECORD_* */
	const struct tb_thread *prev;
	const struct tb_thread *next;
	const struct tb_thread *readier;
	const char *prev_name; /* the names at that time */
	const char *next_name;
	const char *readier_name;
	int32_t prev_priority;
	int32_t next_priority;
	uint32_t prev_state;  /* tb_thread_state */
	uint32_t wait_state;  /* how `next` last left a CPU */
	uint32_t end_state;   /* how it left this time */
	bool readied_in_irq;  /* then `readier` was only interrupted */
	uint64_t readier_irq; /* that interrupt */
	uint64_t wait_ns;
	uint64_t ready_ns;
	uint64_t run_ns;
	uint64_t irq_ns;      /* the part of the run spent in the interrupts that were traced */
	uint64_t pmc[2];      /* what the counters gained in the run */
	uint32_t counter_set; /* differs where the counters had other readers */
};

/* A ready event as it was logged. */
struct tb_ready_event {
	uint64_t time_ns;
	uint64_t number;
	uint32_t cpu;
	uint32_t flags;
	const struct tb_thread *thread;
	const struct tb_thread *readier;
	uint64_t irq;
	bool in_irq; /* then `readier` was only interrupted */
};

enum tb_ready_effect {
	TB_READY_WOKE,	    /* the thread was waiting, or unseen */
	TB_READY_DEFERRED,  /* it was running, and this made it ready once it left */
	TB_READY_REDUNDANT, /* it changed nothing */
	TB_READY_UNJUDGED,  /* in legacy data, which infers nothing */
};

/* A ready event, joined with the switch that followed. */
struct tb_ready_data {
	uint64_t index; /* counts ready events in time order; they are delivered as they complete */
	uint64_t time_ns;
	uint64_t number;
	uint32_t cpu;
	uint32_t flags;
	const struct tb_thread *thread;
	const struct tb_thread *readier;
	const char *name;
	const char *readier_name;
	uint32_t effect; /* tb_ready_effect */
	bool in_irq;
	uint64_t irq;
	uint64_t latency_ns; /* from becoming ready to running */
};

/* One interrupt, delivered at its end. */
struct tb_irq_data {
	uint64_t time_ns;
	uint64_t irq;
	const struct tb_thread *thread; /* the one interrupted */
	uint32_t cpu;
	uint32_t depth; /* how many it was nested in */
	uint64_t total_ns;
	uint64_t self_ns; /* without those nested in it */
	uint64_t pmc[2];  /* likewise */
	uint32_t counter_set;
	bool has_exit; /* else a switch or an outer exit ended it, and its times are upper bounds */
};

/* A stack of last branches. */
struct tb_branch_event {
	uint64_t time_ns;
	uint64_t number;
	uint32_t cpu; /* TB_ALL_CPUS if unknown */
	uint32_t flags;
	const struct tb_thread *thread;
	uint64_t ip;			  /* the address that was sampled */
	const struct tb_branch *branches; /* the newest first */
	uint32_t count;
};

/* Opening */

struct tb_trace;

#define TB_OPEN_FOLLOW 0x1u /* wait for more of a live source, until tb_trace_stop() */
#define TB_OPEN_WRITE 0x2u  /* for hiding and control */
/* With FOLLOW: be the one reader that frees a discarding ring, and wait longer for slow writers. */
#define TB_OPEN_DRAIN 0x4u

struct tb_open_options {
	size_t size;
	uint32_t flags; /* TB_OPEN_* */
	/* The command line's source options, such as "offset": keys and values, then NULL. */
	const char *const *settings;
	/* Hears of damage and repairs as they are found. tb_trace_warning() has them too. */
	void (*warn)(void *user, const char *message);
	void *user;
	/* Hears each line that the target printed among a stream's frames, as it came. */
	void (*console)(void *user, const char *line);
};

/*
 * `source` is a path, "-", or "scheme:..." as on the command line. `options` may be NULL, and is
 * copied. `*trace` is yours to close, or NULL on failure.
 */
int tb_trace_open(const char *source, const struct tb_open_options *options,
		  struct tb_trace **trace, struct tb_error *error);

/* Frees the trace and all that it handed out. NULL is allowed. Not from a consumer. */
void tb_trace_close(struct tb_trace *trace);

/* Consuming */

enum tb_stream {
	TB_STREAM_ENTRIES,	     /* struct tb_record, once the scheduler's model has seen it */
	TB_STREAM_SWITCH_DATA,	     /* struct tb_switch_data */
	TB_STREAM_READY_DATA,	     /* struct tb_ready_data */
	TB_STREAM_IRQ_DATA,	     /* struct tb_irq_data */
	TB_STREAM_SWITCH_EVENTS,     /* struct tb_switch_event */
	TB_STREAM_COMPACT_SWITCHES,  /* struct tb_compact_batch */
	TB_STREAM_READY_EVENTS,	     /* struct tb_ready_event */
	TB_STREAM_LEGACY_READY_DATA, /* struct tb_ready_data; see TB_READY_DATA_LEGACY */
	TB_STREAM_BRANCHES,	     /* struct tb_branch_event */
};

enum tb_schedule {
	TB_FIRST_PASS,
	TB_SECOND_PASS, /* the same events again, once the pending results can be read */
};

enum tb_next {
	TB_CONTINUE,
	TB_CANCEL, /* no more for this consumer but its end */
	TB_STOP,   /* no more for any */
};

/* Each member may be NULL. Consumers are called in the order in which they were registered. */
struct tb_consumer {
	size_t size;
	void *user;
	enum tb_next (*begin)(void *user);
	enum tb_next (*event)(void *user, const void *event); /* of the stream's type */
	enum tb_next (*gap)(void *user, const struct tb_gap *gap);
	enum tb_next (*idle)(void *user); /* a live source has nothing new just now */
	void (*end)(void *user);
	enum tb_schedule schedule;
};

/* Copies `consumer`. Call it before processing. */
int tb_trace_consume(struct tb_trace *trace, enum tb_stream stream,
		     const struct tb_consumer *consumer, struct tb_error *error);

/* The same, for a consumer that is just a callback. */
int tb_trace_on_entries(struct tb_trace *trace, enum tb_schedule schedule,
			enum tb_next (*callback)(void *user, const struct tb_record *record),
			void *user, struct tb_error *error);
int tb_trace_on_gaps(struct tb_trace *trace, enum tb_schedule schedule,
		     enum tb_next (*callback)(void *user, const struct tb_gap *gap), void *user,
		     struct tb_error *error);
int tb_trace_on_switch_events(struct tb_trace *trace, enum tb_schedule schedule,
			      enum tb_next (*callback)(void *user,
						       const struct tb_switch_event *event),
			      void *user, struct tb_error *error);
int tb_trace_on_compact_switches(struct tb_trace *trace, enum tb_schedule schedule,
				 enum tb_next (*callback)(void *user,
							  const struct tb_compact_batch *batch),
				 void *user, struct tb_error *error);
int tb_trace_on_switch_data(struct tb_trace *trace, enum tb_schedule schedule,
			    enum tb_next (*callback)(void *user, const struct tb_switch_data *data),
			    void *user, struct tb_error *error);
int tb_trace_on_ready_events(struct tb_trace *trace, enum tb_schedule schedule,
			     enum tb_next (*callback)(void *user,
						      const struct tb_ready_event *event),
			     void *user, struct tb_error *error);
int tb_trace_on_branches(struct tb_trace *trace, enum tb_schedule schedule,
			 enum tb_next (*callback)(void *user, const struct tb_branch_event *event),
			 void *user, struct tb_error *error);

/*
 * Reads the source to its end; call it once. On an error, what came before it has been delivered.
 * There is no second pass after an error or TB_STOP. It may need a temporary file in $TMPDIR.
 */
int tb_trace_process(struct tb_trace *trace, struct tb_error *error);

/* Has processing deliver what a live source holds now, and end. Safe in a signal handler. */
void tb_trace_stop(struct tb_trace *trace);

/* Marks an entry in a source opened with TB_OPEN_WRITE. TB_E_INPUT if it is no longer there. */
int tb_trace_hide(struct tb_trace *trace, const struct tb_record *record, bool hidden,
		  struct tb_error *error);

/* Pending results: request, process, then read. They last until tb_trace_close(). */

struct tb_pending;

/* A row for each ready event, whose latency runs from it to the thread's next switch-in. */
#define TB_READY_DATA_LEGACY 0x1u

/* Call them before processing. `flags` is 0 or TB_READY_DATA_LEGACY. See profile.h too. */
int tb_switch_data_request(struct tb_trace *trace, struct tb_pending **pending,
			   struct tb_error *error);
int tb_ready_data_request(struct tb_trace *trace, uint32_t flags, struct tb_pending **pending,
			  struct tb_error *error);

/*
 * TB_E_USAGE until the first pass has ended. TB_E_NO_DATA if such events were not traced, which is
 * not the same as a count of 0.
 */
int tb_pending_count(struct tb_pending *pending, size_t *count, struct tb_error *error);

/* Rows are in time order. NULL after the last, too early, or from a result of the other kind. */
const struct tb_switch_data *tb_pending_switch(struct tb_pending *pending, size_t index);
const struct tb_ready_data *tb_pending_ready(struct tb_pending *pending, size_t index);

/* Asking. During processing the answers are as of the entry being delivered. */

struct tb_trace_info {
	const char *form; /* what the source was taken for */
	uint32_t cpus;
	bool low_is_urgent; /* a smaller priority number wins the CPU */
	uint64_t first_ns;
	uint64_t last_ns;
	uint64_t common_ns;	  /* from here all rings have entries; before, some had wrapped */
	uint64_t common_until_ns; /* last_ns, or where the first ring that discards became full */
	const char *counter[2];	  /* their names */
};

struct tb_cpu_info {
	uint64_t events;
	uint64_t delivered; /* slots. With `lost`, all that were written */
	uint64_t lost;
	uint64_t gaps;
	uint64_t first_ns;
	uint64_t last_ns;
	const struct tb_thread *running;
	uint32_t irq_depth;
	uint64_t irq; /* the innermost */
};

/* Never NULL. Good until the next call. */
const struct tb_trace_info *tb_trace_info(struct tb_trace *trace);

/* NULL if there is no such CPU. Good until the next call. */
const struct tb_cpu_info *tb_trace_cpu(struct tb_trace *trace, uint32_t cpu);

/* The thread that `id` stands for just now; `cpu` chooses among the idle ones. NULL if unseen. */
const struct tb_thread *tb_trace_thread(struct tb_trace *trace, uint32_t cpu, uint64_t id);

/* The name of an interrupt, object, event or field: `kind` is a tb_name_kind. NULL if none. */
const char *tb_trace_name(struct tb_trace *trace, uint32_t kind, uint64_t id);

/* The text of a string id: a format, or the name of a span or a value. NULL if unknown. */
const char *tb_trace_string(struct tb_trace *trace, uint32_t id);

/* The warnings so far, from 0; NULL after the last. */
const char *tb_trace_warning(struct tb_trace *trace, size_t index);

#pragma GCC diagnostic pop
#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
