/*
 * Skipping the parts of an indexed recording that a window does not need.
 *
 * Nothing is skipped unless every consumer's `user` has been given to trace_carry(). So a consumer
 * that knows nothing of the index costs time, and never a result.
 */
#ifndef READER_TRACE_SEEK_H
#define READER_TRACE_SEEK_H

#include "reader/sched/checkpoint/threads.h"
#include "reader/source/recording/index/index_reader.h"
#include "reader/source/recording/recording.h"

/* What lasts, and so may begin in a window and be delivered long after it. */
enum reach {
	REACH_RUNS, /* and interrupts, and the rows of switches */
	REACH_WAITS,
	REACH_HOLDS,
	REACH_WAKES, /* the rows of ready events */
	REACH_CHARGES,
	REACH_CALLS,
	REACH_STRETCHES,
	REACH_INTERVALS, /* plus an interval_kind */
};

#define REACH_BIT(reach) (1u << (reach))

/* How consumers get past the entries that are skipped. Any member but `user` may be zero. */
struct carried_state {
	void *user;

	/* What they remember of earlier entries. The indexer must have a state of that name too. */
	const char *name;
	void (*carry)(struct carrier *carrier, void *user);

	/* Gets each gap that was skipped, with the number of events that its CPU had by then. */
	void (*skipped_gap)(void *user, const struct tb_gap *gap, uint64_t cpu_events);
	/* Follows each attempt to skip, and its gaps. */
	void (*jumped)(void *user, bool happened);

	/*
	 * Is asked with the state as it stands before the window: from when must the entries be
	 * read, if that is earlier?
	 */
	uint64_t (*needs_from_ns)(void *user);

	/* After the window: the REACH_BIT()s that they wait for, and whether they need all. */
	uint32_t reaches;
	bool (*needs_all)(void *user);
	bool shows_hidden; /* by the flags in the model's rows, which `tbuf hide` outdates */
};

/* Before processing. Running out of memory is noted in the meta. */
void trace_carry(struct tb_trace *trace, struct carried_state state);

/* For `needs_all`, of one that stops the trace itself. */
bool always_needs_all(void *user);

struct trace_window {
	void *user;
	struct time_range (*times)(void *user, uint64_t first_ns); /* both ends are included */
	/* Optional: true if it has taken from the index all that it needs of a segment. */
	bool (*take_summary)(void *user, struct index_reader *index,
			     const struct index_segment *segment);
};

/* Before processing: the output is about this window alone. It replaces an earlier one. */
void trace_set_window(struct tb_trace *trace, struct trace_window window);

/* For the indexer, of a recording: calls `after_block` between any two blocks. */
void trace_on_blocks(struct tb_trace *trace,
		     void (*after_block)(void *user, const struct recording_place *place),
		     void *user);

/* From there, or from an idle() that follows: adds a checkpoint of all named states to `out`. */
void trace_save_checkpoint(struct tb_trace *trace, struct byte_sink *out);

/* The items of a segment's PIECE_LOG. */
enum logged_item {
	LOGGED_NOTES, /* the offset of a block */
	LOGGED_GAP,   /* a gap, and its CPU's events */
};

/* While a checkpoint is being loaded: whether an entry of that time may be hidden. */
bool trace_may_hide(struct tb_trace *trace, uint64_t time_ns);

/* How many switches, or ready events, have been given an index for that stream's rows. */
uint64_t trace_rows_begun(struct tb_trace *trace, enum tb_stream stream);

#endif
