/* Text inside entries and name records: packed into words by value, first character lowest. */
#ifndef TB_TEXT_H
#define TB_TEXT_H

#include <tbuf/format.h>

/* Fills `words` with `name`, which may be NULL, and zeros. Returns the length that it kept. */
uint32_t tb_pack_name(uint64_t words[TB_NAME_WORDS], const char *name);

/*
 * Appends `text` to the `*used` bytes of `words`, which hold TB_LOG_TEXT_BYTES, and reads no more
 * than `most` bytes of it. Returns the word that stands for a string argument.
 */
uint64_t tb_pack_argument(uint64_t *words, uint32_t *used, const char *text, uint32_t most);

#endif
