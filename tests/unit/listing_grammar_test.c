/* Listings that are generated from the grammar's choices give back the buffer that they list. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reader/base/map.h"
#include "reading.h"
#include "unit.h"

#define ROUNDS 250u
#define BUFFER_BYTES 14848u
#define MAX_LEAD 256u
#define MAX_LINE (8u * (BUFFER_BYTES + MAX_LEAD))

#define PICK(choices) (choices)[random_below(seed, COUNT_OF(choices))]

static const char *const stories[] = { "le32", "le64", "be32", "be64" };

/* Each is given the number of its row. */
static const char *const prefixes[] = {
	"",
	"",
	"    ",
	"(gdb) ",
	"[%5u.123456] trace: ",
	"<7>[%5u.000100] ",
	"\033[0;32mI (%u) app: ",
	"[00:00:04.%03u,000] <inf> app: ",
	"2026-01-31 12:00:01.%06u ",
	"Jan 31 12:00:01 board kernel: ",
	"12:00:01.%03u -> ",
	"176986%04u ",
};

/* Each is given the address, and then its offset in the listing. */
static const char *const addresses[] = {
	"%08x: ",	    "0x%08x:\t",  "%08X = ", "0x%08X : ", "0x%x <trace+%u>:\t",
	"%08x  ",	    "0x%08x   ",  "%011o ",  "%010u ",	  "fffff800`%08x  ",
	"SD:%08X|>",	    "D:0x%08X: ", "%08Xh: ", "[%08x] ",	  "%016x: ",
	"NSD:0000::%08X| ", "%08x - ",
};

/* Before and after the column of text. */
static const char *const frames[][2] = { { NULL, NULL }, { NULL, NULL }, { "  ", "" },
					 { "  |", "|" }, { " |", "" },	 { "    ", "" },
					 { "  >", "<" } };

static const char *const other_lines[] = { "", "usb 1-1: reset device number 2",
					   "--Type <RET> for more, q to quit--",
					   "[   12.500000] eth0: link up, 100 Mbps" };

struct listing_style {
	const char *prefix;
	const char *address; /* or NULL */
	const char *value_prefix;
	const char *separator;
	const char *mid_separator;
	const char *const *frame;
	const char *ending;
	uint32_t width, row_bytes;
	uint32_t margin; /* at which a terminal wraps the lines, or 0 */
	bool big_endian, upper_case, stars, other_lines;
};

static char path[256];
static uint8_t memory[MAX_LEAD + BUFFER_BYTES];
static char line[MAX_LINE];

static struct listing_style choose_style(uint64_t *seed, bool big_target)
{
	static const uint32_t widths[] = { 1, 1, 2, 4, 4, 8 }, rows[] = { 16, 16, 32, 64 };
	static const char *const separators[] = { " ", " ", "  ", "\t", ", " };
	static const char *const mid_separators[] = { NULL, NULL, "  ", "-", " - ", " | " };
	static const char *const endings[] = { "\n", "\r\n", " \r\n" };
	struct listing_style style = { 0 };

	style.prefix = PICK(prefixes);
	style.address = random_below(seed, 3) ? PICK(addresses) : NULL;
	style.value_prefix = random_below(seed, 3) ? "" : "0x";
	style.width = PICK(widths);
	style.row_bytes = PICK(rows);
	style.separator = PICK(separators);
	style.mid_separator = style.row_bytes > 2 * style.width ? PICK(mid_separators) : NULL;
	style.frame = PICK(frames);
	style.ending = PICK(endings);
	style.big_endian = big_target || !random_below(seed, 3); /* or in the order of memory */
	style.upper_case = random_below(seed, 2);
	style.stars = style.address && !random_below(seed, 3);
	style.other_lines = !style.stars && !random_below(seed, 3);

	if (!style.address && !random_below(seed, 4)) {
		style.row_bytes = sizeof(memory);
		style.mid_separator = NULL;
		style.frame = frames[0];
	}
	if (!strchr(style.prefix, '\033') && *style.separator != '\t' &&
	    !(style.address && strchr(style.address, '\t')) && !random_below(seed, 4))
		style.margin = 80;
	return style;
}

static void put_line(FILE *file, const struct listing_style *style, const char *text)
{
	for (size_t left = strlen(text); style->margin && left > style->margin;
	     left -= style->margin, text += style->margin)
		fprintf(file, "%.*s\n", (int)style->margin, text);
	fprintf(file, "%s%s", text, style->ending);
}

static char *begin_row(const struct listing_style *style, uint32_t at, bool has_address)
{
	char *to = line + sprintf(line, style->prefix, at / style->row_bytes);

	return has_address ? to + sprintf(to, style->address, 0x20000000u + at, at) : to;
}

