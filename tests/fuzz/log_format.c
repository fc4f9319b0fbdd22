/*
 * Fuzzes the formats of TB_LOG. An input is a format, a zero, a byte that gives the word size and
 * the room, the signature, and the entry's payload.
 */
#include "reader/event/log_text.h"
#include "reader/view/describe.h"
#include "support/fuzz.h"

#define LONGEST_DROPPED (sizeof("\r\n") - 1)

struct __attribute__((packed)) rest {
	uint8_t shape;
	uint32_t signature;
	uint64_t words[TB_MAX_WORDS];
};

/* Returns the length. */
static size_t format_into(char *buffer, size_t room, const char *format, const struct rest *rest,
			  const struct tb_record *record)
{
	struct text text = text_in(buffer, room);

	log_text(&text, format, rest->signature, rest->shape & 1 ? 4 : 8, record);
	REQUIRE(text.at >= text.start && text.at <= text.end);
	REQUIRE(strlen(text_string(&text)) == (size_t)(text.at - text.start));
	return (size_t)(text.at - text.start);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static char whole[ENTRY_TEXT_BYTES];
	char *format = fuzz_string(data, size);
	size_t left = size - strlen(format) - (strlen(format) < size);
	struct tb_record record = { .word_count = TB_FIRST_WORDS };
	struct rest rest = { 0 };
	size_t room, length, cut_length;
	char *cut;

	memcpy(&rest, data + size - left, left < sizeof(rest) ? left : sizeof(rest));
	while (record.word_count < TB_MAX_WORDS &&
	       offsetof(struct rest, words) + record.word_count * sizeof(uint64_t) < left)
		record.word_count++;
	record.words = (uint64_t *)fuzz_copy((char *)&rest + offsetof(struct rest, words),
					     record.word_count * sizeof(uint64_t));

	/* With less room it gives the start of the same text. */
	room = 1u + rest.shape;
	cut = (char *)fuzz_copy(whole, room);
	length = format_into(whole, sizeof(whole), format, &rest, &record);
	cut_length = format_into(cut, room, format, &rest, &record);
	REQUIRE(!memcmp(whole, cut, cut_length < length ? cut_length : length));
	REQUIRE(cut_length + LONGEST_DROPPED >= (length < room ? length : room - 1));

	free(cut);
	free((void *)record.words);
	free(format);
	return 0;
}
