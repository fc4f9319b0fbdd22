/*
 * Choosing the layout of a text. The layouts are tried from the commonest on, until the seals show
 * that one is right. Failing that, the one under which most seals hold is kept.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reader/base/number.h"
#include "reader/source/memory/dump/text.h"

#define MAX_ODD_PERCENT 5u
#define SEALED_PER_BROKEN 8u	/* with so many, the broken slots are damage and not misreading */
#define MAX_CHANCE_HOLES 2u	/* more holes may be rows that were not understood */
#define LEAST_LISTED_BYTES 128u /* fewer are a few registers or a hash, and no dump */
#define LISTING_CHARACTERS_A_BYTE 16u
#define PLAIN_CHARACTERS_A_BYTE 5u
#define LONG_RANGE_BYTES 2048u

#define TEXT_ADVICE                                                                                \
	"it is not ftrace text, a stream, Intel HEX or S-records, nor a listing in hex or base64 " \
	"that has a buffer's magic number, \"TBUF\""
#define LAYOUT_ADVICE                                                                           \
	"rows are missing or damaged, or their layout is not understood; save the memory as a " \
	"binary file, or list it again with an address on each row"

struct text_search {
	struct dump *dump;
	bool settled; /* no other layout needs trying */
	bool header_seen[ENCODINGS][WRAPS];
	bool zeros_seen[ENCODINGS]; /* a header has runs of zeros, so its encoding shows them */

	/* Of dump->best. */
	struct text_layout layout;
	struct seal_count seals;
	struct damaged_lines damage;

	/* Where the magic number is written as numbers or digits, if it is, and how. */
	uint64_t magic_line;
	struct notation numbers;
	uint32_t last_digits;	    /* the last eight hex digits that find_magic() has seen */
	uint64_t last_values[4][2]; /* in each radix, the last values as bytes and as halfwords */
};

/* A serial log has some noise. In UTF-16 every other byte is zero, but never two in a row. */
bool dump_is_text(const uint8_t *bytes, size_t size)
{
	size_t odd = 0;

	for (size_t i = 0; i < size; i++) {
		if (!bytes[i] || bytes[i] == UINT8_MAX)
			odd += i && bytes[i - 1] == bytes[i];
		else
			odd += bytes[i] < ' ' && !strchr("\b\t\n\r\033", bytes[i]);
	}
	return odd * 100 <= size * MAX_ODD_PERCENT;
}

/* Whether these are the magic's first four bytes, in any order that a listing gives them. */
static bool is_magic(uint64_t value)
{
	const uint32_t rotated = TB_MAGIC_0 << 16 | TB_MAGIC_0 >> 16;
	uint32_t word = (uint32_t)value;

	return word == TB_MAGIC_0 || word == __builtin_bswap32(TB_MAGIC_0) || word == rotated ||
	       word == __builtin_bswap32(rotated);
}

/* The size of a value, if this one completes the magic; else 0. `last` keeps the earlier values. */
static uint8_t magic_width(uint64_t last[2], uint64_t value)
{
	last[0] = last[0] << 8 | (uint8_t)value;
	last[1] = last[1] << 16 | (uint16_t)value;
	if (is_magic(value) || is_magic(value >> 32))
		return value >> 32 ? 8 : 4;
	return is_magic(last[1]) ? 2 : is_magic(last[0]);
}

/* Looks for the magic in one word of a line: among its hex digits, and as a number in any radix. */
static bool completes_magic(struct text_search *search, const char *word, size_t length,
			    bool negative)
{
	static const uint8_t radixes[COUNT_OF(search->last_values)] = { 16, 10, 8, 2 };
	bool found = false;

	for (size_t i = 0; i < length; i++) {
		search->last_digits = search->last_digits << 4 | hex_value(word[i]);
		found |= is_magic(search->last_digits);
	}

	for (size_t i = 0; i < COUNT_OF(radixes) && !search->numbers.width; i++) {
		const char *end = word;
		uint64_t value;

		if (!scan_digits(&end, radixes[i], &value) || end != word + length)
			continue;
		search->numbers.radix = radixes[i];
		search->numbers.width =
			magic_width(search->last_values[i], negative ? 0 - value : value);
	}
	return found || search->numbers.width;
}

static int find_magic(struct text_load *load, void *user, const struct line *line,
		      struct tb_error *error)
{
	struct text_search *search = user;

