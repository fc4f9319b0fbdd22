/* A checkpoint holds the source's place, the merge, the model, and each named state above them. */
#ifndef READER_TRACE_CHECKPOINT_H
#define READER_TRACE_CHECKPOINT_H

#include "reader/trace/seek.h"

/* False if a state is missing or makes no sense. Some may then have been loaded in part. */
bool trace_load_checkpoint(struct tb_trace *trace, struct byte_source checkpoint);

#endif
