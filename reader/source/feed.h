/*
 * The queues between a source and the merge.
 *
 * A source of raw slots has a queue for each CPU, and gives slots and losses in the order of their
 * numbers; the merge works out times and the order across CPUs. An ordered source, such as an
 * import, gives finished records and gaps in one queue, and they are passed on as they come.
 *
 * Nothing here returns an error: running out of memory is noted in the meta.
 */
#ifndef READER_SOURCE_FEED_H
#define READER_SOURCE_FEED_H

#include "reader/event/meta.h"
#include "reader/event/record.h"

struct feed;

/* For a source of raw slots. It has set meta->header, and `cpu` is below its `cpus`. */

/* Slots in a row from `number` on, known to be whole and in our byte order. */
void feed_slots(struct feed *feed, uint32_t cpu, uint64_t number, const struct tb_entry *slots,
		size_t count);

/* `count` slots from `number` on are lost. Losses that touch are joined. `count` may be unknown. */
void feed_loss(struct feed *feed, uint32_t cpu, uint64_t number, uint64_t count,
	       enum tb_gap_cause cause);

/* Entries are missing and their CPU is unknown: each queue that has not ended gets a gap. */
void feed_loss_on_any_cpu(struct feed *feed);

/* For a source that is more than a ring behind, as a history is: the ring's present head. */
void feed_head(struct feed *feed, uint32_t cpu, uint64_t head);

/* The ring's count of drops, for those that no TB_EV_RESUME has told of yet. */
void feed_dropped(struct feed *feed, uint32_t cpu, uint32_t dropped);

/*
 * A whole record of the name table, with its claim in `number`. Give each once, and if possible
 * before the loss that covers the entry that logged it.
 */
void feed_name(struct feed *feed, const struct tb_entry *record);

/* A whole record of the string table. */
void feed_string(struct feed *feed, uint32_t id, const struct tb_string *record, const char *text);

/* The queue has nothing more at this moment: all that is still to come is newer than all given. */
void feed_quiet(struct feed *feed, uint32_t cpu);

/*
 * For queues that share a channel: all that was written before the last round has now been given.
 */
void feed_round(struct feed *feed);

/* A place in a shared channel: just before slot `number` of `cpu`. Zeroed, it is the start. */
struct feed_mark {
	uint64_t number;
	uint32_t cpu;
};

/*
 * The channel ends with slots unsent. Only what was written before the slots that precede `whole`
 * has surely been given, so each CPU ends in a gap there, or at its own last entry if that is
 * later.
 */
void feed_cut_round(struct feed *feed, struct feed_mark whole);

void feed_end(struct feed *feed, uint32_t cpu);

/* The target goes on where it cannot be followed: each queue that has not ended ends in a gap. */
void feed_cut_off(struct feed *feed);

/* For an ordered source. CPUs are below TB_MAX_CPUS, and payloads within RECORD_MAX_WORDS. */

/* Copies the record, which has its time, and its payload. */
void feed_record(struct feed *feed, const struct tb_record *record);

/*
 * The same without the copies: room for FEED_RUN records, or NULL. Fill some in, and then count
 * them. Each has a type, a CPU no higher than one that feed_record() has seen, and a time less than
 * 2^32 ns after that of the one before; their payloads last until the next pull.
 */
#define FEED_RUN 256u
struct tb_record *feed_run_begin(struct feed *feed);
void feed_run_end(struct feed *feed, uint32_t count);

/* Give a gap where it begins: right after its CPU's last entry, or before all if it had none. */
void feed_gap(struct feed *feed, const struct tb_gap *gap);

/* An implied record that names a thread from here on. */
void feed_thread_name(struct feed *feed, uint32_t cpu, uint64_t time_ns, uint64_t thread,
		      const char *name, size_t length);

#endif
