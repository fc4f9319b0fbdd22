/* Rating a header that the finder has found, by a sample of the slots behind it. */
#ifndef READER_SOURCE_BUFFER_CANDIDATE_H
#define READER_SOURCE_BUFFER_CANDIDATE_H

#include "reader/source/buffer/region.h"

/* How likely it is that a header belongs to a real buffer. */
enum evidence {
	EVIDENCE_STALE,	  /* something else lies where its rings were */
	EVIDENCE_WEAK,	  /* its rings are missing, or hold nothing whole */
	EVIDENCE_EMPTY,	  /* its rings are its own, and nothing was written */
	EVIDENCE_ENTRIES, /* entries bear its seal */
};

struct buffer_candidate {
	struct region region;
	enum evidence evidence;
	uint64_t sealed;  /* of the slots sampled */
	uint64_t written; /* slots, by the rings' heads */
	bool whole;	  /* its last byte is there */
	uint32_t aliases; /* further addresses at which the same buffer shows */
};

/* Fills in the rest, given the region. */
int candidate_weigh(struct buffer_candidate *candidate, struct tb_error *error);

/* Whether the two are one buffer, as in mirrored RAM. Returns 1, 0, or a status. */
int candidate_same(const struct buffer_candidate *a, const struct buffer_candidate *b,
		   struct tb_error *error);

/* Of two views of one buffer, whether `a` shows more. */
bool candidate_better(const struct buffer_candidate *a, const struct buffer_candidate *b);

#endif
