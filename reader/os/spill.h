/*
 * The temporary file behind whatever would otherwise grow in memory. It is created by the first
 * write, so a small trace needs none. spool.h and journal.h make arrays of it.
 */
#ifndef READER_OS_SPILL_H
#define READER_OS_SPILL_H

#include "reader/base/error.h"

struct spill_file {
	const char *action; /* completes the message "cannot ... a temporary file" */
	int fd;
	char *mapping;
	size_t mapped_bytes;
};

#define SPILL_FILE(what) ((struct spill_file){ .action = (what), .fd = -1 })

int spill_write(struct spill_file *file, const void *bytes, size_t size, uint64_t offset,
		struct tb_error *error);
int spill_read(const struct spill_file *file, void *bytes, size_t size, uint64_t offset,
	       struct tb_error *error);

/*
 * Replaces `mapping` with one of the first `size` bytes. Touch only bytes that spill_write() has
 * written: their blocks are allocated, so a full disk cannot raise SIGBUS.
 */
int spill_map(struct spill_file *file, size_t size, bool writable, struct tb_error *error);
void spill_unmap(struct spill_file *file);

/* Frees the disk space of the first `size` bytes, where the host can. */
void spill_discard(const struct spill_file *file, uint64_t size);

void spill_close(struct spill_file *file);

#endif
