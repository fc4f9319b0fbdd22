/* Compact switches. A batch ends when it is full, and wherever a run's length is not known. */
#include "reader/sched/streams/compact.h"

#include <stdlib.h>
#include <string.h>

#include "reader/event/record.h"

#define BATCH_SWITCHES 1024u
#define BATCH_THREADS 255u
#define PLACES 512u

TB_STATIC_ASSERT_(sizeof(struct tb_compact_switch) == 16);

struct compact_cpu {
	struct tb_compact_batch batch;
	uint64_t last_ns;	/* when batch.next was switched in */
	uint8_t places[PLACES]; /* hashed by a thread's index: its place in `threads`, plus one */
	const struct tb_thread *threads[BATCH_THREADS];
	struct tb_compact_switch switches[BATCH_SWITCHES];
};

static struct compact_cpu *new_cpu(struct compactor *compactor, uint32_t index)
{
	struct compact_cpu **place = array_at(&compactor->cpus, index);
	struct compact_cpu *cpu = place ? calloc(1, sizeof(*cpu)) : NULL;

	if (!cpu) {
		compactor->meta->out_of_memory = true;
		return NULL;
	}
	cpu->batch.cpu = index;
	cpu->batch.threads = cpu->threads;
	cpu->batch.switches = cpu->switches;
	*place = cpu;
	return cpu;
}

static void deliver(struct compactor *compactor, struct compact_cpu *cpu)
{
	if (!cpu->batch.count)
		return;

	consumers_event(compactor->consumers, TB_STREAM_COMPACT_SWITCHES, &cpu->batch);
	cpu->batch.count = 0;
	cpu->batch.thread_count = 0;
	memset(cpu->places, 0, sizeof(cpu->places));
}

static uint8_t place_of(struct compact_cpu *cpu, const struct tb_thread *thread)
{
	uint32_t at = thread->index % PLACES;

	while (cpu->places[at] && cpu->threads[cpu->places[at] - 1] != thread)
		at = (at + 1) % PLACES;
	if (!cpu->places[at]) {
		cpu->threads[cpu->batch.thread_count++] = thread;
		cpu->places[at] = (uint8_t)cpu->batch.thread_count;
	}
	return cpu->places[at] - 1;
}

void compact_switch(struct compactor *compactor, const struct tb_switch_data *row)
{
	struct compact_cpu *cpu =
		row->cpu < compactor->cpus.count ? compactor->cpus.items[row->cpu] : NULL;
	struct tb_compact_batch *batch;
	bool timed; /* the run that this switch ends */

	if (!cpu)
		cpu = new_cpu(compactor, row->cpu);
	if (!cpu)
		return;

	batch = &cpu->batch;
	timed = batch->next == row->prev &&
		elapsed_ns(compactor->meta, cpu->last_ns, row->time_ns) != TB_UNKNOWN;
	if (!timed || batch->count == BATCH_SWITCHES || batch->thread_count == BATCH_THREADS ||
	    row->time_ns - batch->time_ns > UINT32_MAX)
		deliver(compactor, cpu);
	if (!batch->count) {
		batch->time_ns = row->time_ns;
		batch->since_ns = timed ? cpu->last_ns : TB_UNKNOWN;
	}

	cpu->switches[batch->count++] = (struct tb_compact_switch){
		.wait_ns = row->wait_ns,
		.offset_ns = (uint32_t)(row->time_ns - batch->time_ns),
		.priority = encode_priority(row->prev_priority),
		.thread = place_of(cpu, row->prev),
		.state = (uint8_t)row->prev_state,
	};
	batch->next = row->next;
	cpu->last_ns = row->time_ns;
}

static void flush_one(struct compactor *compactor, size_t index, bool gap)
{
	struct compact_cpu *cpu = compactor->cpus.items[index];

	if (!cpu)
		return;
	deliver(compactor, cpu);
	if (gap)
		cpu->batch.next = NULL;
}

void compact_flush(struct compactor *compactor, uint32_t cpu, bool gap)
{
	if (cpu < compactor->cpus.count)
		flush_one(compactor, cpu, gap);
	for (size_t i = 0; cpu == TB_ALL_CPUS && i < compactor->cpus.count; i++)
		flush_one(compactor, i, gap);
}

void compact_free(struct compactor *compactor)
{
	for (size_t i = 0; i < compactor->cpus.count; i++)
		free(compactor->cpus.items[i]);
	free(compactor->cpus.items);
}
