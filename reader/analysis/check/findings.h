/*
 * What looks wrong in a trace, with no budget to go by. docs/findings.md states each rule.
 *
 * A kind of finding is a value of enum finding_kind, and a row of finding_rules[] in
 * view/finding_row.c. Its detector has a file here, and gives each case to findings_add().
 */
#ifndef READER_ANALYSIS_CHECK_FINDINGS_H
#define READER_ANALYSIS_CHECK_FINDINGS_H

#include <stdlib.h>

#include "reader/analysis/intervals/intervals.h"
#include "reader/analysis/why/breakdown.h"
#include "reader/base/text.h"

/* The most different findings that are kept. Further ones are only counted. */
#define MAX_FINDINGS 1000u

enum finding_kind {
	FINDING_DEADLOCK,
	FINDING_CALL_CYCLE,
	FINDING_INVERSION,
	FINDING_STARVED,
	FINDING_STORM,
	FINDING_IDLE,
	FINDING_MASKED,
	FINDING_SLOW_IRQ,
	FINDING_HANG,
	FINDING_MISSED_PERIOD,
	FINDING_SLOW_SPAN,
	FINDING_OVERFLOW,
	FINDING_LEAK,
	FINDING_FULL_STACK,
	FINDING_HOOK,
	FINDING_CLOCK,
	FINDING_KINDS,
};

/* Findings are listed by rank, and within one rank the most severe first. */
enum finding_rank {
	RANK_STOPPED, /* threads that will not go on. These are kept beyond MAX_FINDINGS */
	RANK_DELAY,
	RANK_MEMORY,
	RANK_FAULT, /* of the tracing and not of the system. Likewise kept */
};

/* A finding may be the effect of one whose kind lies deeper, and so comes earlier here. */
enum story_depth {
	STORY_NONE, /* it always stands alone */
	STORY_DEADLOCK,
	STORY_HANG,
	STORY_MASKING,
	STORY_CALLBACK,
	STORY_INTERRUPT,
	STORY_INVERSION,
	STORY_SYMPTOM,
};

struct party {
	const struct tb_thread *thread;
	const char *name;
	int32_t priority;
};

/* One thread of a deadlock. The next one holds its lock, or owes it a reply as `lock.owner`. */
struct deadlocked {
	const struct tb_thread *thread;
	struct departure left;
	struct hold_slice lock;
};

/* The worst of the cases that have the same kind, threads, subject, variant and text. */
struct finding {
	enum finding_kind kind;
	uint64_t time_ns;     /* when it began, or unknown */
	uint64_t until_ns;    /* if left 0: the end of its window, or else `time_ns` */
	uint64_t duration_ns; /* or unknown */
	uint64_t severity;    /* by which cases and findings are ranked; if left 0, the duration */
	bool unfinished;      /* the duration is an "at least" */
	bool continues;	      /* it is more of the last case, and no new one */
	uint32_t cpu;
	struct dispatch dispatch; /* of the thread that it is about, if there is one */
	struct party owner;	  /* of an inversion: it had the lock */
	struct party intruder;	  /* and this one had its CPU */
	struct party victim;	  /* a thread that it held up, or whose send was refused */
	uint64_t victim_ns;	  /* for how long that one was ready meanwhile */
	bool any_thread;	  /* cases are the same whatever their threads */
	uint32_t subject_kind;	  /* the tb_name_kind of what else it is about, or 0 */
	uint64_t subject;
	const char *subject_name; /* of a subject with no such kind */
	uint64_t variant;	  /* whatever else sets findings apart, such as a lock or a CPU */
	const char *text;	  /* of a fault */
	uint64_t every;		  /* it recurs in one run of each so many; 0 if not */
	bool may_be_stall;	  /* a host that stopped the CPU would give the same evidence */
	union {
		struct {
			uint64_t count;
			uint64_t irq_ns;
		} storm;
		struct {
			uint64_t tick; /* that came late; unknown for a logged section */
			uint64_t period_ns;
			bool cpu_stalls; /* so some of its length may be the host's */
		} masked;
		struct {
			uint64_t usual_ns; /* the median; unknown if this is no outlier */
			uint64_t count;	   /* of all lengths */
			bool elapsed;	   /* they include any waits */
		} slow;
		struct {
			uint64_t jobs;	     /* before this one */
			uint64_t longest_ns; /* of their CPU times */
		} hang;
		struct {
			uint64_t deadline_ns;
			uint64_t late_ns; /* of its wake-up */
		} missed;
		struct {
			uint64_t capacity; /* or unknown */
			uint64_t ip;	   /* of the send */
			bool from_empty;   /* the range begins with the queue empty, and not with a
					      receive */
		} overflow;
		struct {
			uint64_t blocks; /* 0 if only the level is logged */
			uint64_t bytes;
			uint64_t used; /* at the end; this and the next may be unknown */
			uint64_t capacity;
		} leak;
		struct {
			uint64_t free_bytes;
			uint64_t size; /* or unknown */
		} stack;
	};
	ARRAY(struct deadlocked) cycle;

