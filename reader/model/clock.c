/* From raw clock readings to nanoseconds. */
#include "reader/model/clock.h"

#include <stdlib.h>

#include "reader/base/monotonic.h"

int clock_init(struct clock *clock, struct meta *meta, struct tb_error *error)
{
	(void)error;
	*clock = (struct clock){ .meta = meta };
	return TB_OK;
}

void clock_free(struct clock *clock)
{
	free(clock->lanes.items);
}

void clock_stamp(struct clock *clock, uint32_t cpu, struct tb_record *records, size_t count)
{
	const struct tb_header *header = &clock->meta->header;
	struct clock_lane *lane = array_at(&clock->lanes, cpu);
	uint64_t hz = header->tsc_hz ? header->tsc_hz : NS_PER_S;
	uint64_t mask = UINT64_MAX >> (64 - header->tsc_bits);

	clock->meta->out_of_memory |= !lane;
	for (struct tb_record *record = records; lane && record < records + count; record++) {
		if (!(record->flags & TB_RECORD_NO_TSC)) {
			uint64_t step = (record->tsc - lane->tsc) & mask;

			if (!lane->started || mask - step > 4096)
				lane->tsc += step;
			lane->started = true;
			lane->time_ns = lane->tsc / hz * NS_PER_S + lane->tsc % hz * NS_PER_S / hz;
			record->tsc = lane->tsc;
		}
		record->time_ns = lane->time_ns;
	}
}
