/* An array in a temporary file. It grows by writes, so that a full disk is an error and no signal.
 */
#include "reader/base/spool.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "reader/os/scratch.h"

#define TAIL_ITEMS 4096u

static int map_more(struct spool *spool, size_t bytes, struct tb_error *error)
{
	char *mapping;

	if (bytes > SIZE_MAX / 4)
		return error_memory(error);
	mapping = mmap(NULL, bytes * 2, PROT_READ | PROT_WRITE, MAP_SHARED, spool->fd, 0);
	if (mapping == MAP_FAILED)
		return error_errno(error, "cannot map a temporary file");

	if (spool->mapping)
		munmap(spool->mapping, spool->mapped_bytes);
	spool->mapping = mapping;
	spool->mapped_bytes = bytes * 2;
	return TB_OK;
}

static int file_tail(struct spool *spool, struct tb_error *error)
{
	size_t bytes = spool->count * spool->item_size;
	int status = TB_OK;

	if (spool->fd < 0)
		spool->fd = scratch_open(error);
	if (spool->fd < 0)
		return spool->fd;
	if (!write_at(spool->fd, spool->tail, TAIL_ITEMS * spool->item_size,
		      spool->filed * spool->item_size))
		return error_errno(error, "cannot write a temporary file (TMPDIR moves it)");

	if (bytes > spool->mapped_bytes)
		status = map_more(spool, bytes, error);
	if (!status)
		spool->filed = spool->count;
	return status;
}

void *spool_push(struct spool *spool, struct tb_error *error)
{
	if (!spool->tail)
		spool->tail = calloc(TAIL_ITEMS, spool->item_size);
	if (!spool->tail) {
		(void)error_memory(error);
		return NULL;
	}
	if (spool->count - spool->filed == TAIL_ITEMS && file_tail(spool, error))
		return NULL;
	return spool->tail + (spool->count++ - spool->filed) * spool->item_size;
}

void spool_free(struct spool *spool)
{
	if (spool->mapping)
		munmap(spool->mapping, spool->mapped_bytes);
	if (spool->fd >= 0)
		close(spool->fd);
	free(spool->tail);
}
