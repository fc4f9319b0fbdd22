/*
 * Events that vouch for themselves. Every word of such an
 * event follows from its serial number, so a mix of two shows without the help of the seal.
 */
#ifndef WITNESS_H
#define WITNESS_H

#include <tbuf/reader.h>
#include <tbuf/tbuf.h>

#define WITNESS_LONG_WORDS 14u
#define WITNESS_LONG_SLOTS 3u

static inline uint64_t witness_word(uint64_t serial, uint32_t index)
{
	return index ? (serial + index) * 0xd1342543de82ef95ull : serial;
}

static inline uint32_t witness_id(uint64_t serial)
{
	return (uint32_t)(witness_word(serial, 1) >> 40) & TB_MAX_EVENT_ID;
}

static inline void witness_write(uint64_t serial)
{
	tb_event(witness_id(serial), serial, witness_word(serial, 1));
}

/* Longer than tb_event() goes, so that it has a middle slot. */
static inline void witness_fill(uint64_t words[WITNESS_LONG_WORDS], uint64_t serial)
{
	for (uint32_t i = 0; i < WITNESS_LONG_WORDS; i++)
		words[i] = witness_word(serial, i);
}

static inline void witness_write_long(const uint64_t words[WITNESS_LONG_WORDS])
{
	tb_put_words_(TB_KIND(TB_EV_USER | witness_id(words[0]), WITNESS_LONG_WORDS), words,
		      WITNESS_LONG_WORDS);
}

static inline bool witness_is_whole(const struct tb_record *record)
{
	uint64_t serial = record->words[0];
	bool whole =
		TB_KIND_TYPE(record->kind) == (TB_EV_USER | witness_id(serial)) &&
		TB_KIND_DETAIL(record->kind) == record->word_count &&
		record->slots == (record->word_count == TB_FIRST_WORDS ? 1 : WITNESS_LONG_SLOTS);

	for (uint32_t i = 1; whole && i < record->word_count; i++)
		whole = record->words[i] == witness_word(serial, i);
	return whole;
}

#endif
