/* Packing text into words. */
#include "text.h"

#include "state.h"

TB_UNTRACED uint32_t tb_pack_name(uint64_t words[TB_NAME_WORDS], const char *name)
{
	uint32_t length = 0;
	uint64_t word = 0;

	for (uint32_t i = 0; i < TB_NAME_BYTES; i++) {
		uint8_t byte = name ? (uint8_t)name[length] : 0;

		length += byte != 0;
		word = word >> 8 | (uint64_t)byte << 56;
		words[i / 8] = word;
	}
	return length;
}

TB_UNTRACED uint64_t tb_pack_argument(uint64_t *words, uint32_t *used, const char *text,
				      uint32_t most)
{
	uint32_t length = 0;

	if (!text)
		return TB_ARG_NULL;
	for (; length < most && text[length]; length++, ++*used) {
		uint64_t *word = &words[*used / 8];
		uint32_t half = (uint32_t)(uint8_t)text[length] << *used % 4 * 8;

		if (*used == TB_LOG_TEXT_BYTES)
			return length | TB_ARG_CUT;
		/* By halves: small cores would call a library to shift 64 bits. */
		*word = (*used % 8 ? *word : 0) | (*used % 8 < 4 ? half : (uint64_t)half << 32);
	}
	return length;
}
