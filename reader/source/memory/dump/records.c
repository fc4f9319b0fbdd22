/* Intel HEX and Motorola S-records: a mark, then a count, an address, data and a checksum. */
#include "reader/base/integer.h"
#include "reader/base/number.h"
#include "reader/source/memory/dump/text.h"

#define MAX_RECORD_BYTES 260u
#define LEAST_DIGITS 8u

#define INTEL_OVERHEAD 5u /* count, address, type, checksum */
#define INTEL_DATA_AT 4u
#define INTEL_WINDOW 0x10000u

enum intel_type {
	INTEL_DATA,
	INTEL_END,
	INTEL_SEGMENT,
	INTEL_START_SEGMENT,
	INTEL_LINEAR,
};

struct record {
	uint8_t bytes[MAX_RECORD_BYTES];
	size_t size; /* 0: it is not all hex */
	uint8_t sum;
};

struct progress {
	uint64_t good;
	uint64_t last_line;
	bool ended;

	/* Intel HEX alone. */
	uint64_t base;
	uint64_t next; /* the address after the last data */
	bool after_damage;
};

static bool ends_prefix(char c)
{
	return c == ' ' || c == '\t' || c == ']' || c == '>';
}

/* A record is the last word of its line, after any prompt or timestamp. */
static const char *last_word(const struct line *line, size_t *length)
{
	const char *end = line->text + line->length;
	const char *start;

	while (end > line->text && (uint8_t)end[-1] <= ' ')
		end--;
	for (start = end; start > line->text && !ends_prefix(start[-1]);)
		start--;
	*length = (size_t)(end - start);
	return start;
}

/* False if the digits are too unlike a record even to be a damaged one. */
static bool decode(const struct progress *progress, const char *digits, size_t length,
		   struct record *record)
{
	size_t span = hex_span(digits);

	record->size = record->sum = 0;
	if (span != length || length % 2 || length > 2 * MAX_RECORD_BYTES)
		return progress->good || span >= LEAST_DIGITS;

	for (; record->size < length / 2; digits += 2) {
		uint8_t byte = (uint8_t)hex_byte(digits);

		record->bytes[record->size++] = byte;
		record->sum = (uint8_t)(record->sum + byte);
	}
	return progress->good || length >= LEAST_DIGITS;
}

/* Whether the record is sound: its count leaves out `uncounted` bytes, and all add up to `sum`. */
static bool check(struct text_load *load, struct progress *progress, const struct line *line,
		  const struct record *record, size_t uncounted, uint8_t sum)
{
	const char *fault = NULL;

	if (!record->size || record->size != record->bytes[0] + uncounted)
		fault = line->unended ? "is cut short" : "is damaged, and was skipped";
	else if (record->sum != sum)
		fault = "has a bad checksum, and was skipped";

	progress->last_line = line->number;
	progress->good += !fault;
	if (fault)
		text_damage(load, line->number, fault);
	return !fault;
}

static int intel_data(struct text_load *load, struct progress *progress, const struct line *line,
		      const struct record *record, struct tb_error *error)
{
	uint64_t offset = integer_at(record->bytes + 1, 2, true);

	/* The damaged line must have moved the window. Staying would overwrite good data. */
	if (progress->after_damage && progress->base + offset < progress->next) {
		progress->base += INTEL_WINDOW;
		text_damage(load, line->number,
			    "follows a lost address, and is taken to be 64 KiB on");
	}

	progress->after_damage = false;
	progress->next = progress->base + offset + record->bytes[0];
	return ranges_store(load->ranges, progress->base + offset, record->bytes + INTEL_DATA_AT,
			    record->bytes[0], line->number, error);
}

static int intel_line(struct text_load *load, void *state, const struct line *line,
		      struct tb_error *error)
{
	struct progress *progress = state;
	struct record record;
	size_t length;
	const char *word = last_word(line, &length);
	int status = TB_OK;
	uint8_t type;

	if (!length || *word != ':' || !decode(progress, word + 1, length - 1, &record))
		return 0;
	if (!check(load, progress, line, &record, INTEL_OVERHEAD, 0)) {
		progress->after_damage = true;
		return 1;
	}

	type = record.bytes[INTEL_DATA_AT - 1];
	progress->ended = type == INTEL_END;
	if (type == INTEL_DATA) {
		status = intel_data(load, progress, line, &record, error);
	} else if ((type == INTEL_SEGMENT || type == INTEL_LINEAR) && record.bytes[0] == 2) {
		progress->base = integer_at(record.bytes + INTEL_DATA_AT, 2, true)
				 << (type == INTEL_LINEAR ? 16 : 4);
		progress->next = 0;
	} else if (type == INTEL_END) {
		progress->base = progress->next = 0;
	}
	return status ? status : 1;
}

/* S1, S2 and S3 hold data, with addresses of 2, 3 and 4 bytes. S5 to S9 come after the data. */
static int s_record_line(struct text_load *load, void *state, const struct line *line,
			 struct tb_error *error)
{
	struct progress *progress = state;
	struct record record;
	size_t length, data_at;
	const char *word = last_word(line, &length);
	unsigned int type =
		length >= 2 && (*word == 'S' || *word == 's') ? hex_value(word[1]) : NOT_HEX;
	int status;

	if (type > 9 || !decode(progress, word + 2, length - 2, &record))
		return 0;
	if (!check(load, progress, line, &record, 1, UINT8_MAX))
		return 1;

	progress->ended = type >= 5;
	data_at = type + 2;
	if (type < 1 || type > 3 || record.size <= data_at)
		return 1;

	status = ranges_store(load->ranges, integer_at(record.bytes + 1, type + 1, true),
			      record.bytes + data_at, record.size - data_at - 1, line->number,
			      error);
	return status ? status : 1;
}

static int check_end(struct text_load *load, void *state, struct tb_error *error)
{
	const struct progress *progress = state;

	(void)error;
	if (progress->good && !progress->ended)
		text_damage(load, progress->last_line,
			    "is the last record but not an end record, so the file is cut short");
	return TB_OK;
}

const struct text_form intel_hex_form = { .name = "Intel HEX file",
					  .state_bytes = sizeof(struct progress),
					  .line = intel_line,
					  .end = check_end };
const struct text_form s_record_form = { .name = "S-record file",
					 .state_bytes = sizeof(struct progress),
					 .line = s_record_line,
					 .end = check_end };
