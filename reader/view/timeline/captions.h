/* The words for a timeline's lanes and tracks. They are raw. */
#ifndef READER_VIEW_TIMELINE_CAPTIONS_H
#define READER_VIEW_TIMELINE_CAPTIONS_H

#include "reader/analysis/timeline/lanes.h"
#include "reader/base/text.h"

/* As in "CPU 0", "parser:3", "irq uart" and "queue rxq". */
void caption_lane(struct text *text, struct tb_trace *trace, const struct lane *lane);

/* What a track's stretches are of: a thread, a wait and its object, a lock, a span, or nothing. */
void caption_track(struct text *text, struct tb_trace *trace, const struct track_key *key);

#endif
