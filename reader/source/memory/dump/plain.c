/*
 * Hex with no addresses, as `xxd -p` prints it. Only a line's place in the text says where its
 * bytes lay, so a damaged line must still take up its room: the width that most lines have.
 */
#include "reader/base/number.h"
#include "reader/source/memory/dump/text.h"

#define LEAST_DIGITS 16u

struct plain {
	size_t width;  /* in digits */
	uint64_t lead; /* by which that width is ahead in the survey */
	uint64_t address;
	bool in_run; /* the line before was of this form */

	/* The lines of another width, or with a bad digit, since the last good one. */
	uint64_t odd_line; /* the first, or 0 */
	size_t odd_digits;
	size_t held; /* bytes: they are one short line, which is good if it is a dump's last */

	uint8_t bytes[LINE_MAX_BYTES / 2];
};

/* A width that more than half of the lines have outlasts all the others together. */
static bool plain_survey(void *state, const struct line *line)
{
	struct plain *plain = state;
	size_t length;
	const char *word = text_last_word(line, &length);

	if (length < LEAST_DIGITS || length % 2 || hex_span(word) != length)
		return true;
	if (plain->lead && length != plain->width) {
		plain->lead--;
	} else {
		plain->lead++;
		plain->width = length;
	}
	return true;
}

static size_t decode(struct plain *plain, const char *digits, size_t length)
{
	for (size_t i = 0; i < length / 2; i++)
		plain->bytes[i] = (uint8_t)hex_byte(digits + 2 * i);
	return length / 2;
}

/* The odd lines take the room of as many whole ones as their digits would fill. */
static int pass_odd_lines(struct text_load *load, struct plain *plain, bool run_ended,
			  struct tb_error *error)
{
	size_t lines = (plain->odd_digits + plain->width / 2) / plain->width;
	int status = TB_OK;

	if (!plain->odd_line)
		return TB_OK;
	if (run_ended && plain->held)
		status = ranges_store(load->ranges, plain->address, plain->bytes, plain->held,
				      plain->odd_line, error);
	else
		text_damage(load, plain->odd_line, "is damaged, and was skipped");

	plain->address += (lines ? lines : 1) * (plain->width / 2);
	plain->odd_line = plain->odd_digits = plain->held = 0;
	return status;
}

/* Seven in eight of them: a prompt or a message is not a damaged line. */
static bool is_mostly_hex(const char *text, size_t length)
{
	size_t others = 0;

	for (size_t i = 0; i < length; i++)
		others += hex_value(text[i]) == NOT_HEX;
	return others * 8 <= length;
}

/* The most hex digits in a row. */
static size_t longest_span(const char *text)
{
	size_t longest = 0;

	while (*text) {
		size_t span = hex_span(text);

		longest = span > longest ? span : longest;
		text += span ? span : 1;
	}
	return longest;
}

static void add_odd_line(struct plain *plain, const struct line *line, size_t digits, size_t held)
{
	plain->held = plain->odd_line ? 0 : held;
	plain->odd_line = plain->odd_line ? plain->odd_line : line->number;
	plain->odd_digits += digits;
}

/* A message may have broken into a line of the dump, or else it ends a run of them. */
static int other_line(struct text_load *load, struct plain *plain, const struct line *line,
		      struct tb_error *error)
{
	size_t digits = longest_span(line->text);

	plain->in_run = plain->in_run && digits >= plain->width / 2;
	if (!plain->in_run)
		return pass_odd_lines(load, plain, true, error);
	add_odd_line(plain, line, digits, 0);
	return 1;
}

static int plain_line(struct text_load *load, void *state, const struct line *line,
		      struct tb_error *error)
{
	struct plain *plain = state;
	size_t length;
	const char *word = text_last_word(line, &length);
	bool all_hex = hex_span(word) == length && length % 2 == 0;
	int status;

	/* A few hashes or registers are no dump. */
	if (!length || plain->lead * plain->width < 2 * sizeof(struct tb_header))
		return 0;
	if ((length < LEAST_DIGITS && !plain->in_run) || !is_mostly_hex(word, length))
		return other_line(load, plain, line, error);

	plain->in_run = true;
	if (!all_hex || length != plain->width) {
		bool may_be_last = all_hex && length < plain->width;

		add_odd_line(plain, line, length, may_be_last ? decode(plain, word, length) : 0);
		return 1;
	}

	status = pass_odd_lines(load, plain, false, error);
	if (!status)
		status = ranges_store(load->ranges, plain->address, plain->bytes,
				      decode(plain, word, length), line->number, error);
	plain->address += length / 2;
	return status ? status : 1;
}

static int plain_end(struct text_load *load, void *state, struct tb_error *error)
{
	return pass_odd_lines(load, state, true, error);
}

const struct text_form plain_hex_form = { .name = "plain hex dump",
					  .state_bytes = sizeof(struct plain),
					  .survey = plain_survey,
					  .line = plain_line,
					  .end = plain_end };
