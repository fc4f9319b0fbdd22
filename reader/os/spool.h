/* An array that grows into a temporary file, so that its length costs disk and not memory. */
#ifndef READER_OS_SPOOL_H
#define READER_OS_SPOOL_H

#include "reader/os/spill.h"

struct spool {
	size_t item_size; /* a multiple of 8 */
	size_t count;

	size_t filed; /* the items in the file; the rest are in `tail` */
	char *tail;
	struct spill_file file;
};

#define SPOOL_OF(type) ((struct spool){ .item_size = sizeof(type), .file = SPILL_FILE("write") })

/*
 * Adds an item for the caller to fill, or returns NULL if the file fails. Older pointers go stale.
 */
void *spool_push(struct spool *spool, struct tb_error *error);

/* An item may be changed in place. */
static inline void *spool_at(const struct spool *spool, size_t index)
{
	return index < spool->filed ? spool->file.mapping + index * spool->item_size
				    : spool->tail + (index - spool->filed) * spool->item_size;
}

void spool_free(struct spool *spool);

#endif
