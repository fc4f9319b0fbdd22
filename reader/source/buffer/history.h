/* A copy of one CPU's packed history, and the slots that its whole blocks hold. */
#ifndef READER_SOURCE_BUFFER_HISTORY_H
#define READER_SOURCE_BUFFER_HISTORY_H

#include "reader/event/meta.h"
#include "reader/source/buffer/region.h"
#include "shared/history.h"

struct history_copy;

/* Slots in a row, or with `slots` 0 a loss that the packer counted. */
struct history_run {
	size_t slots;
	uint64_t lost;
	enum tb_gap_cause cause;
};

/*
 * Copies the history, whose numbers lie near `head`. `*copy` is NULL if the buffer has none, or
 * none that can be used, of which `meta` is warned, as it is of damaged blocks. `meta` may be NULL.
 */
int history_open(const struct region *region, uint32_t cpu, uint64_t head, struct meta *meta,
		 struct history_copy **copy, struct tb_error *error);
void history_close(struct history_copy *copy);

/* Replaces the copy's blocks by those that have been written to since. */
int history_refresh(struct history_copy *copy, uint64_t head, struct tb_error *error);

/* The first number from `number` on that the copy accounts for, or UINT64_MAX. */
uint64_t history_next(const struct history_copy *copy, uint64_t number);

/* The number after the last that it accounts for, or 0. */
uint64_t history_end(const struct history_copy *copy);

/* Decodes up to `most` slots from `number` on, which the copy accounts for. */
struct history_run history_read(struct history_copy *copy, uint64_t number, struct tb_entry *slots,
				size_t most);

/* The state that outlives the blocks, in the writer's byte order, as it was at history_open(). */
const void *history_kept(const struct history_copy *copy, size_t *bytes);

/* The geometry, and the counts as they were last read. */
const struct tb_history *history_head(const struct history_copy *copy);

/* Where a CPU's struct tb_history lies. */
uint64_t history_address(const struct region *region, uint32_t cpu);
uint64_t history_block_address(const struct history_copy *copy, uint32_t index);

/* Sets or clears a packed entry's hidden bit. Returns 1, 0 if the copy lacks it, or a status. */
int history_hide(struct history_copy *copy, uint64_t number, bool hidden, struct tb_error *error);

#endif
