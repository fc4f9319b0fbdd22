/*
 * Placing the rows of a listing by their addresses. Rows have no checksum, so each is held back
 * until the next one shows that its address was right.
 */
#include <string.h>

#include "reader/source/memory/dump/text.h"

#define SHORT_ADDRESS_DIGITS 4u
#define LONGEST_USUAL_LINE 256u

struct listing_state {
	struct address_poll poll;
	struct listing_row held; /* its bytes are in load->held */
	uint64_t held_line;
	size_t star_column; /* of a "*" line after the held row, from 1; or 0 */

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

bool is_repeat_mark(const struct line *line)
{
	size_t length = trimmed_length(line);

	return length && line->text[length - 1] == '*' &&
	       (length == 1 || strchr(" \t]>:", line->text[length - 2]));
}

/*
 * A line of "*" repeats the held row up to the next row's address. Any other line in between may
 * be a damaged row, and cancels that, unless it is too short to hold more than a timestamp.
 */
static void note_other_line(struct listing_state *listing, const struct line *line)
{
	if (is_repeat_mark(line))
		listing->star_column = trimmed_length(line);
	else if (trimmed_length(line) >= listing->star_column)
		listing->star_column = 0;
}

/* Whether the held row just fits between its neighbours, but has another address. */
static bool is_astray(const struct listing_state *listing, const struct listing_row *next)
{
	const struct listing_row *held = &listing->held;

	return listing->digits && held->address != listing->end &&
	       next->address == listing->end + held->size &&
	       next->address != held->address + held->size;
}

/* Stores the held row. `next` is the row after it, or NULL at the end. */
static int release(struct text_load *load, struct listing_state *listing,
		   const struct listing_row *next, struct tb_error *error)
{
	struct listing_row *held = &listing->held;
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
	status = ranges_store(load->ranges, held->address, load->held.items, held->size,
			      listing->held_line, error);
	if (status || !listing->star_column || !next || next->address <= listing->end)
		return status;

	listing->end = next->address;
	return ranges_repeat(load->ranges, held->size, next->address, listing->held_line + 1,
			     error);
}

/* Reports a damaged row, and drops it if its first value lost digits. */
static void check_values(struct text_load *load, const struct listing_state *listing,
			 const struct line *line, struct listing_row *row)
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

static bool listing_survey(struct text_load *load, void *state, const struct line *line)
{
	return address_poll_add(&((struct listing_state *)state)->poll, line->text,
				&load->layout.notation, load->decoded.items);
}

static int take_row(struct text_load *load, struct listing_state *listing, const struct line *line,
		    struct tb_error *error)
{
	struct listing_row row = { .bytes = load->decoded.items };
	bool is_row = row_parse(line->text, &listing->poll, &load->layout.notation, &row);
	uint64_t follows = listing->held.address + listing->held.size;
	int status;

	if (!is_row || (!row.size && is_repeat_mark(line))) {
		note_other_line(listing, line);
		return 0;
	}

	/* An Arm oops and a segmented listing give only the low 16 bits of an address. */
	if (row.address_digits == SHORT_ADDRESS_DIGITS && row.address == (uint16_t)follows)
		row.address = follows;

	/* An address with no values counts only where it ends a repeat, or follows on. */
	if (!row.size && !listing->star_column && (!listing->held.size || row.address != follows))
		return 0;

	check_values(load, listing, line, &row);
	status = release(load, listing, &row, error);
	memcpy(load->held.items, row.bytes, row.size);
	listing->held = row;
	listing->held_line = line->number;
	listing->star_column = 0;
	return status ? status : row.size > 0;
}

/* A long line may be many rows, and marks of repeats, that have lost their line breaks. */
static int listing_line(struct text_load *load, void *state, const struct line *line,
			struct tb_error *error)
{
	struct listing_state *listing = state;
	struct line rest = *line;
	int status;

	while (line->length > LONGEST_USUAL_LINE) {
		struct line first = { .text = rest.text, .number = line->number };
		char next;

		first.length =
			row_next_on_line(rest.text, &load->layout.notation, load->decoded.items);
		if (!first.length)
			break;
		rest.text += first.length;
		rest.length -= first.length;

		next = *rest.text;
		*rest.text = 0;
		status = take_row(load, listing, &first, error);
		listing->star_column = is_repeat_mark(&first);
		*rest.text = next;
		if (status < 0)
			return status;
	}
	status = take_row(load, listing, &rest, error);
	return status ? status : rest.text > line->text;
}

static int listing_end(struct text_load *load, void *state, struct tb_error *error)
{
	return release(load, state, NULL, error);
}

const struct text_form listing_form = { .name = "text dump",
					.state_bytes = sizeof(struct listing_state),
					.survey = listing_survey,
					.line = listing_line,
					.end = listing_end };
