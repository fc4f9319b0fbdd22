/*
 * What the rules share whose intervals are pairs of entries, as the table of event types has them:
 * the pairing, and for those that nest in a thread, its gaps, its exit and its CPU time.
 */
#ifndef READER_ANALYSIS_INTERVALS_PAIRS_H
#define READER_ANALYSIS_INTERVALS_PAIRS_H

#include "reader/analysis/intervals/rule.h"
#include "reader/analysis/pairing.h"
#include "reader/event/types.h"

/* From `begin` until `now_ns`, as far as the pairing proves it. */
static ALWAYS_INLINE void set_paired(struct interval *interval, enum interval_kind kind,
				     struct subject subject, const struct partner *begin,
				     uint64_t now_ns)
{
	set_interval(interval, kind, subject, begin->time_ns, later(begin->time_ns, now_ns));
	interval->least = begin->least_ns;
	interval->most = begin->duration_ns;
	interval->cpu = interval->far_cpu = begin->cpu;
	interval->depth = begin->depth;
}

struct nested_opening {
	const struct tb_thread *thread; /* which may be idle; NULL in an interrupt */
	uint64_t ip;
	struct cpu_reading reading;
};

/* The state of a rule for PAIR_NESTED rows, or its first member. attach() sets the next three. */
struct nested_pairs {
	struct intervals *intervals;
	enum interval_kind kind;
	uint32_t class; /* the rows' TB_CLASS_* */
	/*
	 * Gives `interval` its subject, and whatever else is particular to it. `type` and `key` are
	 * the opening entry's type and first field. `end` is the entry that closed it, or NULL.
	 */
	void (*describe)(struct nested_pairs *pairs, struct interval *interval, uint32_t type,
			 uint64_t key, const struct tb_record *end);

	struct pairing *pairing;
	bool in_gap;
	ARRAY(struct nested_opening) openings; /* by the pairing's slot */
};

/* The rule's handlers. */
void nested_pairs_start(struct nested_pairs *pairs);
void nested_pairs_entry(void *state, const struct tb_record *record);
enum tb_next nested_pairs_gap(void *state, const struct tb_gap *gap);
void nested_pairs_visit_open(void *state);
void nested_pairs_carry(struct carrier *carrier, void *state);
void nested_pairs_pin(void *state);
void nested_pairs_free(void *state);

#define NESTED_PAIR_HANDLERS                                                                     \
	.clocks = CLOCKS_READINGS, .entry = nested_pairs_entry,                                  \
	.entry_types = { TB_EV_SWITCH, TB_EV_HANDOFF, TB_EV_THREAD_EXIT },                       \
	.gap = nested_pairs_gap, .visit_open = nested_pairs_visit_open, .pin = nested_pairs_pin, \
	.free = nested_pairs_free

#endif
