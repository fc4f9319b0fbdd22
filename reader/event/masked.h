/* A section with interrupts masked, from its TB_EV_MASKED entry, which is logged at its end. */
#ifndef READER_EVENT_MASKED_H
#define READER_EVENT_MASKED_H

#include "reader/event/meta.h"

struct masked_section {
	uint64_t begin_ns;  /* the entry's own time if the length is unknown */
	uint64_t length_ns; /* unknown if the clock cannot tell it */
	bool at_least;	    /* it lasted so long, and perhaps longer */
	bool open;	    /* it had not ended, and has another entry if it does */
	uint64_t thread; /* that masked, or unknown; the entry's context is the one that unmasked */
	uint64_t ip;	 /* of the begin, or unknown */
};

struct masked_section masked_section(const struct meta *meta, const struct tb_record *record);

#endif
