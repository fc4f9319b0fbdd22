/* Reading, checking and unpacking a file's next blocks on a second thread. */
#ifndef READER_SOURCE_RECORDING_READ_AHEAD_H
#define READER_SOURCE_RECORDING_READ_AHEAD_H

#include "reader/source/recording/whole_block.h"

struct read_ahead;

/*
 * From the block at `offset` on. With `packed` it can unpack. The caller keeps `fd`. NULL if there
 * is no second CPU, thread or memory for it, which is no error.
 */
struct read_ahead *read_ahead_start(int fd, uint64_t offset, bool packed);

/*
 * Gives the next block, which is good until the next call. False at the first that is not whole
 * and sound, and from then on it may only be stopped.
 */
bool read_ahead_next(struct read_ahead *ahead, struct block *block);

/* It takes NULL. */
void read_ahead_stop(struct read_ahead *ahead);

#endif
