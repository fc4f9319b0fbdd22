/* The perf events that a capture reads into each entry. */
#ifndef READER_SOURCE_LINUX_COUNTERS_H
#define READER_SOURCE_LINUX_COUNTERS_H

#include "reader/event/meta.h"

struct perf_counter {
	const char *name; /* NULL: not in use */
	uint32_t type;
	uint32_t config;
};

/* Fills in zeroed `counters` from the setting "counters": none, or one or two names and a comma. */
int counters_choose(const struct meta *meta, struct perf_counter counters[2],
		    struct tb_error *error);

/* Opens the event for all tasks on `cpu`. The caller owns `*fd`, which is -1 if it is offline. */
int counter_open(const struct meta *meta, const struct perf_counter *counter, uint32_t cpu, int *fd,
		 struct tb_error *error);

#endif
