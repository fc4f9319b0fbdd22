/* The events that name a string: TB_LOG, spans and values. */
#include "intern.h"
#include "ring.h"

#define ARG_MASK ((1u << TB_ARG_BITS) - 1)
#define TWO_NUMBERS ((TB_ARG_INTEGER | TB_ARG_DOUBLE) * (1u | 1u << TB_ARG_BITS))

TB_ENTRY_POINT void tb_put_named_(uint32_t type, struct tb_call_site_ *site, const char *name,
				  int64_t value)
{
	tb_ring_put(type, tb_site_id(site, name, 0), (uint64_t)value, TB_CALLER());
}

/* Appends `text` to the `used` bytes of `words`. Returns the argument's word. */
static TB_UNTRACED uint64_t append_text(uint64_t *words, uint32_t *used, const char *text)
{
	uint32_t length = 0;

	if (!text)
		return TB_ARG_NULL;
	for (; text[length]; length++, ++*used) {
		uint64_t *word = &words[*used / 8];
		uint32_t half = (uint32_t)(uint8_t)text[length] << *used % 4 * 8;

		if (*used == TB_LOG_TEXT_BYTES)
			return length | TB_ARG_CUT;
		/* By halves: small cores would call a library to shift 64 bits. */
		*word = (*used % 8 ? *word : 0) | (*used % 8 < 4 ? half : (uint64_t)half << 32);
	}
	return length;
}

static __attribute__((noinline)) TB_UNTRACED void put_long(uint32_t kind, uint32_t signature,
							   const uint64_t *args, uintptr_t ip)
{
	uint64_t words[TB_MAX_ARGS + TB_LOG_TEXT_BYTES / 8];
	struct tb_write write;
	uint32_t count = 0;
	uint32_t used = 0;

	for (uint32_t rest = signature; rest; rest >>= TB_ARG_BITS)
		count++;

	words[1] = 0;
	for (uint32_t i = 0; i < count; i++, signature >>= TB_ARG_BITS) {
		if ((signature & ARG_MASK) == TB_ARG_STRING)
			words[i] =
				append_text(words + count, &used, (const char *)(uintptr_t)args[i]);
		else
			words[i] = args[i];
	}
	tb_ring_put_words(&write, kind, words, count + (used + 7) / 8, ip);
}

TB_INLINE void put_log(uint32_t id, uint32_t signature, const uint64_t *args, uintptr_t ip)
{
	if (signature & ~TWO_NUMBERS)
		put_long(TB_LOG_KIND(id), signature, args, ip);
	else
		tb_ring_put(TB_LOG_KIND(id), args[0], args[1], ip);
}

TB_ENTRY_POINT void tb_put_log_(struct tb_call_site_ *site, const char *format, uint32_t signature,
				const uint64_t *args)
{
	put_log(tb_site_id(site, format, signature), signature, args, TB_CALLER());
}

TB_ENTRY_POINT void tb_put_elf_log_(uintptr_t format, uint32_t signature, const uint64_t *args)
{
	put_log(TB_LOG_ID_IN_ELF | (uint32_t)(format / 4 % TB_LOG_ID_IN_ELF), signature, args,
		TB_CALLER());
}
