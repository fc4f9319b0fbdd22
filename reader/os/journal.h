/*
 * Items of one size, appended and read back by their links. The newest are in memory, older ones in
 * a temporary file, and the oldest are forgotten, so neither grows without bound.
 */
#ifndef READER_OS_JOURNAL_H
#define READER_OS_JOURNAL_H

#include "reader/os/spill.h"

/* Links count items from 1. */
#define NO_LINK 0

/* As `max_bytes`: nothing is forgotten. */
#define JOURNAL_KEEP_ALL UINT64_MAX

#define JOURNAL_BLOCK_ITEMS 256u
#define JOURNAL_RESIDENT_BLOCKS 64u
#define JOURNAL_CACHED_BLOCKS 8u

struct journal {
	size_t item_size;
	uint64_t kept_blocks;
	uint64_t count;
	uint64_t reads;
	uint64_t needless; /* set it to a count of items that need not be kept in the file */
	char *blocks;	   /* the resident ones, and then the cached */
	uint64_t cached[JOURNAL_CACHED_BLOCKS]; /* each one's number, plus 1 */
	struct spill_file file;
	struct tb_error failure; /* the first; nothing is added after it */
};

/* It keeps about `max_bytes`, and no less than the resident blocks. */
void journal_init(struct journal *journal, size_t item_size, uint64_t max_bytes);
void journal_free(struct journal *journal);

/* Copies the item in, and gives its link; NO_LINK after a failure. */
uint64_t journal_add(struct journal *journal, const void *item);

/* Copies an item out. False for NO_LINK, for one that is forgotten, and on a failure. */
bool journal_get(struct journal *journal, uint64_t link, void *item);

/* The first failure of its file, or TB_OK. */
int journal_status(const struct journal *journal, struct tb_error *error);

/* Goes up by one whenever half of its capacity has been added. */
static inline uint64_t journal_age(const struct journal *journal)
{
	return journal->count / (journal->kept_blocks * JOURNAL_BLOCK_ITEMS / 2);
}

#endif
