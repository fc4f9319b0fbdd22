/* A target's memory, however it is reached: a mapped file, the ranges of a dump, a debug probe. */
#ifndef READER_SOURCE_MEMORY_H
#define READER_SOURCE_MEMORY_H

#include "reader/base/error.h"

/* The first member of a struct of the provider's own. Optional members may be NULL. */
struct memory {
	/*
	 * Copies bytes, up to the first that is not there. Returns their count, or a status if the
	 * memory is gone. From live memory, no aligned word of 4 bytes may be torn.
	 */
	ptrdiff_t (*read)(struct memory *memory, uint64_t address, void *bytes, size_t size,
			  struct tb_error *error);
	/* Optional: the first address from `address` on that is there, or UINT64_MAX. */
	uint64_t (*skip)(struct memory *memory, uint64_t address);
	/*
	 * Optional: compare-and-swap of four bytes as they lie. Returns 1, 0 if they differ, or a
	 * status.
	 */
	int (*swap)(struct memory *memory, uint64_t address, uint32_t old, uint32_t value,
		    struct tb_error *error);
	/* Optional: zeroes up to 4096 bytes, where a swap for each word would be slow. */
	int (*zero)(struct memory *memory, uint64_t address, size_t size, struct tb_error *error);
	/* Optional: where `size` bytes from `address` lie here, or NULL. Only to prefetch them. */
	const void *(*locate)(struct memory *memory, uint64_t address, size_t size);
	/* Optional: the reader has all that it wants for now, so a halted target may run on. */
	void (*rest)(struct memory *memory);
	void (*close)(struct memory *memory);

	bool live; /* it may change between two reads */
	bool racy; /* a swap is a load and then a store, and the target may write in between */
};

/*
 * Maps `size` bytes of `fd` from `offset` on, as addresses from `offset` on. The caller keeps `fd`.
 * A file that shrinks under the mapping gives short reads.
 */
int mapped_open(const char *path, int fd, uint64_t offset, uint64_t size, bool writable,
		struct memory **memory, struct tb_error *error);

#endif
