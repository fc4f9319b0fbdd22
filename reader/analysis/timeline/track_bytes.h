/* Tracks as the bytes that a recording's index holds. */
#ifndef READER_ANALYSIS_TIMELINE_TRACK_BYTES_H
#define READER_ANALYSIS_TIMELINE_TRACK_BYTES_H

#include "reader/analysis/timeline/tracks.h"
#include "reader/base/bytes.h"

/* Frees the set. Times near `base_ns` take the fewest bytes. */
struct byte_sink tracks_encode(struct track_set *set, unsigned int shift, uint64_t base_ns);

/* `sink` is at least as coarse as `shift`. False if the bytes are damaged. */
bool tracks_replay(struct byte_source tracks, unsigned int shift, uint64_t base_ns,
		   const struct track_sink *sink);

#endif