static void put_row(FILE *file, const struct listing_style *style, uint32_t at, uint32_t size)
{
	char *to = begin_row(style, at, style->address);

	for (uint32_t i = 0; i < size; i += style->width) {
		bool is_middle = style->mid_separator && i == style->row_bytes / 2;

		to = stpcpy(to, !i ? "" : is_middle ? style->mid_separator : style->separator);
		to = stpcpy(to, style->value_prefix);
		for (uint32_t j = 0; j < style->width; j++)
			to += sprintf(
				to, style->upper_case ? "%02X" : "%02x",
				memory[at + i + (style->big_endian ? j : style->width - 1 - j)]);
	}

	if (style->frame[0]) {
		to = stpcpy(to, style->frame[0]);
		for (uint32_t i = 0; i < size; i++)
			*to++ = (char)(isprint(memory[at + i]) ? memory[at + i] : '.');
		stpcpy(to, style->frame[1]);
	}
	put_line(file, style, line);
}

static void write_listing(const struct listing_style *style, uint32_t size, uint64_t *seed)
{
	FILE *file = fopen(path, "w");
	uint32_t step = style->row_bytes;
	bool starred = false;

	assert_non_null(file);
	put_line(file, style, "> dump 0x20000000 14848");
	for (uint32_t at = 0; at < size; at += step) {
		bool repeats = style->stars && at && at + step < size &&
			       !memcmp(memory + at, memory + at - step, step);

		if (repeats && !starred) {
			stpcpy(begin_row(style, at, false), "*");
			put_line(file, style, line);
		} else if (!repeats) {
			put_row(file, style, at, size - at < step ? size - at : step);
		}
		starred = repeats;
		if (style->other_lines && !random_below(seed, 40))
			put_line(file, style, PICK(other_lines));
	}
	put_line(file, style, "> ");
	assert_int_equal(fclose(file), 0);
}

/* Of all that is read from a trace. A wrong byte in a name or a string shows as a warning. */
static uint64_t digest(const char *source)
{
	const struct reading *reading = read_trace(source);
	uint64_t sum = map_mix(reading->entries.count, reading->gaps.count);

	for (size_t i = 0; i < reading->entries.count; i++) {
		const struct tb_record *entry = &reading->entries.items[i];

		sum = map_mix(map_mix(map_mix(sum, entry->time_ns), entry->ip), entry->kind);
	}
	for (size_t i = 0; tb_trace_warning(reading->trace, i); i++)
		sum = map_mix(sum, strlen(tb_trace_warning(reading->trace, i)));
	return reading->entries.count ? sum : 0;
}

/* Puts `lead` random bytes in the memory, then the story. Returns the story's digest. */
static uint64_t load_story(const char *story, uint32_t lead, uint64_t *seed)
{
	char name[64];
	FILE *file;

	for (uint32_t i = 0; i < lead; i++)
		memory[i] = (uint8_t)random_next(seed);
	snprintf(name, sizeof(name), "tests/v1/files/story-%s.buf", story);
	file = fopen(name, "rb");
	assert_non_null(file);
	assert_int_equal(fread(memory + lead, 1, BUFFER_BYTES, file), BUFFER_BYTES);
	fclose(file);
	return digest(name);
}

static bool reads_as(uint64_t expected)
{
	struct tb_trace *trace;

	if (tb_trace_open(path, NULL, &trace, NULL))
		return false;
	tb_trace_close(trace);
	return digest(path) == expected;
}

TEST(every_choice_of_the_grammar_gives_the_buffer_back)
{
	const char *folder = getenv("TMPDIR");

	snprintf(path, sizeof(path), "%s/tbuf-listing-XXXXXX", folder ? folder : "/tmp");
	assert_int_equal(close(mkstemp(path)), 0);

	for (uint64_t round = 1; round <= ROUNDS; round++) {
		uint64_t seeded = round, *seed = &seeded;
		const char *story = PICK(stories);
		struct listing_style style = choose_style(seed, *story == 'b');
		uint32_t lead = (uint32_t)random_below(seed, MAX_LEAD / 64) * 64;
		uint64_t expected = load_story(story, lead, seed);

		assert_int_not_equal(expected, 0);
		write_listing(&style, lead + BUFFER_BYTES, seed);
		if (!reads_as(expected))
			fail_msg("round %" PRIu64 ": %s is not read as story-%s", round, path,
				 story);
	}
	unlink(path);
}

RUN_TESTS(cmocka_unit_test(every_choice_of_the_grammar_gives_the_buffer_back))
