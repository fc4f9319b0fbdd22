/* What the runtime has written, as tb_read() gives it, for tests of the runtime itself. */
#ifndef WRITTEN_H
#define WRITTEN_H

#include <tbuf/port.h>

#include "../unit.h"

/* The number of the next slot, which is how many were written unless a test has moved the head. */
static inline uint32_t head_of(unsigned int cpu)
{
	uint32_t first = 0;
	uint32_t end = 0;

	assert_int_equal(tb_range(cpu, &first, &end), 0);
	return end;
}

static inline struct tb_entry entry_at(unsigned int cpu, uint32_t number)
{
	struct tb_entry entry = { 0 };

	assert_int_equal(tb_read(cpu, number, &entry), 0);
	return entry;
}

static inline struct tb_entry newest(unsigned int cpu)
{
	return entry_at(cpu, head_of(cpu) - 1);
}

#define assert_entry(entry, kind_, a, b)                  \
	do {                                              \
		struct tb_entry found_ = (entry);         \
                                                          \
		assert_int_equal(found_.kind, (kind_));   \
		assert_int_equal(found_.payload[0], (a)); \
		assert_int_equal(found_.payload[1], (b)); \
	} while (0)

#define USER_KIND(id, fields) TB_KIND(TB_EV_USER + (id), fields)

static inline const struct tb_string *string_of(uint32_t id)
{
	return (const struct tb_string *)((const char *)tb_buffer() + tb_buffer()->string_offset +
					  (size_t)(id - 1) * 4);
}

#define assert_string_id(id, text)                                              \
	do {                                                                    \
		assert_int_equal(string_of(id)->info >> 16, sizeof(text) - 1);  \
		assert_memory_equal(string_of(id) + 1, text, sizeof(text) - 1); \
	} while (0)

#endif
