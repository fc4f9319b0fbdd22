/* The events that name a string: TB_LOG, spans and values. */
#include "intern.h"
#include "ring.h"
#include "text.h"

#define ARG_MASK ((1u << TB_ARG_BITS) - 1)
#define TWO_NUMBERS ((TB_ARG_INTEGER | TB_ARG_DOUBLE) * (1u | 1u << TB_ARG_BITS))

/*
 * A call site keeps its text's id, so that only its first call in each buffer looks that up. A
 * log's site keeps it as the entry's kind.
 */
TB_INLINE bool has_id(const struct tb_call_site_ *site)
{
	tb_arch_acquire(); /* O, in ring.h */

	/* The generation's release and acquire carry the id, and the string that it stands for. */
	return tb_arch_load_acquire(&site->generation) == tb_state.generation;
}

TB_INLINE void keep_id(struct tb_call_site_ *site, uint32_t id)
{
	tb_arch_store(&site->id, id);
	tb_arch_store_release(&site->generation, tb_state.generation);
}

TB_ENTRY_POINT void tb_put_named_(uint32_t type, struct tb_call_site_ *site, const char *name,
				  int64_t value)
{
	if (tb_unlikely(!has_id(site)))
		keep_id(site, tb_intern(TB_STRING_TEXT, name, 0));
	tb_ring_put(type, tb_arch_load(&site->id), (uint64_t)value, TB_CALLER());
}

TB_APART void put_long(uint32_t kind, uint32_t signature, const uint64_t *args, uintptr_t ip)
{
	uint64_t words[TB_MAX_ARGS + TB_LOG_TEXT_BYTES / 8];
	uint32_t count = 0;
	uint32_t used = 0;

	for (uint32_t rest = signature; rest; rest >>= TB_ARG_BITS)
		count++;

	words[1] = 0;
	for (uint32_t i = 0; i < count; i++, signature >>= TB_ARG_BITS) {
		if ((signature & ARG_MASK) == TB_ARG_STRING)
			words[i] = tb_pack_argument(words + count, &used,
						    (const char *)(uintptr_t)args[i]);
		else
			words[i] = args[i];
	}
	tb_ring_write(kind, words, count + (used + 7) / 8, ip, NULL);
}

TB_INLINE void put_log(uint32_t kind, uint32_t signature, const uint64_t *args, uintptr_t ip)
{
	if (tb_unlikely(signature & ~TWO_NUMBERS))
		put_long(kind, signature, args, ip);
	else
		tb_ring_put(kind, args[0], args[1], ip);
}

/* Apart, so that later calls need not save their arguments around the look-up. */
TB_APART void put_first_log(struct tb_call_site_ *site, const char *format, uint32_t signature,
			    const uint64_t *args, uintptr_t ip)
{
	uint32_t id = tb_intern(TB_STRING_TEXT, format, signature);

	keep_id(site, TB_LOG_KIND(id));
	if (signature & ~TWO_NUMBERS)
		put_long(TB_LOG_KIND(id), signature, args, ip);
	else
		tb_ring_write_two(TB_LOG_KIND(id), args[0], args[1], ip);
}

TB_ENTRY_POINT void tb_put_log_(struct tb_call_site_ *site, const char *format, uint32_t signature,
				const uint64_t *args)
{
	if (tb_unlikely(!has_id(site)))
		put_first_log(site, format, signature, args, TB_CALLER());
	else
		put_log(tb_arch_load(&site->id), signature, args, TB_CALLER());
}

TB_ENTRY_POINT void tb_put_elf_log_(uintptr_t format, uint32_t signature, const uint64_t *args)
{
	uint32_t id = TB_LOG_ID_IN_ELF | (uint32_t)(format / 4 % TB_LOG_ID_IN_ELF);

	put_log(TB_LOG_KIND(id), signature, args, TB_CALLER());
}
