/*
 * Tells apart the objects that have had one address.
 *
 * A TB_EV_OBJECT_DELETE ends an object's life, and a name that is stored after one holds from that
 * entry on. Each pair of an address and a name gets an id of its own, which replaces the address in
 * the entries. So all that reads entries, a recorder too, sees distinct objects with one name each.
 * The first pair in use keeps the address. A trace with no deletion is left as it is, and so is a
 * recording, which has those ids already: a checkpoint needs none of this state.
 */
#ifndef READER_SOURCE_OBJECT_LIVES_H
#define READER_SOURCE_OBJECT_LIVES_H

#include "reader/event/meta.h"
#include "reader/event/record.h"

/* A name from the table, which holds from entry `number` of `cpu`. */
struct awaited_name {
	struct object_life *life;
	const char *text;
	uint64_t order; /* in which the table's records were stored */
	uint32_t cpu;
	uint32_t number;
	bool due; /* the trace begins after that entry */
};

/* Starts zeroed. */
struct object_lives {
	bool active; /* there has been a deletion, so each entry needs object_lives_entry() */
	bool begun;  /* an entry has been delivered */
	bool review; /* an awaited name may be due */
	uint64_t gaps;
	uint64_t names_given;
	struct map present; /* address -> struct object_life */
	struct map ids;	    /* address and name -> struct named_object */
	ARRAY(struct awaited_name) awaited;
	ARRAY(uint64_t) positions; /* for each CPU, 1 more than the number of its last entry */
};

/* Takes a record of the name table, live or retired, whose text is the pooled `text`. */
void object_lives_name(struct object_lives *lives, struct meta *meta, const struct tb_entry *record,
		       const char *text);

/* The entries of `cpu` begin at `number`, and at most `count` follow. */
void object_lives_start(struct object_lives *lives, uint32_t cpu, uint32_t number, uint64_t count);

/* For the entries in order of time. It may change the object in the record's payload. */
void object_lives_entry(struct object_lives *lives, struct meta *meta, struct tb_record *record);

void object_lives_free(struct object_lives *lives);

#endif
