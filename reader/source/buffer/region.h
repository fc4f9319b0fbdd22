/* A buffer at a known address: its header, its rings' counts and its slots, in our byte order. */
#ifndef READER_SOURCE_BUFFER_REGION_H
#define READER_SOURCE_BUFFER_REGION_H

#include "reader/source/memory.h"
#include "shared/mutes.h"

#define REGION_MAGIC_BYTES sizeof(((struct tb_header *)NULL)->magic)
#define REGION_LEAST_BYTES (sizeof(struct tb_header) + TB_RING_BYTES(TB_MIN_SLOTS))

struct region {
	struct memory *memory;
	uint64_t address;
	struct tb_header header; /* its geometry is checked, and is never read again */
	bool swapped;
	bool big_endian;
};

struct ring_counts {
	uint64_t head;
	uint64_t floor;
	uint32_t tail;
	uint32_t dropped;
};

/* Whether the 8 bytes at `bytes` are the magic, in either byte order. */
bool region_magic(const void *bytes);

/* Checks a header that is in our byte order. Returns what is wrong with it, or NULL. */
const char *header_fault(const struct tb_header *header);

/* Reads and checks the header. The message says what is wrong, but does not name the source. */
int region_open(struct region *region, struct memory *memory, uint64_t address,
		struct tb_error *error);

/* Rereads the header's changing parts. TB_E_INPUT if the target has booted again. */
int region_refresh(struct region *region, struct tb_error *error);

uint64_t region_bytes(const struct region *region);
uint64_t region_ring_address(const struct region *region, uint32_t cpu);
uint64_t region_slot_address(const struct region *region, uint32_t cpu, uint64_t number);

/* Returns 1, 0 if that part of the memory is not there, or a status. */
int region_read_counts(const struct region *region, uint32_t cpu, struct ring_counts *counts,
		       struct tb_error *error);

/* The ids of the table of mutes, as TB_MUTED_IDS() has them. Returns as region_read_counts(). */
int region_read_muted(const struct region *region, uint32_t ids[2 * TB_MUTE_SLOTS],
		      struct tb_error *error);
uint64_t region_muted_address(const struct region *region, uint32_t slot);

/* Reads slots or name records that lie in a row. Returns how many were there, or a status. */
ptrdiff_t region_read_slots(const struct region *region, uint64_t address, struct tb_entry *slots,
			    size_t count, struct tb_error *error);

/*
 * How many of these copies in a row are whole, and numbered from `number` on. Meanwhile as many
 * slots are prefetched from `ahead`, which takes about as long.
 */
size_t region_count_whole(const struct region *region, uint32_t cpu, uint64_t number,
			  const struct tb_entry *slots, size_t count, const void *ahead);

/*
 * How many slots from `address` on, at least 1 and at most `limit`, are in the hole that it lies
 * in.
 */
uint64_t region_missing_slots(const struct region *region, uint64_t address, uint64_t limit);

/* As memory->swap(), with the values in our byte order. TB_E_UNSUPPORTED if it is read-only. */
int region_swap(const struct region *region, uint64_t address, uint32_t old, uint32_t value,
		struct tb_error *error);

/* Sets or clears an entry's hidden bit. TB_E_INPUT if the entry is no longer there. */
int region_hide(const struct region *region, uint32_t cpu, uint64_t number, bool hidden,
		struct tb_error *error);

static inline uint32_t region_word(const struct region *region, uint32_t word)
{
	return region->swapped ? __builtin_bswap32(word) : word;
}

static inline bool region_sealed(const struct region *region, uint32_t cpu,
				 const struct tb_entry *slot)
{
	return tb_sealed(region->header.word_size, tb_salt(region->header.boot, cpu), slot);
}

#endif
