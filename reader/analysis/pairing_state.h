/* What pairing.c, which follows the entries, shares with pairing_carry.c. */
#ifndef READER_ANALYSIS_PAIRING_STATE_H
#define READER_ANALYSIS_PAIRING_STATE_H

#include "reader/analysis/pairing.h"
#include "reader/base/array.h"
#include "reader/base/map.h"

#define CLASS_BITS 12u
_Static_assert(TB_CLASS_ALL == (1u << CLASS_BITS) - 1, "gaps are tracked for each class");

struct pair_key {
	uint16_t rule;	 /* enum pair_rule */
	uint16_t opener; /* the type of the entry that opens the pair */
	uint32_t class_index;
	uint64_t object;
	uint64_t detail; /* the thread, the message or the block's address */
};

enum chain {
	BY_KEY,
	BY_GROUP, /* only spans and numbered messages have one */
	CHAINS,
};

/* Openings link by index; 0 is none. */
struct opening {
	struct pair_key key;
	struct partner partner;
	uint64_t step;
	bool in_gap;	/* of another CPU, when it was opened */
	bool ambiguous; /* a send from before a gap had the same number */
	uint64_t hashes[CHAINS];
	uint32_t earlier[CHAINS]; /* the chain of a hash is a ring, and the map holds the newest */
	uint32_t later[CHAINS];
	uint32_t older; /* all openings are a ring by age, through opening 0 */
	uint32_t newer;
};

struct pairing_cpu {
	uint32_t open_classes; /* of a gap that lasts until this CPU's next entry */
	uint64_t switch_step;  /* of its last switch, or 0 */
	uint64_t running;      /* the thread that this switch brought in */
	uint64_t gap_step;     /* when a gap on it was last open */
};

struct pairing {
	struct map chains;  /* hash -> index of an opening */
	struct map emptied; /* endpoint -> the step at which a receiver last waited */
	ARRAY(struct opening) openings;
	uint32_t spare; /* a list through `newer` */
	uint32_t open_count;
	uint64_t forgotten;
	uint32_t lanes_in_gap;

	uint64_t step; /* counts entries and gaps */
	ARRAY(struct pairing_cpu) lanes;
	uint32_t open_gaps[CLASS_BITS];
	uint64_t gap_step[CLASS_BITS];
	uint64_t break_step; /* of the last gap on all CPUs */
	uint64_t any_gap_step;
	uint64_t forgot_step;
	ARRAY(struct partner) ended; /* the spans that an exit ended, at `ended_step` */
	uint64_t ended_step;
};

/* Makes an opening the newest of the open ones. Its key must be set. */
void pairing_link(struct pairing *pairing, uint32_t index);

#endif
