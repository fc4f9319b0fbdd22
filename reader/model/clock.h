/* From raw clock readings to nanoseconds. */
#ifndef READER_MODEL_CLOCK_H
#define READER_MODEL_CLOCK_H

#include "reader/base/meta.h"

struct clock_lane {
	bool started;
	uint64_t tsc;
	uint64_t time_ns;
};

struct clock {
	struct meta *meta;
	ARRAY(struct clock_lane) lanes;
};

int clock_init(struct clock *clock, struct meta *meta, struct tb_error *error);
void clock_free(struct clock *clock);

/* Gives records of one lane, in order, their time_ns and a widened tsc. */
void clock_stamp(struct clock *clock, uint32_t cpu, struct tb_record *records, size_t count);

#endif
