/*
 * Pairs each entry that closes something with the one that opened it, as their rows in the table of
 * event types say. Give it every entry and gap in order, hidden ones too. It passes over locks: for
 * a release, ask trace_released().
 */
#ifndef READER_ANALYSIS_PAIRING_H
#define READER_ANALYSIS_PAIRING_H

#include "reader/event/carry.h"

/* With more open than this, the oldest is forgotten. */
#define PAIRING_MAX_OPEN (1u << 18)

/* The entry that opened a pair. */
struct partner {
	uint64_t time_ns;
	uint64_t number;
	uint64_t ctx;
	uint64_t object; /* the endpoint, the heap, or the string id of the span's name */
	uint64_t tag;	 /* as given with that entry */
	uint32_t cpu;
	uint32_t slot;	/* no two open pairs share it, and it is at most PAIRING_MAX_OPEN */
	uint32_t depth; /* of a span: how many it is nested in */
	uint16_t type;	/* its tb_event_type */
	bool in_irq;
	/* Unknown if a gap may hide the true partner; this one is then only the likeliest. */
	uint64_t duration_ns;
	uint64_t least_ns; /* the duration, or else the time until the first such gap */
};

struct pairing;

struct pairing *pairing_new(void);
void pairing_free(struct pairing *pairing);

/* The slot of the pair that the entry just given has opened, or 0: a place to keep more of it. */
uint32_t pairing_opened(const struct pairing *pairing);

/* Whether a gap lasts. Otherwise only switches, exits and the classes of interest need be given. */
bool pairing_in_gap(const struct pairing *pairing);

/* Returns 1 and fills `partner` in if the entry closes a pair, else 0. */
int pairing_entry(struct pairing *pairing, const struct tb_record *record, uint64_t tag,
		  struct partner *partner);

/* In place of pairing_entry(), for an entry that is to open and close no pair of its own. */
void pairing_pass(struct pairing *pairing, const struct tb_record *record);

/*
 * The spans that were open in a thread whose exit is the entry just given, and so end with it. They
 * count from 0, innermost first. NULL after the last.
 */
const struct partner *pairing_ended_span(const struct pairing *pairing, size_t index);

/* Forgets the open sends numbered 0 of an endpoint, which no longer holds them. */
void pairing_drop_sends(struct pairing *pairing, uint64_t endpoint);

void pairing_gap(struct pairing *pairing, const struct tb_gap *gap);

/*
 * Steps through the pairs that are still open, oldest first: start with `*cursor` 0. Each one's
 * duration is that until `now_ns`, or unknown if a gap may hide its end.
 */
bool pairing_next_open(const struct pairing *pairing, uint32_t *cursor, uint64_t now_ns,
		       struct partner *partner);

/* How many were forgotten for want of room. */
uint64_t pairing_forgotten(const struct pairing *pairing);

/* In a checkpoint: the name of a pairing that is given every entry, with no tag that matters. */
#define ALL_PAIRS "pairs"

/* Each open pair keeps its slot. */
void pairing_carry(struct carrier *carrier, struct pairing *pairing);

#endif
