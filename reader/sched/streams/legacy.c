/* Pairing ready events with switches, as they were logged. */
#include "reader/sched/streams/legacy.h"

#include <stdlib.h>

/* So that a thread that is woken for ever and never runs cannot fill the memory. */
#define MAX_UNPAIRED 65536u

struct unpaired {
	uint64_t epoch; /* the scheduler's, which a gap steps */
	ARRAY(struct tb_ready_data) rows;
};

/* `time_ns` is that of the switch, or unknown. */
static void deliver(struct legacy *legacy, struct unpaired *unpaired, uint64_t time_ns)
{
	for (size_t i = 0; i < unpaired->rows.count; i++) {
		struct tb_ready_data *row = &unpaired->rows.items[i];

		if (time_ns != TB_UNKNOWN && unpaired->epoch == legacy->scheduler->epoch)
			row->latency_ns =
				elapsed_ns(legacy->scheduler->meta, row->time_ns, time_ns);
		consumers_event(legacy->scheduler->consumers, TB_STREAM_LEGACY_READY_DATA, row);
	}
	unpaired->rows.count = 0;
}

static struct tb_ready_data row_of(struct legacy *legacy, const struct tb_ready_event *event)
{
	return (struct tb_ready_data){
		.index = legacy->readies++,
		.time_ns = event->time_ns,
		.number = event->number,
		.cpu = event->cpu,
		.flags = event->flags,
		.thread = event->thread,
		.readier = event->readier,
		.name = event->thread->name,
		.readier_name = event->readier ? event->readier->name : NULL,
		.effect = TB_READY_UNJUDGED,
		.in_irq = event->in_irq,
		.irq = event->irq,
		.latency_ns = TB_UNKNOWN,
	};
}

void legacy_pin(const struct legacy *legacy)
{
	const struct unpaired *unpaired;
	size_t cursor = 0;

	while ((unpaired = map_next(&legacy->waiting, &cursor)))
		for (size_t i = 0; i < unpaired->rows.count; i++)
			sweep_pin_wake(legacy->scheduler, &unpaired->rows.items[i]);
}

void legacy_ready(struct legacy *legacy, const struct tb_ready_event *event)
{
	struct scheduler *scheduler = legacy->scheduler;
	struct unpaired *unpaired =
		map_obtain(&legacy->waiting, event->thread->index, sizeof(*unpaired));

	if (!unpaired || !array_reserve(&unpaired->rows, unpaired->rows.count + 1)) {
		scheduler->meta->out_of_memory = true;
		return;
	}

	if (unpaired->rows.count == MAX_UNPAIRED)
		meta_warn(scheduler->meta,
			  "a thread was made ready %u times without running; those are not paired",
			  MAX_UNPAIRED);
	if (unpaired->rows.count == MAX_UNPAIRED || unpaired->epoch != scheduler->epoch)
		deliver(legacy, unpaired, TB_UNKNOWN);
	unpaired->epoch = scheduler->epoch;
	unpaired->rows.items[unpaired->rows.count++] = row_of(legacy, event);

	/* The thread's next switch may lie in another CPU's gap. */
	if (scheduler->open_gaps)
		deliver(legacy, unpaired, TB_UNKNOWN);
}

void legacy_switch_in(struct legacy *legacy, const struct tb_thread *thread, uint64_t time_ns)
{
	struct unpaired *unpaired = map_get(&legacy->waiting, thread->index);

	if (unpaired)
		deliver(legacy, unpaired, time_ns);
}

void legacy_end(struct legacy *legacy)
{
	struct unpaired *unpaired;

	for (size_t cursor = 0; (unpaired = map_next(&legacy->waiting, &cursor));) {
		deliver(legacy, unpaired, TB_UNKNOWN);
		free(unpaired->rows.items);
	}
	map_free(&legacy->waiting, free);
}
