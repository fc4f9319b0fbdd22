/*
 * Takes a recording back to one queue of raw entries for each CPU, to be timed and merged afresh.
 */
#ifndef READER_TIME_RETIME_H
#define READER_TIME_RETIME_H

#include "reader/source/source.h"
#include "reader/time/clock.h"

struct retiming {
	const struct clock *clock;
	struct feed recorded; /* in the recorder's order, and with its times */
	uint32_t cpus;
	uint32_t last_cpu;
	uint64_t round_ns; /* the recorded time at the last round */
};

void retime_init(struct retiming *retiming, const struct clock *clock, struct meta *meta);
void retime_free(struct retiming *retiming);

/* Pulls from the ordered `source` once, and returns as it does. */
int retime_pull(struct retiming *retiming, struct source *source, struct feed *feed,
		struct tb_error *error);

#endif
