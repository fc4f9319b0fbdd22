/* Telling a counter that reads 0 from one that did not answer. */
#include "reader/model/readings.h"

#include "reader/base/record.h"

void readings_take(struct readings *readings, const struct tb_header *header,
		   const struct tb_record *record, uint64_t pmc[2])
{
	uint32_t set = (record->kind & TB_ENTRY_COUNTER_SET) >> TB_ENTRY_COUNTER_SET_SHIFT;
	bool *has_reader = readings->has_reader[set];

#pragma GCC unroll 2
	for (unsigned int i = 0; i < 2; i++) {
		bool answered = record->kind & TB_ENTRY_PMC(i);

		if (record_type(record) == TB_EV_COUNTER)
			has_reader[i] = record->words[0] == i
						? record->words[1] != 0
						: readings->has_reader[(set - 1) % COUNTER_SETS][i];
		else if (set == header->counter_set % COUNTER_SETS)
			has_reader[i] = header->counter_name[i][0];
		has_reader[i] |= answered;

		pmc[i] = record->pmc[i];
		if ((record->flags & TB_RECORD_NO_PMC) || (has_reader[i] && !answered))
			pmc[i] = TB_UNKNOWN;
	}
}