	/* Filled in by findings_add(). */
	enum finding_rank rank;
	uint64_t cases;
	size_t order;		    /* in which it was first found */
	struct breakdown breakdown; /* only the worst findings keep its parts */
	struct part blame;	    /* of the breakdown; of no length if that is not known */
	struct departure wait;	    /* the thread's longest in the breakdown */
	uint64_t wait_ns;

	/* In the finished list, a story's effects follow its root. */
	const struct finding *cause; /* that root, or NULL */
	size_t effects;
};

/* One case of a finding that may explain others. */
struct cause_case {
	size_t order; /* of the finding */
	struct time_range range;
	uint64_t thread; /* the culprit's id, or unknown */
	uint32_t cpu;
};

struct findings;

/* Each member may be 0. `state` is `state_size` bytes, which start zeroed. */
struct detector {
	size_t state_size;
	/*
	 * A host that stops the CPU could give the same evidence. Where one may, a finding needs a
	 * rhythm or a cause, unless confirm() has other grounds and clears `may_be_stall`.
	 */
	bool by_time_alone;
	/* Registers its own consumers, which come after those of the history. */
	int (*attach)(struct findings *findings, void *state, struct tb_error *error);
	/*
	 * Gets each wait for a lock or a reply, each delay of LEAST_DELAY_NS or more, and each wait
	 * or delay that the trace ends in. `window` ends with `dispatch`.
	 */
	void (*delay)(struct findings *findings, void *state, const struct dispatch *dispatch,
		      struct window window);
	/* Gets the intervals of these KIND_BIT()s, and with `findings->ending` the open ones. */
	uint32_t intervals;
	void (*take)(struct findings *findings, void *state, const struct interval *interval);
	/* The model forgets an exited thread, whose index will be used again. */
	void (*forget)(void *state, const struct tb_thread *thread);
	void (*finish)(struct findings *findings, void *state); /* after processing */
	/*
	 * After every finish(): whether the whole trace bears a finding out. It may add evidence.
	 */
	bool (*confirm)(const struct findings *findings, void *state, struct finding *finding);
	void (*free)(void *state); /* what the state points to */
};

#define LEAST_DELAY_NS 1000000u

static inline bool waited_for_lock(const struct dispatch *dispatch)
{
	return dispatch->left.state == TB_WAIT_LOCK && dispatch->wakeup.dispatch != NO_LINK;
}

static inline bool waited_for_server(const struct dispatch *dispatch)
{
	return dispatch->left.state == TB_WAIT_REPLY && dispatch->wakeup.dispatch != NO_LINK;
}

