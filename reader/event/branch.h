/* The payload of a TB_EV_BRANCHES. */
#ifndef READER_EVENT_BRANCH_H
#define READER_EVENT_BRANCH_H

#include "reader/event/record.h"

#define RECORD_MAX_BRANCHES ((RECORD_MAX_WORDS - 1) / TB_BRANCH_WORDS)

/*
 * Imported addresses may be offsets in several binaries. The upper bits of a branch's flags then
 * number the binary of each end from 1, and the property "binary N" has its build id.
 */
#define BRANCH_FROM_SHIFT 8u
#define BRANCH_TO_SHIFT 20u
#define BRANCH_MAX_BINARY 0xfffu
#define BINARY_PROPERTY "binary %u"

static inline uint32_t branch_binary(uint32_t flags, unsigned int shift)
{
	return flags >> shift & BRANCH_MAX_BINARY;
}

static inline uint32_t record_branch_count(const struct tb_record *record)
{
	return (record->word_count - 1) / TB_BRANCH_WORDS;
}

static inline struct tb_branch record_branch(const struct tb_record *record, uint32_t index)
{
	const uint64_t *words = record->words + 1 + (size_t)index * TB_BRANCH_WORDS;

	return (struct tb_branch){ words[0], words[1], (uint32_t)words[2],
				   (uint32_t)(words[2] >> 32) };
}

static inline void pack_branch(uint64_t *payload, uint32_t index, const struct tb_branch *branch)
{
	uint64_t *words = payload + 1 + (size_t)index * TB_BRANCH_WORDS;

	words[0] = branch->from;
	words[1] = branch->to;
	words[2] = branch->cycles | (uint64_t)branch->flags << 32;
}

#endif
