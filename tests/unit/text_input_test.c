/* The bytes of an input, and the lines that are made of them. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reader/os/scratch.h"
#include "reader/source/lines.h"
#include "unit.h"

/* "one\ntwo\n", by gzip -n. */
static const char packed[] = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\xcb\xcf\x4b\xe5"
			     "\x2a\x29\xcf\xe7\x02\x00\xe6\x0b\xba\x12\x08\x00\x00\x00";

struct opened {
	struct meta meta;
	struct input *input;
	struct lines *lines;
};

static void open_bytes(struct opened *opened, const void *bytes, size_t size)
{
	int fd = scratch_open(NULL);
	char path[32];

	assert_true(write_at(fd, bytes, size, 0));
	snprintf(path, sizeof(path), "/dev/fd/%d", fd);
	assert_true(meta_init(&opened->meta, path, NULL));
	assert_int_equal(input_open(&opened->meta, false, &opened->input, NULL), TB_OK);
	assert_int_equal(lines_open(opened->input, &opened->lines, NULL), TB_OK);
	close(fd);
}

static void close_opened(struct opened *opened)
{
	lines_close(opened->lines);
	input_close(opened->input);
	meta_free(&opened->meta);
}

/* `expected` has a bar after each line that was ended. Returns the count of warnings. */
static size_t check_lines(const void *bytes, size_t size, const char *expected)
{
	struct opened opened = { 0 };
	struct line line;
	char joined[256] = "";
	size_t warnings, at = 0;

	open_bytes(&opened, bytes, size);
	while (lines_next(opened.lines, &line, NULL) > 0)
		at += snprintf(joined + at, sizeof(joined) - at, "%s%s", line.text,
			       line.unended ? "" : "|");
	assert_string_equal(joined, expected);

	warnings = opened.meta.warnings.count;
	close_opened(&opened);
	return warnings;
}

#define LINES_OF(bytes, expected) check_lines(bytes, sizeof(bytes) - 1, expected)

TEST(every_ending_ends_one_line)
{
	LINES_OF("a\nb\r\nc\r\r\nd\re\n\rf\r\n\r\ng", "a|b|c|d|e|f||g");
	LINES_OF("", "");
}

TEST(marks_and_colours_are_dropped)
{
	LINES_OF("\xef\xbb\xbf\033[1;34mx\033[m\033(By\033]0;title\az\n\033[", "xyz|");
}

TEST(utf16_becomes_utf8)
{
	LINES_OF("\xff\xfe\xe9\0\x3d\xd8\0\xde\r\0\n\0", "\xc3\xa9\xf0\x9f\x98\x80|");
	LINES_OF("\xfe\xff\0a\0\n", "a|");
	LINES_OF("caf\xe9 \xff\n", "caf\xe9 \xff|");
}

TEST(lines_of_any_length_keep_their_numbers_across_blocks)
{
	static char text[40 * 2 * LINE_MAX_BYTES];
	size_t lengths[40], size = 0;
	struct opened opened = { 0 };
	struct line line;
	uint64_t seed = 1;

	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		lengths[i] = i < 4 ? LINE_MAX_BYTES - 1 + i
				   : random_below(&seed, 2 * LINE_MAX_BYTES - 2);
		memset(text + size, 'A' + (int)i, lengths[i]);
		size += lengths[i];
		text[size++] = '\r';
		text[size++] = '\n';
	}

	open_bytes(&opened, text, size);
	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		assert_int_equal(lines_next(opened.lines, &line, NULL), 1);
		assert_int_equal(line.number, i + 1);
		assert_int_equal(line.overlong, lengths[i] > LINE_MAX_BYTES);
		assert_int_equal(line.length, line.overlong ? LINE_MAX_BYTES : lengths[i]);
		assert_int_equal(line.text[line.length - 1], 'A' + i);
	}
	assert_int_equal(lines_next(opened.lines, &line, NULL), 0);
	close_opened(&opened);
}

TEST(compressed_data_gives_what_survived_and_a_warning)
{
	char twice[2 * (sizeof(packed) - 1)];
	size_t size = sizeof(packed) - 1;

	memcpy(twice, packed, size);
	memcpy(twice + size, packed, size);
	assert_int_equal(check_lines(twice, 2 * size, "one|two|one|two|"), 0);
	assert_int_equal(check_lines(twice, size + 15, "one|two|one|"), 1);
	twice[size - 5] ^= 1;
	assert_int_equal(check_lines(twice, 2 * size, "one|two|"), 1);
}

RUN_TESTS(cmocka_unit_test(every_ending_ends_one_line),
	  cmocka_unit_test(marks_and_colours_are_dropped), cmocka_unit_test(utf16_becomes_utf8),
	  cmocka_unit_test(lines_of_any_length_keep_their_numbers_across_blocks),
	  cmocka_unit_test(compressed_data_gives_what_survived_and_a_warning))
