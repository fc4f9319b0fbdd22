/* The registered consumers of one pass, and delivery to them. Starts zeroed. */
#ifndef READER_SCHED_CONSUMERS_H
#define READER_SCHED_CONSUMERS_H

#include "reader/base/array.h"
#include "reader/sched/slices.h"

struct subscription {
	struct tb_consumer consumer;
	enum tb_stream stream;
	bool cancelled;
	struct subscription *next; /* that takes this stream's events */
};

struct consumers {
	ARRAY(struct subscription) list;
	struct subscription *first[STREAM_COUNT];
	uint32_t streams; /* a bit for each that has a consumer, or is implied */
	uint32_t implied; /* those that are made with no consumer, for others to ask about */
	bool stopped;
};

bool consumers_add(struct consumers *consumers, enum tb_stream stream,
		   const struct tb_consumer *consumer);

void consumers_begin(struct consumers *consumers);
void consumers_gap(struct consumers *consumers, const struct tb_gap *gap);
void consumers_idle(struct consumers *consumers);
void consumers_end(struct consumers *consumers);

static inline bool consumers_want(const struct consumers *consumers, enum tb_stream stream)
{
	return consumers->streams & 1u << stream;
}

/* The rest of consumers_event(), once `to` has answered. */
void consumers_go_on(struct consumers *consumers, struct subscription *to, enum tb_next answer,
		     const void *event);

static inline void consumers_event(struct consumers *consumers, enum tb_stream stream,
				   const void *event)
{
	struct subscription *to = consumers->first[stream];
	enum tb_next answer;

	if (!to)
		return;
	answer = to->consumer.event(to->consumer.user, event);
	if (answer != TB_CONTINUE || to->next)
		consumers_go_on(consumers, to, answer, event);
}

#endif
