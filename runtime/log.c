/* The events that name a string: TB_LOG, spans and values. */
#include "conversions.h"
#include "intern.h"
#include "ring.h"
#include "text.h"

#define ARG_MASK ((1u << TB_ARG_BITS) - 1)
#define TWO_ARGS (ARG_MASK | ARG_MASK << TB_ARG_BITS)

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

TB_ENTRY_POINT void tb_put_named_(uint32_t kind, struct tb_call_site_ *site, const char *name,
				  uint64_t value)
{
	if (tb_unlikely(!has_id(site)))
		keep_id(site, tb_intern(TB_STRING_TEXT, name, 0));
	tb_ring_put(kind, tb_arch_load(&site->id), value, TB_CALLER());
}

TB_INLINE uint32_t count_args(uint32_t signature)
{
	uint32_t count = 0;

	for (; signature; signature >>= TB_ARG_BITS)
		count++;
	return count;
}

/* Calls with no string */

TB_APART void put_long(uint32_t kind, uint32_t signature, const uint64_t *args, uintptr_t ip)
{
	tb_ring_write(kind, args, count_args(signature), ip, NULL);
}

TB_INLINE void put_log(uint32_t kind, uint32_t signature, const uint64_t *args, uintptr_t ip)
{
	if (tb_unlikely(signature & ~TWO_ARGS))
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
	if (signature & ~TWO_ARGS)
		put_long(TB_LOG_KIND(id), signature, args, ip);
	else
		tb_ring_write_two(TB_LOG_KIND(id), args[0], args[1], ip);
	tb_pack_if_due();
}

TB_ENTRY_POINT void tb_put_log_(struct tb_call_site_ *site, const char *format, uint32_t signature,
				const uint64_t *args)
{
	if (tb_unlikely(!has_id(site)))
		put_first_log(site, format, signature, args, TB_CALLER());
	else
		put_log(tb_arch_load(&site->id), signature, args, TB_CALLER());
}

TB_INLINE uint32_t elf_kind(uintptr_t format)
{
	uint32_t id = TB_LOG_ID_IN_ELF | (uint32_t)(format / 4 % TB_LOG_ID_IN_ELF);

	return TB_LOG_KIND(id);
}

TB_ENTRY_POINT void tb_put_elf_log_(uintptr_t format, uint32_t signature, const uint64_t *args)
{
	put_log(elf_kind(format), signature, args, TB_CALLER());
}

/* Calls with strings */

/* With no `format`, each string is printed whole. */
TB_APART void put_text(uint32_t kind, const char *format, uint32_t signature, const uint64_t *args,
		       uintptr_t ip)
{
	uint64_t words[TB_MAX_ARGS + TB_LOG_TEXT_BYTES / 8];
	uint32_t count = count_args(signature);
	int16_t printed[TB_MAX_ARGS];
	uint32_t used = 0;

	if (format)
		tb_scan_conversions(format, args, count, printed);

	words[1] = 0;
	for (uint32_t i = 0; i < count; i++, signature >>= TB_ARG_BITS) {
		int32_t most = format ? printed[i] : TB_PRINTS_ALL;

		if ((signature & ARG_MASK) != TB_ARG_STRING)
			words[i] = args[i];
		else if (most == TB_PRINTS_NO_TEXT)
			words[i] = args[i] ^ TB_ARG_ADDRESS;
		else
			words[i] =
				tb_pack_argument(words + count, &used,
						 (const char *)(uintptr_t)args[i], (uint32_t)most);
	}
	tb_ring_write(kind, words, count + (used + 7) / 8, ip, NULL);
}

TB_ENTRY_POINT void tb_put_text_log_(struct tb_call_site_ *site, const char *format,
				     uint32_t signature, const uint64_t *args, bool all_whole)
{
	if (tb_unlikely(!has_id(site))) {
		uint32_t id = tb_intern(TB_STRING_TEXT, format, signature);

		keep_id(site, TB_LOG_KIND(id));
	}
	put_text(tb_arch_load(&site->id), all_whole ? NULL : format, signature, args, TB_CALLER());
}

TB_ENTRY_POINT void tb_put_elf_text_log_(uintptr_t format, const char *loaded_format,
					 uint32_t signature, const uint64_t *args)
{
	put_text(elf_kind(format), loaded_format, signature, args, TB_CALLER());
}
