/* A journal of the records that came in order, merged with the few that did not. */
#include "reader/export/xray_spool.h"

#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/event/record.h"

void xray_spool_open(struct xray_spool *spool)
{
	journal_init(&spool->records, sizeof(struct xray_record), JOURNAL_KEEP_ALL);
	journal_init(&spool->words, sizeof(uint64_t), JOURNAL_KEEP_ALL);
}

void xray_spool_close(struct xray_spool *spool)
{
	journal_free(&spool->records);
	journal_free(&spool->words);
	free(spool->late.items);
}

void xray_spool_add(struct xray_spool *spool, struct xray_record *record, const uint64_t *words)
{
	record->order = spool->count++;
	journal_add(&spool->records, record);
	for (uint32_t i = 0; i < record->word_count; i++)
		journal_add(&spool->words, &words[i]);
}

void xray_spool_add_late(struct xray_spool *spool, struct xray_record *record)
{
	record->order = spool->count++;
	*must(array_push(&spool->late)) = *record;
}

static int compare_records(const void *left, const void *right)
{
	const struct xray_record *a = left;
	const struct xray_record *b = right;

	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

/* An import may be out of order across threads, and no exit may come before its entry. */
static bool is_due(const struct xray_record *late, const struct xray_record *next)
{
	return compare_records(late, next) < 0 && next->order >= late->after;
}

/* `word_link` is that of the last word read so far. */
static bool read_record(struct xray_spool *spool, uint64_t link, uint64_t *word_link,
			struct xray_record *record, uint64_t *words)
{
	bool read = journal_get(&spool->records, link, record);

	for (uint32_t i = 0; read && i < record->word_count; i++)
		read = journal_get(&spool->words, ++*word_link, &words[i]);
	return read;
}

static int failure_of(const struct xray_spool *spool, struct tb_error *error)
{
	int status = journal_status(&spool->records, error);

	return status ? status : journal_status(&spool->words, error);
}

int xray_spool_replay(struct xray_spool *spool,
		      void (*deliver)(void *user, const struct xray_record *record,
				      const uint64_t *words),
		      void *user, struct tb_error *error)
{
	uint64_t words[RECORD_MAX_WORDS];
	struct xray_record record;
	uint64_t word_link = NO_LINK;
	size_t late = 0;
	int status = failure_of(spool, error);

	if (status)
		return status;
	if (spool->late.count)
		qsort(spool->late.items, spool->late.count, sizeof(record), compare_records);

	for (uint64_t link = 1; link <= spool->records.count; link++) {
		if (!read_record(spool, link, &word_link, &record, words))
			return failure_of(spool, error);
		while (late < spool->late.count && is_due(&spool->late.items[late], &record))
			deliver(user, &spool->late.items[late++], words);
		deliver(user, &record, words);
	}
	while (late < spool->late.count)
		deliver(user, &spool->late.items[late++], words);
	return TB_OK;
}
