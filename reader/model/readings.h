/*
 * What an entry's two counter readings mean. The default reader gives 0, and so does a reader that
 * failed to answer; only what was set at the time tells them apart.
 */
#ifndef READER_MODEL_READINGS_H
#define READER_MODEL_READINGS_H

#include <tbuf/reader.h>

#define COUNTER_SETS 8u

/* Starts zeroed. */
struct readings {
	bool has_reader[COUNTER_SETS][2];
};

/* Call it for every entry in order. A reading is unknown if there is none, or none was given. */
void readings_take(struct readings *readings, const struct tb_header *header,
		   const struct tb_record *record, uint64_t pmc[2]);

#endif
