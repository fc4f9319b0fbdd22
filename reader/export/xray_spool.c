/* A temporary file of the records that came in order, merged with the few that did not. */
#include "reader/export/xray_spool.h"

#include <stdlib.h>
#include <unistd.h>

#include "reader/event/record.h"
#include "reader/os/scratch.h"

int xray_spool_open(struct xray_spool *spool, struct tb_error *error)
{
	int fd = scratch_open(error);

	if (fd < 0)
		return fd;
	spool->file = fdopen(fd, "w+");
	if (spool->file)
		return TB_OK;
	close(fd);
	return error_memory(error);
}

void xray_spool_close(struct xray_spool *spool)
{
	if (spool->file)
		fclose(spool->file);
	free(spool->late.items);
}

void xray_spool_add(struct xray_spool *spool, struct xray_record *record, const uint64_t *words)
{
	record->order = spool->count++;
	fwrite(record, sizeof(*record), 1, spool->file);
	if (record->word_count)
		fwrite(words, sizeof(*words), record->word_count, spool->file);
}

void xray_spool_add_late(struct xray_spool *spool, struct xray_record *record)
{
	struct xray_record *kept = array_push(&spool->late);

	record->order = spool->count++;
	if (kept)
		*kept = *record;
	spool->out_of_memory |= !kept;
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

static bool read_record(FILE *file, struct xray_record *record, uint64_t *words)
{
	return fread(record, sizeof(*record), 1, file) == 1 &&
	       record->word_count <= RECORD_MAX_WORDS &&
	       fread(words, sizeof(*words), record->word_count, file) == record->word_count;
}

int xray_spool_replay(struct xray_spool *spool,
		      void (*deliver)(void *user, const struct xray_record *record,
				      const uint64_t *words),
		      void *user, struct tb_error *error)
{
	uint64_t words[RECORD_MAX_WORDS];
	struct xray_record record;
	size_t late = 0;

	if (spool->out_of_memory)
		return error_memory(error);
	if (fflush(spool->file) || ferror(spool->file) || fseek(spool->file, 0, SEEK_SET))
		return error_errno(
			error, "cannot write a temporary file; set TMPDIR to a folder with room");
	if (spool->late.count)
		qsort(spool->late.items, spool->late.count, sizeof(record), compare_records);

	for (uint64_t left = spool->count - spool->late.count; left; left--) {
		if (!read_record(spool->file, &record, words))
			return error_errno(error, "cannot read a temporary file back");
		while (late < spool->late.count && is_due(&spool->late.items[late], &record))
			deliver(user, &spool->late.items[late++], words);
		deliver(user, &record, words);
	}
	while (late < spool->late.count)
		deliver(user, &spool->late.items[late++], words);
	return TB_OK;
}
