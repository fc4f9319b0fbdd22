/*
 * The name table from BPF, by the rules in runtime/names.c, but with a window short enough for the
 * verifier. Include maps.h first, or a test's stand-ins for it.
 */
#ifndef TB_BPF_NAMES_H
#define TB_BPF_NAMES_H

#include "ring.h"

#define WINDOW 16u
#define HEADER_CELLS ((uint32_t)(sizeof(struct tb_header) / sizeof(struct tb_entry)))
#define COUNTS_CELL (offsetof(struct tb_header, control) / sizeof(struct tb_entry))

/* A count in the header, from the cell that holds it. */
#define HEADER_COUNT(counts, field) \
	((counts) + offsetof(struct tb_header, field) % sizeof(struct tb_entry) / sizeof(uint32_t))

/* These are global, so that the verifier goes through each once and not at every call. */
int retire_name(uint32_t kind, uint64_t id);
int claim_name(uint64_t id);
int store_name(struct tb_entry *name);

TB_INLINE uint32_t window_start(uint64_t id)
{
	uint32_t hash = (uint32_t)id * TB_SEAL_K32_;

	return (uint32_t)((uint64_t)hash * (settings.name_count - WINDOW) >> 32);
}

__attribute__((noinline)) int retire_name(uint32_t kind, uint64_t id)
{
	uint32_t *counts = cell(COUNTS_CELL);

	for (uint32_t i = 0; i < WINDOW && counts; i++) {
		struct tb_entry *record = cell(HEADER_CELLS + window_start(id) + i);
		uint32_t order;

		if (!record || FRESH(record->number) != TB_CLAIM_LIVE || record->ip != id ||
		    ((record->kind ^ kind) & TB_NAME_KIND_MASK))
			continue;

		order = __sync_fetch_and_add(HEADER_COUNT(counts, names_retired), 1);
		(void)__sync_val_compare_and_swap(&record->number, TB_CLAIM_LIVE,
						  TB_CLAIM_RETIRED | order);
	}
	return 0;
}

/* Claims a free record, or else the one retired longest ago. Returns its index, or -1. */
__attribute__((noinline)) int claim_name(uint64_t id)
{
	uint32_t *counts = cell(COUNTS_CELL);
	uint32_t best_claim = 0;
	uint32_t best_age = 0;
	uint32_t best = 0;
	struct tb_entry *record;

	for (uint32_t i = 0; i < WINDOW && counts; i++) {
		uint32_t index = window_start(id) + i;
		uint32_t found;
		uint32_t age;

		record = cell(HEADER_CELLS + index);
		found = record ? FRESH(record->number) : TB_CLAIM_LIVE;
		age = (*HEADER_COUNT(counts, names_retired) - found) << 1 | 1;
		if (found == TB_CLAIM_FREE)
			age = UINT32_MAX;
		else if (!(found & TB_CLAIM_RETIRED))
			continue;
		if (age > best_age) {
			best = index;
			best_age = age;
			best_claim = found;
		}
	}

	record = cell(HEADER_CELLS + best);
	if (!best_age || !record ||
	    !__sync_bool_compare_and_swap(&record->number, best_claim, TB_CLAIM_BUSY))
		return -1;
	return (int)best;
}

/* `name` is a whole record, but for its number and seal. Returns 0, or -1 if there was no room. */
__attribute__((noinline)) int store_name(struct tb_entry *name)
{
	uint32_t *counts = cell(COUNTS_CELL);
	struct tb_entry *record = NULL;
	int index = -1;

	if (!name || !counts)
		return -1;

	retire_name(name->kind, name->ip);
	for (uint32_t attempt = 0; attempt < ATTEMPTS && index < 0; attempt++)
		index = claim_name(name->ip);
	if (index >= 0)
		record = cell(HEADER_CELLS + (uint32_t)index);
	if (!record) {
		__sync_fetch_and_add(HEADER_COUNT(counts, names_refused), 1);
		return -1;
	}

	name->number = (uint32_t)index;
	name->seal = tb_seal64(tb_salt(settings.boot, TB_TABLE_CPU), name);
	name->number = TB_CLAIM_BUSY;
	*record = *name;
	/* A swap for its ordering: this instruction set has no release store. */
	(void)__sync_val_compare_and_swap(&record->number, TB_CLAIM_BUSY, TB_CLAIM_LIVE);
	__sync_fetch_and_add(HEADER_COUNT(counts, names_stored), 1);
	return 0;
}

/* A record for `id` with that text, which holds from now on. */
TB_INLINE struct tb_entry name_record(uint32_t kind, uint64_t id,
				      const uint64_t text[TB_NAME_WORDS])
{
	return (struct tb_entry){
		.kind = kind,
		.tsc = bpf_ktime_get_ns(),
		.ip = id,
		.ctx = text[0],
		.pmc = { (uint32_t)text[1], (uint32_t)(text[1] >> 32) },
		.payload = { text[2], text[3] },
	};
}

#endif
