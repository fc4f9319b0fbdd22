/*
 * The cells of a COLUMN_MIXED. Each is the text of an integer (signed or unsigned, decimal or hex),
 * of a float, or of a word, since no one 64-bit type could hold them all.
 */
#ifndef READER_TABLE_MIXED_H
#define READER_TABLE_MIXED_H

#include <stdbool.h>

/* Infinities are numbers, and a NaN is not. */
bool mixed_is_number(const char *text);

/* Whether JSON can give it without quotes: it is finite and decimal. */
bool mixed_is_json_number(const char *text);

/* As strcmp(). Numbers compare exactly by value, and come before words. */
int mixed_compare(const char *a, const char *b);

#endif
