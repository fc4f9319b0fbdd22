/* The registered consumers of one pass, and delivery to them. Starts zeroed. */
#ifndef READER_MODEL_CONSUMERS_H
#define READER_MODEL_CONSUMERS_H

#include <tbuf/reader.h>

#include "reader/base/array.h"

#define STREAM_COUNT (TB_STREAM_BRANCHES + 1)

struct subscription {
	struct tb_consumer consumer;
	enum tb_stream stream;
	bool cancelled;
	size_t next; /* the next that takes this stream's events, counted from 1; or 0 */
};

struct consumers {
	ARRAY(struct subscription) list;
	size_t first[STREAM_COUNT]; /* as `next` above */
	uint32_t streams;	    /* a bit for each that has a consumer */
	bool stopped;
};

bool consumers_add(struct consumers *consumers, enum tb_stream stream,
		   const struct tb_consumer *consumer);

void consumers_begin(struct consumers *consumers);
void consumers_deliver(struct consumers *consumers, enum tb_stream stream, const void *event);
void consumers_gap(struct consumers *consumers, const struct tb_gap *gap);
void consumers_idle(struct consumers *consumers);
void consumers_end(struct consumers *consumers);

static inline bool consumers_want(const struct consumers *consumers, enum tb_stream stream)
{
	return consumers->streams & 1u << stream;
}

static inline void consumers_event(struct consumers *consumers, enum tb_stream stream,
				   const void *event)
{
	if (consumers_want(consumers, stream))
		consumers_deliver(consumers, stream, event);
}

#endif
