/* The functions that a trace calls. */
#ifndef READER_ANALYSIS_CALLS_FUNCTIONS_H
#define READER_ANALYSIS_CALLS_FUNCTIONS_H

#include "reader/symbols/symbols.h"

/* The same for a function wherever its file was loaded. It lasts until the trace is closed. */
struct function {
	uint32_t index;	 /* from 0, in the order of first calls */
	int64_t id;	 /* XRay's own id, or else index + 1 */
	uint64_t traced; /* the address or id in its first event */
	bool from_xray;
	bool returns; /* a call of it has */
	bool skipped; /* a call of it was left with no return */
};

/* Finds or adds the function of an event. Free the map with free(). NULL if memory ran out. */
struct function *function_at(struct map *functions, struct meta *meta, uint64_t traced,
			     bool from_xray);

/* A name may turn up later in a live trace, so ask as late as you can. */
struct symbol function_symbol(struct meta *meta, const struct function *function);

/* Its name, or else what text_symbol() gives. It lasts until the trace is closed. */
const char *function_label(struct meta *meta, const struct function *function);

#endif
