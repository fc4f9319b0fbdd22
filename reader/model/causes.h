/* What must have come first, of two entries that have the same time on different CPUs. */
#ifndef READER_MODEL_CAUSES_H
#define READER_MODEL_CAUSES_H

#include "reader/source/lanes.h"

/* Whether an entry in `lane`, among its next few that have the time of `effect`, led to it. */
bool lane_holds_cause(const struct lane *lane, const struct tb_record *effect);

#endif
