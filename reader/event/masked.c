/* Turning the cycles of a masked section into time. */
#include "reader/event/masked.h"

#include "reader/event/payload.h"
#include "shared/rate_mark.h"

/*
 * The reader may have corrected a rate that never changed. Else the entry gives that of its time.
 */
static uint64_t rate_of(const struct meta *meta, const struct tb_record *record)
{
	if (TB_RATE_MARK(&meta->header) && record->words[0])
		return record->words[0];
	return meta->fastest_hz ? meta->fastest_hz : meta->header.tsc_hz;
}

struct masked_section masked_section(const struct meta *meta, const struct tb_record *record)
{
	uint32_t flags = TB_KIND_DETAIL(record->kind);
	uint64_t hz = rate_of(meta, record);
	double length_ns = hz ? (double)record_masked_cycles(record) * 1e9 / (double)hz : 0;
	struct masked_section section = {
		.begin_ns = record->time_ns,
		.length_ns = TB_UNKNOWN,
		.at_least = flags & TB_MASKED_AT_LEAST,
		.open = flags & TB_MASKED_OPEN,
		.thread = record->flags & TB_RECORD_NO_CTX ? TB_UNKNOWN : record->ctx,
		.ip = record->ip ? record_ip(record) : TB_UNKNOWN,
	};

	if (flags & TB_MASKED_CARRIED)
		section.thread = record->word_count > 2 ? record->words[2] : TB_UNKNOWN;
	if (!hz || meta->timeless || (flags & TB_MASKED_UNKNOWN) || length_ns >= 0x1p63)
		return section;

	section.length_ns = (uint64_t)(length_ns + 0.5);
	section.begin_ns -=
		section.length_ns < record->time_ns ? section.length_ns : record->time_ns;
	return section;
}
