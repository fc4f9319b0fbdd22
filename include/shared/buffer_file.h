/* What a process that traces into a file, and the readers of that file, tell each other. */
#ifndef TB_SHARED_BUFFER_FILE_H
#define TB_SHARED_BUFFER_FILE_H

#include <tbuf/format.h>

/*
 * Bytes of the file that carry fcntl() read locks, which need no write access. While a follower
 * holds its lock, the next process writes on in this buffer and does not replace it. A writer's
 * lock belongs to its process, so F_GETLK gives its pid; all children of fork() share one flock.
 */
#define TB_FOLLOWER_LOCK_BYTE 0
#define TB_WRITER_LOCK_BYTE 1

/* Not 0 from when a process starts to write until the last one exits or closes the buffer. */
#define TB_WRITER_MARK(header) ((header)->reserved_state[3])

/*
 * "BOOT:PATH", from `tbuf record PATH -- COMMAND`. Each buffer at PATH is joined, so that none is
 * replaced before the recorder has found it, except the one of that boot, which an earlier run
 * left.
 */
#define TB_AWAITED_VARIABLE "TBUF_AWAITED"

#endif
