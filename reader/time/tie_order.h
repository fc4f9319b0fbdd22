/* What must have come first, of two entries that have the same time on different CPUs. */
#ifndef READER_TIME_TIE_ORDER_H
#define READER_TIME_TIE_ORDER_H

#include "reader/source/queues.h"

/* Whether an entry in `queue`, among its next few that have the time of `effect`, led to it. */
bool queue_holds_cause(const struct queue *queue, const struct tb_record *effect);

#endif
