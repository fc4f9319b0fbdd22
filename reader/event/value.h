/* The number in a TB_EV_VALUE entry. */
#ifndef READER_EVENT_VALUE_H
#define READER_EVENT_VALUE_H

#include <string.h>

#include <tbuf/reader.h>

struct value_sample {
	enum {
		SAMPLE_UNKNOWN,	 /* of a type from a later writer: there is no number to show */
		SAMPLE_SIGNED,	 /* any integer that fits an int64_t, whatever its type was */
		SAMPLE_UNSIGNED, /* an integer above INT64_MAX */
		SAMPLE_FLOAT,	 /* a float or a double, which may be infinite or a NaN */
	} type;
	int64_t as_signed;
	uint64_t as_unsigned;
	double as_double; /* for every known type; the nearest, for an integer beyond 2^53 */
};

/* `type` is a tb_value_type. */
static inline struct value_sample decode_value(uint32_t type, uint64_t bits)
{
	struct value_sample sample = { SAMPLE_FLOAT, (int64_t)bits, bits, 0 };
	uint32_t low = (uint32_t)bits;
	float single;

	switch (type) {
	case TB_VALUE_SIGNED:
		sample.type = SAMPLE_SIGNED;
		sample.as_double = (double)sample.as_signed;
		break;
	case TB_VALUE_UNSIGNED:
		sample.type = sample.as_signed < 0 ? SAMPLE_UNSIGNED : SAMPLE_SIGNED;
		sample.as_double = (double)sample.as_unsigned;
		break;
	case TB_VALUE_DOUBLE:
		memcpy(&sample.as_double, &sample.as_unsigned, sizeof(sample.as_double));
		break;
	case TB_VALUE_FLOAT:
		memcpy(&single, &low, sizeof(single));
		sample.as_double = (double)single;
		break;
	default:
		sample.type = SAMPLE_UNKNOWN;
	}
	return sample;
}

static inline struct value_sample record_value(const struct tb_record *record)
{
	return decode_value(TB_KIND_DETAIL(record->kind), record->words[1]);
}

#endif
