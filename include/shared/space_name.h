/*
 * The text of a TB_NAME_SPACE record, which tells a thread's space once its entry is overwritten:
 * the space's id in digits of six bits, the lowest first, and then its name.
 */
#ifndef TB_SHARED_SPACE_NAME_H
#define TB_SHARED_SPACE_NAME_H

#include <tbuf/format.h>

#define TB_SPACE_ID_DIGITS (TB_NAME_BYTES - TB_SPACE_NAME_BYTES)
#define TB_SPACE_DIGIT_BITS 6u
#define TB_SPACE_DIGIT_MASK 0x3fu
#define TB_SPACE_DIGIT_ZERO '0'

TB_STATIC_ASSERT_(TB_SPACE_ID_DIGITS *TB_SPACE_DIGIT_BITS >= 64);

/* Writes the digits, and returns where the name goes. */
TB_INLINE char *tb_space_digits(char *text, uintptr_t space)
{
	for (uint32_t i = 0; i < TB_SPACE_ID_DIGITS; i++, space >>= TB_SPACE_DIGIT_BITS)
		text[i] = (char)(TB_SPACE_DIGIT_ZERO + (space & TB_SPACE_DIGIT_MASK));
	return text + TB_SPACE_ID_DIGITS;
}

#endif
