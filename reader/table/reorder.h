/*
 * Puts items that come in any order back into the order of their indexes, which count from 0 with
 * none left out. Memory is bounded: what waits behind a very late item goes to a temporary file.
 */
#ifndef READER_TABLE_REORDER_H
#define READER_TABLE_REORDER_H

#include "reader/base/error.h"

#define REORDER_WINDOW (1u << 14) /* a good number of items to keep in memory */

struct reorder;

/*
 * Items are `item_size` bytes, copied as they are, so what they point to must last. `window`, the
 * items in memory at first, is a power of two. `deliver` gets each in turn, until it returns other
 * than TB_CONTINUE.
 */
struct reorder *reorder_new(size_t item_size, size_t window,
			    enum tb_next (*deliver)(void *user, const void *item), void *user);

/* Returns TB_STOP once `deliver` has had enough, or reorder_finish() has an error to tell. */
enum tb_next reorder_add(struct reorder *queue, uint64_t index, const void *item);

/* Delivers all that still waits, passing over indexes that never came. */
int reorder_finish(struct reorder *queue, struct tb_error *error);

void reorder_free(struct reorder *queue);

#endif
