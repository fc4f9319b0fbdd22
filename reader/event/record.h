/* Reading a decoded entry, and packing its payload. */
#ifndef READER_EVENT_RECORD_H
#define READER_EVENT_RECORD_H

#include <tbuf/reader.h>

/* An import's payload may be longer than a ring's. */
#define RECORD_MAX_WORDS 1024u

#define RECORD_IMPORTED                                                                \
	(TB_RECORD_NO_NUMBER | TB_RECORD_NO_TSC | TB_RECORD_NO_IP | TB_RECORD_NO_PMC | \
	 TB_RECORD_NO_KCLOCK)

/* The detail of an implied TB_EV_THREAD_NAME that only a thread with no name is to take. */
#define RECORD_FALLBACK_NAME 1u

/* In place of the priority of a TB_EV_THREAD_CREATE, from a source that does not give it. */
#define RECORD_NO_PRIORITY TB_UNKNOWN

/* The bits of an entry's kind that describe its counter readings. */
#define COUNTER_FLAGS (TB_ENTRY_PMC(0) | TB_ENTRY_PMC(1) | TB_ENTRY_COUNTER_SET)

/* For figures that may be unknown: a sum with an unknown part is unknown. */
static inline uint64_t sum_or_unknown(uint64_t a, uint64_t b)
{
	return a + b < a ? TB_UNKNOWN : a + b;
}

static inline uint32_t record_type(const struct tb_record *record)
{
	return TB_KIND_TYPE(record->kind);
}

/* A switch or a handoff. Use it in place of a comparison with TB_EV_SWITCH. */
static inline bool record_is_switch(const struct tb_record *record)
{
	return tb_is_switch(record->kind);
}

/* A ready event, or a handoff, which is one too. */
static inline bool record_makes_ready(const struct tb_record *record)
{
	return record_type(record) == TB_EV_READY || record_type(record) == TB_EV_HANDOFF;
}

/* Unknown if the source has none. */
static inline uint64_t record_number(const struct tb_record *record)
{
	return record->flags & TB_RECORD_NO_NUMBER ? TB_UNKNOWN : record->number;
}

/* Unknown if the source has none. */
static inline uint64_t record_ip(const struct tb_record *record)
{
	return record->flags & TB_RECORD_NO_IP ? TB_UNKNOWN : record->ip;
}

/* Unknown if that counter had no reader, or its reader gave no answer. */
static inline uint64_t record_counter(const struct tb_record *record, unsigned int index)
{
	return (record->kind & TB_ENTRY_PMC(index)) || record->pmc[index] ? record->pmc[index]
									  : TB_UNKNOWN;
}

/* An entry's COUNTER_FLAGS, with the bit set also for a reading that follows a jump. */
static inline uint32_t record_counter_flags(const struct tb_record *record)
{
	return (record->kind & COUNTER_FLAGS) | (record->pmc[0] ? TB_ENTRY_PMC(0) : 0) |
	       (record->pmc[1] ? TB_ENTRY_PMC(1) : 0);
}

/* The priority in the low 16 bits of `bits`, or TB_UNKNOWN_PRIORITY. */
static inline int32_t decode_priority(uint64_t bits)
{
	return (int16_t)bits == TB_PRIORITY_OUT_OF_RANGE ? TB_UNKNOWN_PRIORITY : (int16_t)bits;
}

/* The 16 bits that stand for a priority, which may be unknown or out of range. */
static inline int16_t encode_priority(int64_t priority)
{
	return (int16_t)(priority == (int16_t)priority ? priority : TB_PRIORITY_OUT_OF_RANGE);
}

/* Payload word `index`, or 0 beyond the end. */
static inline uint64_t record_word(const struct tb_record *record, size_t index)
{
	return index < record->word_count ? record->words[index] : 0;
}

/* Unpacks `length` bytes, from byte `offset` of the payload on; zeros beyond its end. */
static inline void record_bytes(const struct tb_record *record, size_t offset, char *bytes,
				size_t length)
{
	for (size_t i = offset; i < offset + length; i++)
		*bytes++ = (char)(record_word(record, i / 8) >> i % 8 * 8);
}

/* Packs bytes into zeroed words, from byte `offset` of them on. */
static inline void pack_bytes(uint64_t *words, size_t offset, const char *bytes, size_t length)
{
	for (size_t i = offset; i < offset + length; i++)
		words[i / 8] |= (uint64_t)(uint8_t)*bytes++ << i % 8 * 8;
}

/* Whether the gap lasts until its CPU's next entry. Any other is one break in the whole trace. */
static inline bool gap_lasts(const struct tb_gap *gap)
{
	return gap->cpu != TB_ALL_CPUS && gap->cause != TB_GAP_CLEARED &&
	       gap->cause != TB_GAP_PAUSED;
}

static inline bool state_is_wait(uint32_t state)
{
	return state >= TB_WAIT && state != TB_UNKNOWN_STATE;
}

#endif
