/* Telling a kernel's boot, during which a ready thread is not late. */
#ifndef READER_ANALYSIS_BOOT_H
#define READER_ANALYSIS_BOOT_H

#include "reader/event/record.h"

/* For an entry before any switch or gap: a thread that no thread creates is a booting kernel's. */
static inline bool record_shows_boot(const struct tb_record *record)
{
	return record_type(record) == TB_EV_THREAD_CREATE && !record->ctx &&
	       !(record->flags & (TB_RECORD_IMPLIED | TB_RECORD_NO_CTX)) &&
	       !(record->kind & TB_ENTRY_IN_IRQ);
}

#endif
