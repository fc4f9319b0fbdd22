/* Delivery to consumers, each of which may cancel itself or stop them all. */
#include "reader/sched/consumers.h"

#include <string.h>

/* Chains those that take events, stream by stream, so that delivery looks at no other. */
static void link_takers(struct consumers *consumers)
{
	memset(consumers->first, 0, sizeof(consumers->first));
	consumers->streams = consumers->implied;
	for (size_t i = consumers->stopped ? 0 : consumers->list.count; i; i--) {
		struct subscription *taker = &consumers->list.items[i - 1];

		if (!taker->consumer.event || taker->cancelled)
			continue;
		taker->next = consumers->first[taker->stream];
		consumers->first[taker->stream] = taker;
		consumers->streams |= 1u << taker->stream;
	}
}

bool consumers_add(struct consumers *consumers, enum tb_stream stream,
		   const struct tb_consumer *consumer)
{
	struct subscription *added = array_push(&consumers->list);

	if (!added)
		return false;
	*added = (struct subscription){ .consumer = *consumer, .stream = stream };
	link_takers(consumers);
	return true;
}

static void heed(struct consumers *consumers, struct subscription *to, enum tb_next next)
{
	to->cancelled = next == TB_CANCEL;
	consumers->stopped = next == TB_STOP;
	if (to->cancelled || consumers->stopped)
		link_takers(consumers);
}

#define EACH_ACTIVE(consumers, to)                                                       \
	for (size_t i_ = 0; i_ < (consumers)->list.count && !(consumers)->stopped; i_++) \
		if (!((to) = &(consumers)->list.items[i_])->cancelled)

void consumers_begin(struct consumers *consumers)
{
	struct subscription *to;

	EACH_ACTIVE(consumers, to)
	{
		if (to->consumer.begin)
			heed(consumers, to, to->consumer.begin(to->consumer.user));
	}
}

void consumers_go_on(struct consumers *consumers, struct subscription *to, enum tb_next answer,
		     const void *event)
{
	for (;;) {
		if (answer != TB_CONTINUE)
			heed(consumers, to, answer);
		to = to->next;
		if (!to || answer == TB_STOP)
			return;
		answer = to->consumer.event(to->consumer.user, event);
	}
}

void consumers_gap(struct consumers *consumers, const struct tb_gap *gap)
{
	struct subscription *to;

	EACH_ACTIVE(consumers, to)
	{
		if (to->consumer.gap)
			heed(consumers, to, to->consumer.gap(to->consumer.user, gap));
	}
}

void consumers_idle(struct consumers *consumers)
{
	struct subscription *to;

	EACH_ACTIVE(consumers, to)
	{
		if (to->consumer.idle)
			heed(consumers, to, to->consumer.idle(to->consumer.user));
	}
}

void consumers_end(struct consumers *consumers)
{
	for (size_t i = 0; i < consumers->list.count; i++) {
		const struct tb_consumer *consumer = &consumers->list.items[i].consumer;

		if (consumer->end)
			consumer->end(consumer->user);
	}
}
