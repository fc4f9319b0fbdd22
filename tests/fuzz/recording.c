/* Fuzzes a recording: its blocks, their rows and notes, and their compression. */
#include "reader/source/recording/pack.h"
#include "support/fuzz.h"

/* Whether a block begins here. One whose head has a checksum of 0 is left as it is. */
static bool take_head(const uint8_t *bytes, size_t size, struct block_head *head)
{
	uint64_t words[HEAD_WORDS];

	if (size < HEAD_BYTES || *bytes != (uint8_t)BLOCK_MAGIC)
		return false;
	memcpy(words, bytes, sizeof(words));
	words_to_little_endian(words, HEAD_WORDS);
	if (!words[HEAD_WORDS - 1])
		return false;

	words[HEAD_WORDS - 1] = words_sum(words, HEAD_WORDS - 1);
	words_to_little_endian(words, HEAD_WORDS);
	return head_decode(words, head);
}

/* Any body must come back from its compression just as it was. */
static void pack(struct block_head *head, uint64_t *body)
{
	static uint64_t plain[BODY_MAX_WORDS], unpacked[BODY_MAX_WORDS];
	static struct packer *packer;
	size_t bytes = body_words(head) * WORD_BYTES;

	REQUIRE(packer || !packer_new("input", &packer, NULL));
	memcpy(plain, body, bytes);
	pack_body(packer, head, body);
	if (!(head->flags & BLOCK_PACKED))
		return;

	memcpy(unpacked, body, head->stored * WORD_BYTES);
	REQUIRE(unpack_body(packer, head, unpacked) && !memcmp(plain, unpacked, bytes));
}

/*
 * Copies a block's head and body with good checksums. Mutation seldom leaves compressed data whole,
 * so a plain body that is marked as packed gets packed here.
 */
static void mend_block(struct block_head *head, const uint8_t **in, const uint8_t *end,
		       uint8_t **out)
{
	static uint64_t words[BLOCK_MAX_WORDS];
	bool to_pack = (head->flags & BLOCK_PACKED) && head->stored == body_words(head);
	uint64_t *body = words + HEAD_WORDS;
	size_t stored = 0;

	*in += HEAD_BYTES;
	if (to_pack)
		head->flags &= ~BLOCK_PACKED;
	if (!(head->flags & BLOCK_PACKED))
		head->stored = (uint32_t)body_words(head);

	if (head_is_sound(head) && head->stored * WORD_BYTES <= (size_t)(end - *in)) {
		memcpy(body, *in, head->stored * WORD_BYTES);
		words_to_little_endian(body, head->stored);
		*in += head->stored * WORD_BYTES;
		if (to_pack)
			pack(head, body);
		stored = head->stored;
		head->body_sum = words_sum(body, stored);
	}

	head_encode(head, words);
	words_to_little_endian(words, HEAD_WORDS + stored);
	*out = mempcpy(*out, words, (HEAD_WORDS + stored) * WORD_BYTES);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *end = data + size;
	uint8_t *bytes = fuzz_copy(data, size);
	uint8_t *out = bytes;
	struct block_head head;
	bool any = false;

	while (data < end) {
		if (take_head(data, (size_t)(end - data), &head)) {
			mend_block(&head, &data, end, &out);
			any = true;
		} else {
			*out++ = *data++;
		}
	}
	if (any)
		fuzz_source(bytes, (size_t)(out - bytes));
	free(bytes);
	return 0;
}
