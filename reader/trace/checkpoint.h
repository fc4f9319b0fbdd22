/* A checkpoint holds the source's place, the merge, the model, and each named state above them. */
#ifndef READER_TRACE_CHECKPOINT_H
#define READER_TRACE_CHECKPOINT_H

#include "reader/trace/seek.h"

/* False if a state is missing or makes no sense. Some may then have been loaded in part. */
bool trace_load_checkpoint(struct tb_trace *trace, struct byte_source checkpoint);

/* The state as it is, for going back after a load that failed or was only a look. */
void trace_remember(struct tb_trace *trace, struct byte_sink *memory);
void trace_put_back(struct tb_trace *trace, const struct byte_sink *memory);

#endif
