/*
 * Placing rows that have no addresses: plain hex, base64, arrays and string literals. Each row
 * follows the one before, and the size that most rows have tells them from other lines.
 */
#include <string.h>

#include "reader/source/memory/dump/text.h"

#define ENOUGH_LEAD (1u << 22)
#define LINES_NEAR_MAGIC 64u
#define NEAR_MAGIC_WEIGHT 1024u

struct plain_state {
	struct listing_row usual;
	uint64_t lead; /* by which the usual row is ahead in the survey */

	uint64_t address;
	struct listing_row last; /* the last row that was stored */

	/* The rows of other sizes since then. The bytes of the first are in load->held. */
	uint64_t odd_line; /* the first one's, or 0 */
	uint32_t first_odd_size;
	uint64_t odd_bytes;
};

/*
 * A majority vote. Long rows weigh more than the stray numbers of a log, and the rows that follow
 * the magic number weigh more than those of any other listing.
 */
static bool plain_survey(struct text_load *load, void *state, const struct line *line)
{
	struct plain_state *plain = state;
	struct listing_row row = { .bytes = load->decoded.items };
	uint64_t weight;

	row_find(line->text, &load->layout.notation, &row);
	weight = (uint64_t)row.size * row.size;
	if (load->magic_line && line->number - load->magic_line < LINES_NEAR_MAGIC)
		weight *= NEAR_MAGIC_WEIGHT;
	if (row.size == plain->usual.size && row.digits == plain->usual.digits) {
		plain->lead += weight;
	} else if (weight <= plain->lead) {
		plain->lead -= weight;
	} else {
		plain->lead = weight - plain->lead;
		plain->usual = row;
	}
	return plain->lead < ENOUGH_LEAD || line->number < load->magic_line + LINES_NEAR_MAGIC;
}

/* A row of another size is data if it is at least a third as long, or lines up with the last. */
static bool may_be_data(const struct plain_state *plain, const struct listing_row *row)
{
	return row->size * 3ull >= plain->usual.size ||
	       (row->size && !row->broken && plain->last.size && row->column == plain->last.column);
}

static int store(struct text_load *load, struct plain_state *plain, const uint8_t *bytes,
		 uint32_t size, uint64_t line, struct tb_error *error)
{
	plain->address += size;
	return ranges_store(load->ranges, plain->address - size, bytes, size, line, error);
}

/* Damaged rows take the room of as many whole ones as their bytes would fill. */
static void pass_odd_rows(struct text_load *load, struct plain_state *plain)
{
	uint64_t usual = plain->usual.size;
	uint64_t rows = (plain->odd_bytes + usual * 2 / 3) / usual;

	load->odd_rows++;
	if (load->layout.placement == PLACE_AROUND_DAMAGE && rows) {
		text_damage(load, plain->odd_line, "is damaged, and was skipped");
		plain->address += rows * usual;
	}
	plain->odd_line = plain->odd_bytes = 0;
}

static int plain_line(struct text_load *load, void *state, const struct line *line,
		      struct tb_error *error)
{
	struct plain_state *plain = state;
	const struct listing_row *usual = &plain->usual;
	struct notation notation = load->layout.notation;
	struct listing_row row = { .bytes = load->decoded.items, .carry = plain->last.carry };
	bool is_usual;
	int status;

	/* Where a row is one string of digits, a shorter one is not a word. */
	notation.byte_string =
		usual->digits == 2 * usual->size && (usual->width == 1 || notation.big_endian);
	row_find(line->text, &notation, &row);
	if (!usual->size || !may_be_data(plain, &row))
		return 0;

	is_usual = row.size == usual->size && row.digits == usual->digits;
	if (is_usual && plain->odd_line)
		pass_odd_rows(load, plain);
	if (!is_usual && !plain->odd_line) {
		plain->odd_line = line->number;
		plain->first_odd_size = row.size;
		memcpy(load->held.items, row.bytes, row.size);
	}
	plain->odd_bytes += is_usual ? 0 : row.size;
	if (!is_usual && (load->layout.placement != PLACE_ALL_ROWS ||
			  (row.digits != usual->digits && !notation.byte_string)))
		return 1;

	load->has_words |= row.width > 1;
	plain->last = row;
	status = store(load, plain, row.bytes, row.size, line->number, error);
	return status ? status : 1;
}

/* The last row of a dump may be short. */
static int plain_end(struct text_load *load, void *state, struct tb_error *error)
{
	struct plain_state *plain = state;

	if (!plain->odd_line || load->layout.placement == PLACE_ALL_ROWS)
		return TB_OK;
	return store(load, plain, load->held.items, plain->first_odd_size, plain->odd_line, error);
}

const struct text_form plain_form = { .name = "plain hex dump",
				      .state_bytes = sizeof(struct plain_state),
				      .survey = plain_survey,
				      .line = plain_line,
				      .end = plain_end };
