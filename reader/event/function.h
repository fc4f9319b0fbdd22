/*
 * The payload of function events. format.h has that of a target's. One imported from LLVM XRay has
 * the detail FUNCTION_FROM_XRAY, and carries all of its record:
 *
 *   0: the function id, 32 bits    1: the process, and from bit 32 the record type
 *   2: XRAY_SIZES()                3...: the arguments, then the bytes of the data
 */
#ifndef READER_EVENT_FUNCTION_H
#define READER_EVENT_FUNCTION_H

#include "reader/event/types.h"

#define FUNCTION_FROM_XRAY 0x80u
#define XRAY_FIXED_WORDS 3u

/* `name` is a string id, or 0 if the record has no name. */
#define XRAY_SIZES(name, args, data_bytes) \
	((uint32_t)(name) | (uint64_t)(args) << 32 | (uint64_t)(data_bytes) << 48)

struct function_event {
	uint64_t function;
	uint32_t first_arg; /* the index of its word */
	uint32_t arg_count;

	/* From XRay alone. */
	uint32_t process;
	uint32_t record_type;
	uint32_t name;
	uint32_t data_offset; /* for record_bytes() */
	uint32_t data_bytes;
};

/* An entry or an exit, of any kind. */
static inline bool is_function_event(const struct tb_record *record)
{
	return type_is_call(record_type(record));
}

static inline bool is_from_xray(const struct tb_record *record)
{
	return TB_KIND_DETAIL(record->kind) & FUNCTION_FROM_XRAY;
}

/* TB_CALL_MARK(), or 0 if the event has none. */
static inline uint64_t function_mark(const struct tb_record *record)
{
	bool marked =
		!TB_KIND_DETAIL(record->kind) && record_type(record) != TB_EV_FUNCTION_ENTER_ARGS;

	return marked ? record->words[1] : 0;
}

/* Its counts never reach beyond the record's words. */
static inline struct function_event function_event(const struct tb_record *record)
{
	struct function_event event = { .function = record->words[0], .first_arg = 1 };
	uint32_t room;

	if (is_from_xray(record) && record->word_count >= XRAY_FIXED_WORDS) {
		event.first_arg = XRAY_FIXED_WORDS;
		event.process = (uint32_t)record->words[1];
		event.record_type = (uint16_t)(record->words[1] >> 32);
		event.name = (uint32_t)record->words[2];
		event.arg_count = (uint16_t)(record->words[2] >> 32);
		event.data_bytes = (uint16_t)(record->words[2] >> 48);
	} else if (record_type(record) == TB_EV_FUNCTION_ENTER_ARGS) {
		event.arg_count = TB_KIND_DETAIL(record->kind);
	}

	room = record->word_count - event.first_arg;
	if (event.arg_count > room)
		event.arg_count = room;
	if (event.data_bytes > (room - event.arg_count) * 8)
		event.data_bytes = (room - event.arg_count) * 8;
	event.data_offset = (event.first_arg + event.arg_count) * 8;
	return event;
}

#endif
