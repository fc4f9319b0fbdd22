/* A ring of blocks in memory, which overflows into a ring of blocks in a file. */
#include "reader/os/journal.h"

#include <stdlib.h>
#include <string.h>

#include "reader/base/must.h"

static size_t block_bytes(const struct journal *journal)
{
	return journal->item_size * JOURNAL_BLOCK_ITEMS;
}

static char *resident(const struct journal *journal, uint64_t block)
{
	return journal->blocks + block % JOURNAL_RESIDENT_BLOCKS * block_bytes(journal);
}

static uint64_t file_offset(const struct journal *journal, uint64_t block)
{
	return block % journal->kept_blocks * block_bytes(journal);
}

void journal_init(struct journal *journal, size_t item_size, uint64_t max_bytes)
{
	*journal = (struct journal){ .item_size = item_size, .file = SPILL_FILE("write") };
	journal->kept_blocks = max_bytes / block_bytes(journal);
	if (journal->kept_blocks < JOURNAL_RESIDENT_BLOCKS)
		journal->kept_blocks = JOURNAL_RESIDENT_BLOCKS;
	journal->blocks =
		must(calloc(JOURNAL_RESIDENT_BLOCKS + JOURNAL_CACHED_BLOCKS, block_bytes(journal)));
}

void journal_free(struct journal *journal)
{
	if (journal->blocks)
		spill_close(&journal->file);
	free(journal->blocks);
	journal->blocks = NULL;
}

static bool is_needless(const struct journal *journal, uint64_t block)
{
	return block < journal->needless / JOURNAL_BLOCK_ITEMS;
}

static void spill(struct journal *journal, uint64_t block)
{
	if (!is_needless(journal, block))
		spill_write(&journal->file, resident(journal, block), block_bytes(journal),
			    file_offset(journal, block), &journal->failure);
}

uint64_t journal_add(struct journal *journal, const void *item)
{
	uint64_t block = journal->count / JOURNAL_BLOCK_ITEMS;
	size_t place = journal->count % JOURNAL_BLOCK_ITEMS;

	if (!place && block >= JOURNAL_RESIDENT_BLOCKS && !journal->failure.status)
		spill(journal, block - JOURNAL_RESIDENT_BLOCKS);
	if (journal->failure.status)
		return NO_LINK;

	memcpy(resident(journal, block) + place * journal->item_size, item, journal->item_size);
	return ++journal->count;
}

static const char *fetch(struct journal *journal, uint64_t block)
{
	size_t slot = block % JOURNAL_CACHED_BLOCKS;
	char *bytes = journal->blocks + (JOURNAL_RESIDENT_BLOCKS + slot) * block_bytes(journal);

	if (journal->cached[slot] != block + 1 &&
	    spill_read(&journal->file, bytes, block_bytes(journal), file_offset(journal, block),
		       &journal->failure))
		return NULL;
	journal->cached[slot] = block + 1;
	return bytes;
}

bool journal_get(struct journal *journal, uint64_t link, void *item)
{
	uint64_t block = (link - 1) / JOURNAL_BLOCK_ITEMS;
	uint64_t behind = (journal->count - 1) / JOURNAL_BLOCK_ITEMS - block;
	const char *bytes;

	if (link == NO_LINK || behind >= journal->kept_blocks || journal->failure.status ||
	    (behind >= JOURNAL_RESIDENT_BLOCKS && is_needless(journal, block)))
		return false;

	journal->reads++;
	bytes = behind < JOURNAL_RESIDENT_BLOCKS ? resident(journal, block) : fetch(journal, block);
	if (bytes)
		memcpy(item, bytes + (link - 1) % JOURNAL_BLOCK_ITEMS * journal->item_size,
		       journal->item_size);
	return bytes;
}

int journal_status(const struct journal *journal, struct tb_error *error)
{
	if (journal->failure.status && error)
		*error = journal->failure;
	return journal->failure.status;
}
