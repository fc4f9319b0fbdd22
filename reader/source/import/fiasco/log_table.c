/*
 * The types that depend on the build. Each log site has a row in _jdb_log_table. At boot Fiasco
 * sorts the rows by name, and gives one type to neighbours with the same names and formatter.
 */
#include <stdlib.h>
#include <string.h>

#include "reader/base/integer.h"
#include "reader/source/import/fiasco/survey.h"
#include "reader/symbols/elf_setting.h"
#include "reader/symbols/image.h"

#define ROW_WORDS 3u /* the names, the instruction to patch, and the formatter */
#define MOST_ROWS 4096u

struct log_site {
	const char *name;
	const char *short_name;
	uint64_t formatter;
	size_t row;
};

static const char *text_at(const struct image *image, uint64_t address)
{
	size_t size;
	const uint8_t *bytes = image_bytes(image, address, &size);

	return bytes && memchr(bytes, 0, size) ? (const char *)bytes : NULL;
}

static bool read_site(const struct image *image, const uint8_t *row, size_t word,
		      struct log_site *site)
{
	uint64_t names = integer_at(row, word, false);

	site->formatter = integer_at(row + 2 * word, word, false);
	site->name = text_at(image, names);
	site->short_name = site->name ? text_at(image, names + strlen(site->name) + 1) : NULL;
	return site->short_name;
}

static int by_name(const void *left, const void *right)
{
	const struct log_site *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	return order ? order : (a->row > b->row) - (a->row < b->row);
}

static bool share_type(const struct log_site *a, const struct log_site *b)
{
	return !strcmp(a->name, b->name) && !strcmp(a->short_name, b->short_name) &&
	       a->formatter == b->formatter;
}

static uint32_t name_types(struct meta *meta, struct log_site *sites, size_t count)
{
	uint32_t type = FIASCO_FIRST_BUILD_TYPE, switch_type = 0;

	qsort(sites, count, sizeof(*sites), by_name);
	for (size_t i = 0; i < count && type < FIASCO_TYPES; i++) {
		if (i && share_type(&sites[i - 1], &sites[i]))
			continue;
		if (!strcmp(sites[i].short_name, "csw"))
			switch_type = type;
		meta_set_name(meta, TB_NAME_EVENT, type++, sites[i].name, SIZE_MAX);
	}
	return switch_type;
}

/* 0 if the file has no such table. */
static uint32_t read_table(struct meta *meta, const struct image *image, size_t word)
{
	uint64_t start = image_address_of(image, "_jdb_log_table");
	uint64_t count = (image_address_of(image, "_jdb_log_table_end") - start) / ROW_WORDS / word;
	size_t size, read = 0;
	const uint8_t *rows = image_bytes(image, start, &size);
	struct log_site *sites;
	uint32_t switch_type;

	if (!rows || !count || count > MOST_ROWS || count * ROW_WORDS * word > size)
		return 0;
	sites = calloc((size_t)count, sizeof(*sites));
	meta->out_of_memory |= !sites;

	for (; sites && read < count; read++) {
		sites[read].row = read;
		if (!read_site(image, rows + read * ROW_WORDS * word, word, &sites[read]))
			break;
	}
	switch_type = read == count ? name_types(meta, sites, read) : 0;
	free(sites);
	return switch_type;
}

int fiasco_read_log_table(struct meta *meta, uint32_t word_bytes, uint32_t *switch_type,
			  struct tb_error *error)
{
	for (const char *const *at = meta->settings; at && *at && !*switch_type; at += 2) {
		struct elf_setting setting;
		struct image *image;
		int status;

		if (strcmp(at[0], "elf") != 0)
			continue;
		status = elf_setting_parse(meta, at[1], &setting, error);
		if (!status)
			status = image_open(setting.path, &image, error);
		if (status)
			return status;
		*switch_type = read_table(meta, image, word_bytes);
		image_close(image);
	}
	return TB_OK;
}
