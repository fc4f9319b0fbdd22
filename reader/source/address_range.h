/* A range of a target's addresses, and the setting that gives one. */
#ifndef READER_SOURCE_ADDRESS_RANGE_H
#define READER_SOURCE_ADDRESS_RANGE_H

#include "reader/event/meta.h"

struct address_range {
	uint64_t start;
	uint64_t size;
};

/* Reads the setting "scan": START+SIZE, where SIZE may end in K, M or G. Size 0 if not given. */
int address_range_to_scan(const struct meta *meta, struct address_range *span,
			  struct tb_error *error);

#endif
