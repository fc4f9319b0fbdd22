/*
 * A memory listing copied from a terminal. Rows have no checksum, so each is judged by its
 * neighbours: it is held back until the next one shows that its address was right.
 */
#include <string.h>

#include "reader/source/memory/dump/row.h"
#include "reader/source/memory/dump/text.h"

struct listing {
	struct radix_poll poll;
	struct row held;
	uint64_t held_line;
	size_t star_column; /* from 1, if a line with a star followed it; else 0 */

	/* Of the last row that was stored. */
	uint64_t end;
	uint32_t digits;
};

static size_t trimmed_length(const struct line *line)
{
	size_t length = line->length;

	while (length && (line->text[length - 1] == ' ' || line->text[length - 1] == '\t'))
		length--;
	return length;
}

static bool is_star(const struct line *line)
{
	size_t length = trimmed_length(line);

	return length && line->text[length - 1] == '*' &&
	       (length == 1 || strchr(" \t]>", line->text[length - 2]));
}

/*
 * After any other line, there is no telling where the repeats ended. But one that ends before the
 * star's column is blank, or a timestamp alone.
 */
static void note_other_line(struct listing *listing, const struct line *line)
{
	if (is_star(line))
		listing->star_column = trimmed_length(line);
	else if (trimmed_length(line) >= listing->star_column)
		listing->star_column = 0;
}

/* The rows on either side leave room for just this one, and it says that it lies elsewhere. */
static bool is_astray(const struct listing *listing, const struct row *next)
{
	const struct row *held = &listing->held;

	return listing->digits && held->address != listing->end &&
	       next->address == listing->end + held->size &&
	       next->address != held->address + held->size;
}

/* `next` is NULL at the end. */
static int release(struct text_load *load, struct listing *listing, const struct row *next,
		   struct tb_error *error)
{
	struct row *held = &listing->held;
	int status;

	if (!held->size)
		return TB_OK;
	if (next && is_astray(listing, next)) {
		text_damage(load, listing->held_line, "has a damaged address, and was skipped");
		listing->end += held->size;
		return TB_OK;
	}

	load->has_words |= held->width > 1;
	listing->digits = held->digits;
	listing->end = held->address + held->size;
	status = ranges_store(load->ranges, held->address, held->bytes, held->size,
			      listing->held_line, error);
	if (status || !listing->star_column || !next || next->address <= listing->end)
		return status;

	listing->end = next->address;
	return ranges_repeat(load->ranges, held->size, next->address, listing->held_line + 1,
			     error);
}

/* A first value that has lost digits passes for a narrower one. */
static void checker_values(struct text_load *load, const struct listing *listing,
			   const struct line *line, struct row *row)
{
	uint32_t usual = listing->held.size ? listing->held.digits : listing->digits;

	if (!usual || (!row->broken && !line->unended))
		return;
	if (row->size && row->digits != usual) {
		row->size = 0;
		row->broken = true;
	}

	/* What follows a row as full as the last is a column of text, however close. */
	if (row->broken && (!row->size || row->size != listing->held.size))
		text_damage(load, line->number,
			    line->unended ? "is cut short"
					  : "is damaged, and was read only in part");
}

static bool listing_survey(void *state, const struct line *line)
{
	return radix_poll_add(&((struct listing *)state)->poll, line->text);
}

static int listing_line(struct text_load *load, void *state, const struct line *line,
			struct tb_error *error)
{
	struct listing *listing = state;
	struct row row;
	bool is_row =
		row_parse(line->text, radix_poll_winner(&listing->poll), load->big_endian, &row);
	int status;

	if (!is_row || (!row.size && is_star(line))) {
		note_other_line(listing, line);
		return 0;
	}

	/* Much that is not a row begins like one. */
	if (!row.size && !listing->star_column &&
	    (!listing->held.size || row.address != listing->held.address + listing->held.size))
		return 0;

	checker_values(load, listing, line, &row);
	status = release(load, listing, &row, error);
	listing->held = row;
	listing->held_line = line->number;
	listing->star_column = 0;
	return status ? status : row.size > 0;
}

static int listing_end(struct text_load *load, void *state, struct tb_error *error)
{
	return release(load, state, NULL, error);
}

const struct text_form listing_form = { .name = "text dump",
					.state_bytes = sizeof(struct listing),
					.survey = listing_survey,
					.line = listing_line,
					.end = listing_end };
