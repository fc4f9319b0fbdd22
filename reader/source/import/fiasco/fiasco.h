/* The source for the trace buffer of Fiasco, the L4Re microkernel, in a dump of its RAM. */
#ifndef READER_SOURCE_IMPORT_FIASCO_FIASCO_H
#define READER_SOURCE_IMPORT_FIASCO_FIASCO_H

#include "reader/source/memory/dump/dump.h"
#include "reader/source/source.h"

/*
 * For a reading that has status pages. The source keeps nothing of the reading. Gives TB_OK and no
 * source if those pages prove to be other data.
 */
int fiasco_open(const struct source_request *request, struct dump_reading *reading,
		struct source **source, struct tb_error *error);

#endif
