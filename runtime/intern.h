/* The string table, which gives a text a small id. */
#ifndef TB_INTERN_H
#define TB_INTERN_H

#include "state.h"

/* Finds or adds `text`, cut at TB_STRING_MAX. Returns its id, or 0 if the table is full. */
uint32_t tb_intern(uint32_t kind, const char *text, uint32_t signature);

/* The id of a call site's text, which only its first call in each buffer has to look up. */
TB_INLINE uint32_t tb_site_id(struct tb_call_site_ *site, const char *text, uint32_t signature)
{
	tb_arch_acquire(); /* O, in ring.h */

	/* The generation's release and acquire carry the id, and the string that it stands for. */
	if (tb_unlikely(tb_arch_load_acquire(&site->generation) != tb_state.generation)) {
		tb_arch_store(&site->id, tb_intern(TB_STRING_TEXT, text, signature));
		tb_arch_store_release(&site->generation, tb_state.generation);
	}
	return tb_arch_load(&site->id);
}

#endif