struct finding_rule {
	const char *name;
	enum finding_rank rank;
	enum story_depth depth;
	const struct detector *detector; /* NULL if another kind's finds this one too */
	/* The culprit and the evidence, as sentences. */
	void (*tell)(struct text *text, struct tb_trace *trace, const struct finding *finding);
	/* A command that shows it. */
	void (*show)(struct text *text, struct tb_trace *trace, const struct finding *finding);
};

struct detector_run {
	struct findings *findings;
	const struct detector *detector;
	void *state;
};

/* Starts zeroed, apart from the first four members. */
struct findings {
	struct history *history;
	const struct scope *scope;
	const struct finding_rule *rules; /* one for each kind */
	struct intervals *intervals;	  /* attached after the findings; or NULL */

	ARRAY(struct finding) list;
	struct map places; /* hash of what makes findings the same -> index in the list, plus 1 */
	uint64_t left_out;
	uint64_t explaining; /* how many occupants were read to settle breakdowns */
	struct detector_run runs[FINDING_KINDS];
	const struct tb_thread *unpinned; /* of the latest finding since findings_keep() */
	bool ending;			  /* the trace has been read to its end */
	ARRAY(struct cause_case) causes;  /* a ring of the latest */
	uint64_t cause_count;
	bool cpu_stalls;
	uint64_t excused; /* findings that were dropped for that */
};

/* After the history has been attached. */
int findings_attach(struct findings *findings, struct tb_error *error);

/*
 * Settles the breakdown and the blame of the worst. The others follow, worst first, for as long as
 * that costs no more than reading the history once.
 */
void findings_settle(struct findings *findings);

/* After processing: adds what the trace's end shows, and puts the worst first. */
void findings_finish(struct findings *findings);

/* Carries the findings through a sweep of exited threads. */
void findings_keep(struct findings *findings);

/* False if the thread must stay, since its last intervals have just given a finding. */
bool findings_release(struct findings *findings, const struct tb_thread *thread);

void findings_free(struct findings *findings);

/* Frees what the finding points to. */
static inline void finding_free(struct finding *finding)
{
	breakdown_free(&finding->breakdown);
	free(finding->cycle.items);
}

/* For the detectors. */

/* Drops what is not confirmed, settles the breakdowns, and puts the worst story first. */
void findings_rank(struct findings *findings);

/* Takes the finding's cycle over. Its breakdown is of `window`, if that is not NULL. */
void findings_add(struct findings *findings, struct finding finding, const struct window *window);

/*
 * For a finding that lasts until now: notes the woken thread that it has kept from its CPU longest.
 */
void findings_note_victim(const struct findings *findings, struct finding *finding);

/* These two take NULL too. */
static inline struct party party_of(const struct tb_thread *thread)
{
	return thread ? (struct party){ thread, thread->name, thread->priority }
		      : (struct party){ 0 };
}

/* For a finding that is about a thread, and no one dispatch of it. */
static inline struct dispatch dispatch_of(const struct tb_thread *thread)
{
	const struct party party = party_of(thread);

	return (struct dispatch){ .thread = thread,
				  .name = party.name,
				  .priority = party.priority };
}

/* By Linux's numbers. Such a thread may compute for as long as it likes, and has no deadlines. */
static inline bool is_time_shared(struct tb_trace *trace, const struct tb_thread *thread)
{
	return tb_trace_info(trace)->low_is_urgent && thread->priority >= 100 &&
	       thread->priority < 140;
}

extern const struct detector deadlock_detector;
extern const struct detector inversion_detector;
extern const struct detector starvation_detector;
extern const struct detector storm_detector;
extern const struct detector idle_detector;
extern const struct detector masking_detector;
extern const struct detector slow_irq_detector;
extern const struct detector hang_detector;
extern const struct detector missed_period_detector;
extern const struct detector slow_span_detector;
extern const struct detector overflow_detector;
extern const struct detector leak_detector;
extern const struct detector full_stack_detector;
extern const struct detector fault_detector;

#endif
