/* Fuzzes what lies under every text: gzip and zstd, UTF-16, line endings and colour codes. */
#include "reader/source/lines.h"

#include "support/fuzz.h"

/* Returns how many there were, or a status. */
static int64_t count_lines(struct input *input)
{
	struct tb_error error;
	struct lines *lines;
	struct line line;
	int64_t count = 0;
	int status;

	REQUIRE(!lines_open(input, &lines, &error));
	while ((status = lines_next(lines, &line, &error)) > 0) {
		REQUIRE(line.number == (uint64_t)++count);
		REQUIRE(line.length <= LINE_MAX_BYTES && !line.text[line.length]);
		REQUIRE(!memchr(line.text, '\n', line.length) &&
			!memchr(line.text, '\r', line.length));
		REQUIRE(!memchr(line.text, '\033', line.length));
	}
	lines_close(lines);
	return status ? status : count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const settings[] = { "max-size", "300000", NULL };
	struct tb_error error;
	struct input *input;
	struct meta meta;

	REQUIRE(meta_init(&meta, fuzz_file(FILE_SOURCE, data, size), settings));
	if (!input_open(&meta, false, &input, &error)) {
		int64_t count = count_lines(input);

		/* The second reading of compressed data is from a copy. */
		if (count >= 0 && !input_rewind(input, &error))
			REQUIRE(count_lines(input) == count);
		input_close(input);
	}
	meta_free(&meta);
	return 0;
}
