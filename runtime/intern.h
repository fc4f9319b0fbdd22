/* The string table, which gives a text a small id. */
#ifndef TB_INTERN_H
#define TB_INTERN_H

#include "state.h"

/* Finds or adds `text`, cut at TB_STRING_MAX. Returns its id, or 0 if the table is full. */
uint32_t tb_intern(uint32_t kind, const char *text, uint32_t signature);

#endif
