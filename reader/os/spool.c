/* An array whose newest items are in memory, and the rest in a mapped temporary file. */
#include "reader/os/spool.h"

#include <stdlib.h>

#include "reader/base/must.h"

#define TAIL_ITEMS 4096u

static int spill_tail(struct spool *spool, struct tb_error *error)
{
	size_t bytes = spool->count * spool->item_size;
	int status = spill_write(&spool->file, spool->tail, TAIL_ITEMS * spool->item_size,
				 spool->filed * spool->item_size, error);

	if (!status && bytes > spool->file.mapped_bytes)
		status = bytes > SIZE_MAX / 4 ? error_memory(error)
					      : spill_map(&spool->file, bytes * 2, true, error);
	if (!status)
		spool->filed = spool->count;
	return status;
}

void *spool_push(struct spool *spool, struct tb_error *error)
{
	if (!spool->tail)
		spool->tail = must(calloc(TAIL_ITEMS, spool->item_size));
	if (spool->count - spool->filed == TAIL_ITEMS && spill_tail(spool, error))
		return NULL;
	return spool->tail + (spool->count++ - spool->filed) * spool->item_size;
}

void spool_free(struct spool *spool)
{
	spill_close(&spool->file);
	free(spool->tail);
}
