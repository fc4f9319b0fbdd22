/* What the runtime tells the reader of changes of the TSC's rate, besides their entries. */
#ifndef TB_SHARED_RATE_MARK_H
#define TB_SHARED_RATE_MARK_H

#include <tbuf/format.h>

/*
 * Not 0 once tb_clock_change() has been called, so that the oldest entries may have another rate.
 */
#define TB_RATE_MARK(header) ((header)->reserved_state[2])

#endif
