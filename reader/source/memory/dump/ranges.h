/* The memory that a dump describes: ranges of addresses, whose bytes lie in a file. */
#ifndef READER_SOURCE_MEMORY_DUMP_RANGES_H
#define READER_SOURCE_MEMORY_DUMP_RANGES_H

#include "reader/event/meta.h"
#include "reader/source/memory.h"

#define RANGES_MAX (1u << 20)

struct dump_range {
	uint64_t address;
	uint64_t end;
	uint64_t origin; /* the address whose byte is at `offset` in the file */
	uint64_t offset;
	uint64_t line;	 /* the last of the text that gave it, or 0 */
	uint32_t period; /* if not 0, so many bytes repeat */
};

struct ranges {
	struct memory memory;
	const char *path;
	ARRAY(struct dump_range) list;
	int fd;

	/* Where the bytes are not in the input as they are, they go to a temporary file. */
	bool owns_fd;
	uint64_t stored;
	ARRAY(uint8_t) unwritten;
};

/* Over `fd`, which stays the caller's, or with -1 over a temporary file. Close `memory` after. */
int ranges_open(const char *path, int fd, struct ranges **ranges, struct tb_error *error);

/* These three add ranges. Where two overlap, the later holds. */
int ranges_refer(struct ranges *ranges, uint64_t address, uint64_t size, uint64_t offset,
		 struct tb_error *error);
int ranges_store(struct ranges *ranges, uint64_t address, const uint8_t *bytes, size_t size,
		 uint64_t line, struct tb_error *error);

/* The last `period` bytes that were stored repeat, from where they end up to `end`. */
int ranges_repeat(struct ranges *ranges, uint32_t period, uint64_t end, uint64_t line,
		  struct tb_error *error);

/* Ends the adding: the list is now in order with no overlaps, and the memory can be read. */
int ranges_finish(struct ranges *ranges, struct tb_error *error);

/* The index of the first range that ends after `address`; the count if there is none. */
size_t ranges_from(const struct ranges *ranges, uint64_t address);

#endif
