/*
 * A binary dump that was copied as text: by FTP in ASCII mode, a terminal, or Git's autocrlf. The
 * magic number holds a CR, an LF and a byte above ASCII, so such a copy shows in it.
 */
#include <stdlib.h>
#include <string.h>

#include "reader/source/memory/dump/dump.h"

#define LEAST_LINE_ENDS 4u
#define MAGIC_WITHOUT_CR "TBUF\n\x1a\x8e"
#define CR_AT 4u

#define CAUSE "a copy in text mode has changed this binary file"

/* The number of CR LF pairs, or -1 if some LF has no CR before it. */
static ptrdiff_t count_crlf(const char *bytes, size_t size)
{
	ptrdiff_t count = 0;

	for (const char *at = bytes; (at = memchr(at, '\n', size - (size_t)(at - bytes))); at++) {
		if (at == bytes || at[-1] != '\r')
			return -1;
		count++;
	}
	return count;
}

/* Whether a magic's letters and its 0x1a are there, with the bytes around the 0x1a changed. */
static bool has_changed_magic(const char *bytes, size_t size)
{
	const char *end = bytes + size;

	for (const char *at = bytes; (at = memchr(at, 'U', (size_t)(end - at))); at++) {
		for (size_t before = 1; before <= 2; before++) {
			const char *magic = at - (at - bytes < (ptrdiff_t)before ? 0 : before);

			if (end - magic >= (ptrdiff_t)REGION_MAGIC_BYTES &&
			    !memcmp(magic, before == 2 ? "TBUF" : "FUBT", 4) &&
			    memchr(magic + 4, '\x1a', 4) && !region_magic(magic))
				return true;
		}
	}
	return false;
}

/* Takes out the CR before each LF if all have one, and gives a magic its own CR back. */
static int store_repaired(struct ranges *ranges, char *bytes, size_t size, struct tb_error *error)
{
	bool expanded = count_crlf(bytes, size) >= 0;
	const char *magic;
	size_t kept = 0, head;
	int status;

	for (size_t i = 0; i < size; i++)
		if (!expanded || bytes[i] != '\r' || bytes[i + 1] != '\n')
			bytes[kept++] = bytes[i];

	magic = memmem(bytes, kept, MAGIC_WITHOUT_CR, strlen(MAGIC_WITHOUT_CR));
	head = magic ? (size_t)(magic - bytes) + CR_AT : kept;
	status = ranges_store(ranges, 0, (const uint8_t *)bytes, head, 0, error);
	if (!status && magic)
		status = ranges_store(ranges, head, (const uint8_t *)"\r", 1, 0, error);
	return status ? status
		      : ranges_store(ranges, head + 1, (const uint8_t *)bytes + head, kept - head,
				     0, error);
}

/* One byte too many or too few breaks every seal after it. A crash may have torn one slot. */
static int repair(struct dump *dump, char *bytes, struct tb_error *error)
{
	struct dump_reading reading = { .form = "memory image", .advice = DUMP_ADVICE };
	struct seal_count seals;
	int status = ranges_open(dump->meta->path, -1, &reading.ranges, error);

	if (!status)
		status = store_repaired(reading.ranges, bytes, (size_t)dump->size, error);
	if (!status)
		status = reading_scan(&reading, dump->size, error);
	if (!status)
		status = reading_count_seals(&reading, &seals, error);
	if (!status && (!seals.whole || seals.broken > 1 || seals.sealed <= seals.broken))
		status = error_set(error, TB_E_INPUT,
				   "%s: " CAUSE " beyond repair; copy it again in binary mode",
				   dump->meta->path);
	if (!status) {
		meta_warn(dump->meta, CAUSE "; that was undone, and the entries' seals hold");
		dump_keep(dump, &reading);
	}
	reading_free(&reading);
	return status;
}

int dump_undo_text_mode(struct dump *dump, const uint8_t *start, size_t size,
			struct tb_error *error)
{
	bool found = dump->best.finder.candidates.count;
	struct seal_count seals;
	char *bytes = NULL;
	int status;

	/* A copy that adds a CR only to a lone LF leaves the magic whole, but breaks seals. */
	if (dump->size > DUMP_MAX_LOADED_BYTES ||
	    (found && count_crlf((const char *)start, size) < 0))
		return TB_OK;
	status = reading_count_seals(&dump->best, &seals, error);
	if (status || (found && seals.broken <= 1))
		return status;

	status = dump_load(dump, &bytes, error);
	if (!status && (((found || dump->best.finder.refused) &&
			 count_crlf(bytes, (size_t)dump->size) >= (ptrdiff_t)LEAST_LINE_ENDS) ||
			(!found && has_changed_magic(bytes, (size_t)dump->size))))
		status = repair(dump, bytes, error);
	free(bytes);
	return status;
}
