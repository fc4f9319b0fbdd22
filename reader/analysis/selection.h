/* The part of a trace that --cpu, --thread, --space, --since and --until ask for. */
#ifndef READER_ANALYSIS_SELECTION_H
#define READER_ANALYSIS_SELECTION_H

#include "reader/base/array.h"
#include "reader/base/error.h"
#include "reader/base/units.h"

struct thread_pattern {
	const char *glob;
	uint64_t id; /* unknown unless the glob is a number */
	/* selection_has_thread() has been asked about such a thread, by either side of a diff. */
	_Atomic bool matched;
	bool of_space; /* it is for the name or the id of a thread's space */
};

/* Starts zeroed, which selects everything. */
struct selection {
	ARRAY(bool) cpus;
	ARRAY(struct thread_pattern) threads;
	struct moment since;
	struct moment until;	/* inclusive */
	struct tb_trace *trace; /* set it if there are spaces */
};

/* Adds CPUs, as in "0,2-3". */
int selection_add_cpus(struct selection *selection, const char *list, struct tb_error *error);

/* Adds a name, a glob or an id. The text must outlive the selection. */
int selection_add_thread(struct selection *selection, const char *pattern, struct tb_error *error);

/* Likewise. A thread must then be in one of the spaces, too. */
int selection_add_space(struct selection *selection, const char *pattern, struct tb_error *error);

/* Whether it has a --since or an --until. */
static inline bool selection_is_timed(const struct selection *selection)
{
	return selection->since.given || selection->until.given;
}

static inline bool selection_is_everything(const struct selection *selection)
{
	return !selection->cpus.count && !selection->threads.count &&
	       !selection_is_timed(selection);
}

/* TB_ALL_CPUS is always selected. */
bool selection_has_cpu(const struct selection *selection, uint32_t cpu);

/* `id` may be unknown, and `name` NULL. */
bool selection_has_thread(const struct selection *selection, uint64_t id, const char *name);

/* The same for one life of an id, which may have passed to a thread of another space since. */
bool selection_has_life(const struct selection *selection, const struct tb_thread *thread);

/* The window on the trace's clock, given the time of its first event: 0 to UINT64_MAX if open. */
uint64_t selection_since(const struct selection *selection, uint64_t first_ns);
uint64_t selection_until(const struct selection *selection, uint64_t first_ns);

static inline bool selection_has_time(const struct selection *selection, uint64_t first_ns,
				      uint64_t time_ns)
{
	return time_ns >= selection_since(selection, first_ns) &&
	       time_ns <= selection_until(selection, first_ns);
}

/* Lets an indexed recording skip what lies outside its times, if it has any. */
void selection_set_window(struct selection *selection, struct tb_trace *trace);

void selection_free(struct selection *selection);

#endif
