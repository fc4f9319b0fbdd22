/* What the writer keeps of a log's strings, against the C library's printf, on random formats. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "port/fake.h"
#include "port/written.h"
#include "reader/base/array.h"
#include "reader/event/log_text.h"
#include "reader/event/record.h"

#define PICK(seed, array) (array)[random_below(seed, COUNT_OF(array))]
#define LONGEST 12

struct log_call {
	char format[256];
	char expected[512];
	uint64_t args[TB_MAX_ARGS];
	uint32_t signature;
	uint32_t count;
	size_t text_bytes;
};

#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

static void add_argument(struct log_call *call, uint32_t type, uint64_t word)
{
	call->signature |= type << TB_ARG_BITS * call->count;
	call->args[call->count++] = word;
}

/* Just the bytes that printf may read, with a page that cannot be read right after them. */
static const char *against_a_guard(uint32_t argument, size_t length, bool terminated)
{
	static char *pages;
	size_t page = (size_t)getpagesize();
	char *end;

	if (!pages) {
		pages = mmap(NULL, 2 * page * TB_MAX_ARGS, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
			     -1, 0);
		for (size_t i = 0; i < TB_MAX_ARGS; i++)
			assert_int_equal(
				mprotect(pages + 2 * i * page, page, PROT_READ | PROT_WRITE), 0);
	}
	end = pages + (2 * argument + 1) * page - terminated;
	memset(end - length, 'a' + (int)argument, length);
	if (terminated)
		*end = '\0';
	return end - length;
}

static void add_string(struct log_call *call, uint64_t *seed)
{
	static const char *const widths[] = { "", "", "-", "7", "-20" };
	const char *width = PICK(seed, widths);
	size_t length = random_below(seed, LONGEST);
	int precision = (int)random_below(seed, LONGEST + 3) - 3;
	bool limited = precision >= 0 && (size_t)precision <= length;
	const char *text;
	char piece[32];

	APPEND(call->format, "%%%s", width);
	if (random_below(seed, 2)) {
		APPEND(call->format, ".*");
		add_argument(call, TB_ARG_INTEGER, (uint64_t)precision);
	} else if (precision >= 0) {
		APPEND(call->format, ".%.0d", precision);
	}
	APPEND(call->format, "s");

	length = limited ? (size_t)precision : length;
	text = against_a_guard(call->count, length, !limited);
	add_argument(call, TB_ARG_STRING, (uintptr_t)text);
	call->text_bytes += length;
	snprintf(piece, sizeof(piece), "%%%s.*s", width);
	APPEND(call->expected, piece, (int)length, text);
}

static void add_piece(struct log_call *call, uint64_t *seed)
{
	static const char *const texts[] = { "%%", "%%s", ".", "s", ".2", " ", "*", "$" };
	static const char *const numbers[] = { "%d", "%.3u", "%-#8x", "%hhd", "%+05i", "%c" };
	const char *piece;

	switch (random_below(seed, 6)) {
	case 0:
		piece = PICK(seed, texts);
		APPEND(call->format, "%s", piece);
		APPEND(call->expected, piece, 0);
		break;
	case 1:
		piece = PICK(seed, numbers);
		APPEND(call->format, "%s", piece);
		APPEND(call->expected, piece, 'Q');
		add_argument(call, TB_ARG_INTEGER, 'Q');
		break;
	case 2:
		piece = against_a_guard(call->count, 0, false);
		APPEND(call->format, "%%*p");
		APPEND(call->expected, "%*p", 3, (const void *)piece);
		add_argument(call, TB_ARG_INTEGER, 3);
		add_argument(call, TB_ARG_STRING, (uintptr_t)piece);
		break;
	default:
		add_string(call, seed);
	}
}

/* The payload of the only entry. */
static uint32_t read_words(uint64_t *words)
{
	uint32_t count = TB_FIRST_WORDS;

	memcpy(words, entry_at(0, 0).payload, TB_FIRST_WORDS * sizeof(*words));
	for (uint32_t number = 1; number < head_of(0); number++) {
		struct tb_entry slot = entry_at(0, number);
		const uint64_t more[] = {
			slot.tsc,	 slot.ip,
			slot.ctx,	 slot.pmc[0] | (uint64_t)slot.pmc[1] << 32,
			slot.payload[0], slot.payload[1]
		};

		memcpy(words + count, more, sizeof(more));
		count += TB_KIND_DETAIL(slot.kind);
	}
	return count;
}

TEST(just_the_bytes_that_printf_prints_are_read_and_stored)
{
	uint64_t seed = 1;

	for (int i = 0; i < 1000; i++) {
		struct tb_call_site_ site = { 0 };
		struct log_call call = { 0 };
		uint64_t words[TB_MAX_WORDS];
		char buffer[sizeof(call.expected)];
		struct text text = text_in(buffer, sizeof(buffer));
		struct tb_record record = { .words = words };
		size_t stored = 0;

		while (call.count + 2 <= TB_MAX_ARGS && (call.count < 2 || random_below(&seed, 5)))
			add_piece(&call, &seed);
		fake_start(fake_config(1, 8));
		tb_put_text_log_(&site, call.format, call.signature, call.args, false);

		record.word_count = read_words(words);
		log_text(&text, call.format, call.signature, sizeof(void *), &record);
		assert_string_equal(text_string(&text), call.expected);
		for (size_t at = call.count * sizeof(*words);
		     at < record.word_count * sizeof(*words); at++)
			stored += ((const char *)words)[at] != 0;
		assert_int_equal(stored, call.text_bytes);
	}
}

RUN_TESTS(cmocka_unit_test(just_the_bytes_that_printf_prints_are_read_and_stored))