	(void)load, (void)error;
	search->zeros_seen[ENCODING_BASE64] |= !!strstr(line->text, "AAAAAAAA");
	search->zeros_seen[ENCODING_QUOTED] |= !!strstr(line->text, "\\x00");
	for (const char *at = line->text; *at;) {
		const char *word = at + hex_prefix(at);
		size_t length = hex_span(word);

		if (length && !is_alphanumeric(word[length + (word[length] == 'h')]) &&
		    completes_magic(search, word, length, at > line->text && at[-1] == '-')) {
			search->magic_line = line->number;
			return 0;
		}
		while (is_alphanumeric(*at))
			at++;
		at += *at != 0;
	}
	return 1;
}

static bool has_header(const struct dump_reading *reading)
{
	return reading->finder.candidates.count || reading->finder.refused;
}

/* On a tie the earlier reading stays, since its layout is the commoner. */
static bool is_better(const struct text_search *search, const struct dump_reading *reading,
		      const struct seal_count *seals)
{
	const struct dump_reading *best = &search->dump->best;

	if (seals->sealed != search->seals.sealed)
		return seals->sealed > search->seals.sealed;
	if (finder_evidence(&reading->finder) != finder_evidence(&best->finder))
		return finder_evidence(&reading->finder) > finder_evidence(&best->finder);
	if (!reading->finder.fiasco.count != !best->finder.fiasco.count)
		return reading->finder.fiasco.count;
	if (has_header(reading) != has_header(best))
		return has_header(reading);
	return seals->sealed && seals->holes < search->seals.holes &&
	       seals->whole >= search->seals.whole && seals->broken <= search->seals.broken;
}

/* Whether the lines that were not read are too few to hold a buffer, or much of one. */
static bool took_all_lines(const struct text_load *load)
{
	return load->other_bytes < REGION_LEAST_BYTES;
}

/* Without addresses, a misread row of unusual size shifts, and so breaks, all slots after it. */
static bool is_proven(const struct text_load *load, const struct seal_count *seals)
{
	if (!seals->sealed || seals->broken * SEALED_PER_BROKEN > seals->sealed)
		return false;
	if (load->layout.placement == PLACE_BY_ADDRESS)
		return seals->holes <= MAX_CHANCE_HOLES && (seals->whole || took_all_lines(load));
	return seals->whole && !seals->holes && (!seals->broken || !load->odd_rows);
}

/* Rows whose addresses follow on for long are understood, whether or not they hold a buffer. */
static bool has_long_ranges(const struct text_load *load)
{
	return load->layout.placement == PLACE_BY_ADDRESS &&
	       load->ranges->stored > LONG_RANGE_BYTES * (uint64_t)load->ranges->list.count;
}

/* With no buffer in it, a text is called a dump only if a fair part of it is one. */
static bool names_text(const struct text_load *load)
{
	uint64_t bytes = load->ranges->stored;
	uint64_t characters = load->layout.placement == PLACE_BY_ADDRESS ? LISTING_CHARACTERS_A_BYTE
									 : PLAIN_CHARACTERS_A_BYTE;

	return bytes >= LEAST_LISTED_BYTES && load->layout.notation.encoding == ENCODING_GROUPS &&
	       (bytes * characters > load->dump->size || has_long_ranges(load));
}

/* Reads the text in load->layout, and keeps the reading if it is the best so far. */
static int try_load(struct text_search *search, struct text_load *load, bool *understood,
		    struct tb_error *error)
{
	static const char *const names[ENCODINGS] = { [ENCODING_BASE64] = "base64 dump",
						      [ENCODING_QUOTED] = "text dump",
						      [ENCODING_NUMBERS] = "text dump" };
	const char *name = names[load->layout.notation.encoding];
	struct dump *dump = search->dump;
	struct dump_reading reading = { .advice = DUMP_ADVICE };
	struct seal_count seals = { 0 };
	int status = ranges_open(dump->meta->path, -1, &reading.ranges, error);

	load->ranges = reading.ranges;
	load->magic_line = search->magic_line;
	if (!status)
		status = text_load(load, error);
	if (!status)
		status = reading_scan(&reading, dump->size, error);
	if (!status)
		status = reading_count_seals(&reading, &seals, error);
	reading.form = name ? name : load->form;

	if (!status) {
		bool is_first = dump->best.raw && !has_header(&dump->best);

		search->header_seen[load->layout.notation.encoding][load->layout.wrap] |=
			has_header(&reading);
		search->settled = is_proven(load, &seals);
		*understood |= has_long_ranges(load) && took_all_lines(load) &&
			       seals.holes <= MAX_CHANCE_HOLES;
		if (is_first && !load->form && load->damage.count)
			search->damage = load->damage; /* overlong lines, and nothing else */
		if (is_better(search, &reading, &seals) || (is_first && names_text(load))) {
			search->layout = load->layout;
			search->seals = seals;
			search->damage = load->damage;
			dump_keep(dump, &reading);
		}
	}
	reading_free(&reading);
	free(load->decoded.items);
	free(load->held.items);
	return status;
}

