/* Mends the checksums of Intel HEX and S-records, at which a mutation would otherwise stop. */
#ifndef FUZZ_RECORDS_H
#define FUZZ_RECORDS_H

#include "fuzz.h"
#include "reader/base/number.h"

struct record_form {
	uint8_t mark;
	size_t mark_length;
	size_t uncounted; /* of its bytes, by the count that is the first of them */
	uint8_t sum;
};

static inline void put_hex_byte(uint8_t *at, size_t byte)
{
	at[0] = "0123456789ABCDEF"[byte >> 4 & 15];
	at[1] = "0123456789ABCDEF"[byte & 15];
}

static inline void mend_record(const struct record_form *form, uint8_t *digits, size_t bytes)
{
	size_t sum = 0;

	put_hex_byte(digits, bytes - form->uncounted);
	for (size_t i = 1; i < bytes; i++, digits += 2)
		sum += hex_value((char)digits[0]) << 4 | hex_value((char)digits[1]);
	put_hex_byte(digits, form->sum - sum);
}

/* A record that a blank follows is left as it is, so that bad ones are tried too. */
static inline void fuzz_records(const struct record_form *form, const uint8_t *data, size_t size)
{
	uint8_t *text = fuzz_copy(data, size);

	for (size_t at = 0; at < size; at++) {
		size_t start = at + form->mark_length;
		size_t end = start;

		if (text[at] != form->mark)
			continue;
		while (end < size && hex_value((char)text[end]) != NOT_HEX)
			end++;
		if ((end - start) / 2 > 1 && (end == size || text[end] != ' '))
			mend_record(form, text + start, (end - start) / 2);
	}
	fuzz_model(fuzz_file(FILE_SOURCE, text, size), NULL, false);
	free(text);
}

#endif