/* A listing does not say in which order a word's bytes lay, but the seals hold in only one. */
static int try_layout(struct text_search *search, struct text_layout layout, struct tb_error *error)
{
	struct text_load load = { .dump = search->dump, .layout = layout };
	bool understood = false;
	int status = try_load(search, &load, &understood, error);

	if (!status && !search->settled && load.has_words) {
		load = (struct text_load){ .dump = search->dump, .layout = layout };
		load.layout.notation.big_endian = true;
		status = try_load(search, &load, &understood, error);
	}
	search->settled |= understood;
	return status;
}

/* The rarer layouts cost many passes, so they are tried only on a text that shows the magic. */
static bool is_worth_trying(const struct text_search *search, const struct text_layout *layout)
{
	enum text_encoding encoding = layout->notation.encoding;
	bool is_digits = encoding == ENCODING_GROUPS || encoding == ENCODING_NUMBERS;
	const bool *header_seen = search->header_seen[encoding];

	if (encoding == ENCODING_NUMBERS && !layout->notation.width)
		return false;
	if (!is_digits && (layout->placement == PLACE_BY_ADDRESS ||
			   (!search->magic_line && !search->zeros_seen[encoding])))
		return false;
	if (layout->placement > PLACE_ALL_ROWS)
		return header_seen[layout->wrap];
	return layout->wrap == WRAP_NONE ||
	       (search->dump->size <= DUMP_MAX_LOADED_BYTES &&
		(header_seen[WRAP_NONE] || (is_digits && search->magic_line)));
}

static int try_layouts(struct text_search *search, struct tb_error *error)
{
	struct text_load load = { .dump = search->dump };
	int status = try_layout(search, (struct text_layout){ 0 }, error);

	if (!status && !search->settled)
		status = text_walk(&load, find_magic, search, error);
	free(load.decoded.items);
	free(load.held.items);

	for (unsigned int i = 1; !status && !search->settled && i < ENCODINGS * WRAPS * PLACEMENTS;
	     i++) {
		struct text_layout layout = { .placement = (enum row_placement)(i % PLACEMENTS),
					      .wrap = (enum line_wrap)(i / PLACEMENTS % WRAPS) };
		enum text_encoding encoding = (enum text_encoding)(i / PLACEMENTS / WRAPS);

		if (encoding == ENCODING_NUMBERS)
			layout.notation = search->numbers;
		layout.notation.encoding = encoding;
		if (is_worth_trying(search, &layout))
			status = try_layout(search, layout, error);
	}
	return status;
}

/* Where addresses place every row, a broken seal is damage. Otherwise it may be a misreading. */
static int check_result(const struct text_search *search, struct tb_error *error)
{
	const struct seal_count *seals = &search->seals;
	struct dump *dump = search->dump;
	bool has_addresses = search->layout.placement == PLACE_BY_ADDRESS;
	bool shifted = !has_addresses && seals->broken > seals->holes + 1;

	if (search->magic_line && !has_header(&dump->best))
		return error_set(error, TB_E_INPUT,
				 "%s: line %" PRIu64
				 " has a buffer's magic number, but " LAYOUT_ADVICE,
				 dump->meta->path, search->magic_line);
	if (!search->settled && has_header(&dump->best))
		dump->best.advice = LAYOUT_ADVICE;
	if (has_addresses && seals->holes <= MAX_CHANCE_HOLES)
		return TB_OK;

	if (seals->broken + (shifted ? seals->absent : 0) > seals->sealed)
		return error_set(
			error, TB_E_INPUT,
			"%s: holds a buffer, but most of its entries fail their seals: " LAYOUT_ADVICE,
			dump->meta->path);
	if (shifted)
		meta_warn(dump->meta,
			  "the rows have no addresses, so one that is missing costs all "
			  "the entries after it");
	return TB_OK;
}

int dump_try_text(struct dump *dump, struct tb_error *error)
{
	struct text_search search = { .dump = dump };
	int status;

	if (!dump->best.finder.refused) {
		dump->best.form = "text";
		dump->best.advice = TEXT_ADVICE;
	}

	status = try_layouts(&search, error);
	if (status)
		return status;

	for (size_t i = 0; i < search.damage.count; i++)
		meta_warn(dump->meta, "line %" PRIu64 " %s", search.damage.lines[i].number,
			  search.damage.lines[i].what);
	return check_result(&search, error);
}
