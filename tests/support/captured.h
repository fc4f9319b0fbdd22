/* A stream from the real runtime, caught in memory, and what the reader makes of any such bytes. */
#ifndef CAPTURED_H
#define CAPTURED_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <tbuf/reader.h>
#include <tbuf/stream.h>
#include <unistd.h>

#include "port/fake.h"
#include "port/written.h"

#define CAPTURE_BYTES (1u << 20)
#define CAPTURE_CPUS 4
#define CAPTURE_SLOTS 32768  /* of each CPU, from the first, that can be remembered */
#define STREAM_TICK 40000000 /* of the fake TSC: a little more than the stream's tick */

static struct capture {
	struct tb_streamer streamer;
	struct tb_stream_cursor cursors[CAPTURE_CPUS];
	size_t (*appetite)(size_t offered); /* NULL takes all */
	size_t size;
	uint8_t bytes[CAPTURE_BYTES];

	uint64_t first; /* the number of the first slot */
	struct tb_entry written[CAPTURE_CPUS][CAPTURE_SLOTS];
} capture;

static inline void capture_add(const void *bytes, size_t size)
{
	assert_true(size <= CAPTURE_BYTES - capture.size);
	memcpy(capture.bytes + capture.size, bytes, size);
	capture.size += size;
}

/* Each boot from now on has a history of so many blocks, if that is not 0. */
static uint32_t capture_blocks;

static inline size_t capture_sink(void *user, const uint8_t *bytes, size_t size)
{
	(void)user;
	assert_true(size > 0);
	size = capture.appetite ? capture.appetite(size) : size;
	capture_add(bytes, size);
	return size;
}

/* A new boot, whose bytes follow those caught so far. */
static inline void capture_boot(struct tb_config config, uint32_t flags)
{
	if (capture_blocks)
		fake_start_history(config, capture_blocks, 56);
	else
		fake_start(config);
	memset(&capture.streamer, 0xa5, sizeof(capture.streamer));
	memset(capture.cursors, 0xa5, sizeof(capture.cursors));
	tb_stream_start(&capture.streamer, capture.cursors, CAPTURE_CPUS, capture_sink, NULL,
			flags);
}

static inline void capture_start(struct tb_config config, uint32_t flags)
{
	memset(&capture, 0, sizeof(capture));
	capture_boot(config, flags);
}

/* Lets a tick pass, and polls until the streamer has no more to send. */
static inline void capture_tick(void)
{
	int more;

	fake.tsc += STREAM_TICK;
	while ((more = tb_stream_poll(&capture.streamer)) > 0)
		continue;
	assert_int_equal(more, 0);
}

/* Notes what the rings hold now, for the reader's entries to be checked against. */
static inline void capture_remember(void)
{
	uint32_t first, end;

	for (unsigned int cpu = 0; !tb_range(cpu, &first, &end); cpu++) {
		for (; first != end; first++) {
			uint32_t index = first - (uint32_t)capture.first;
			struct tb_entry slot;

			assert_true(index < CAPTURE_SLOTS);
			if (!tb_read(cpu, first, &slot))
				capture.written[cpu][index] = slot;
		}
	}
}

struct reading {
	int status;
	struct tb_error error;
	uint64_t events;
	uint64_t implied;
	uint64_t delivered; /* slots */
	uint64_t lost;
	uint64_t lost_by[TB_GAP_PAUSED + 1];
	uint64_t open_ends;	    /* gaps of unknown size */
	uint64_t events_before_gap; /* the last one */
	uint64_t next[CAPTURE_CPUS];
	char warnings[2048];
	char console[4096];
	struct tb_trace *trace; /* until the next reading */
};

static inline void add_line(char *text, size_t size, const char *line)
{
	snprintf(text + strlen(text), size - strlen(text), "%s\n", line);
}

static inline void reading_warning(void *user, const char *message)
{
	struct reading *reading = user;

	add_line(reading->warnings, sizeof(reading->warnings), message);
}

static inline void reading_console(void *user, const char *line)
{
	struct reading *reading = user;

	add_line(reading->console, sizeof(reading->console), line);
}

static inline uint64_t written_word(const struct tb_entry *first, uint32_t index)
{
	const struct tb_entry *slot;

	if (index < TB_FIRST_WORDS)
		return first->payload[index];
	slot = first + 1 + (index - TB_FIRST_WORDS) / TB_MORE_WORDS;
	return (uint64_t[]){
		slot->tsc,	  slot->ip,
		slot->ctx,	  slot->pmc[0] | (uint64_t)slot->pmc[1] << 32,
		slot->payload[0], slot->payload[1]
	}[(index - TB_FIRST_WORDS) % TB_MORE_WORDS];
}

/* Each entry must be one that was written, in every field, and must come once. */
static inline enum tb_next reading_event(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct reading *reading = user;
	const struct tb_entry *slot;

	if (record->flags & TB_RECORD_IMPLIED) {
		reading->implied++;
		return TB_CONTINUE;
	}
	assert_true(record->cpu < CAPTURE_CPUS && record->number - capture.first < CAPTURE_SLOTS);
	assert_true(record->number >= reading->next[record->cpu]);
	reading->next[record->cpu] = record->number + record->slots;
	reading->events++;

	slot = &capture.written[record->cpu][record->number - capture.first];
	assert_int_equal(record->kind & ~TB_ENTRY_MORE, slot->kind & ~TB_ENTRY_MORE);
	assert_int_equal(record->tsc, slot->tsc);
	assert_int_equal(record->ip, slot->ip);
	assert_int_equal(record->ctx, slot->ctx);
	assert_memory_equal(record->pmc, slot->pmc, sizeof(slot->pmc));
	assert_int_equal(record->kclock, slot->kclock);
	assert_int_equal(!(record->flags & TB_RECORD_HIDDEN), !(slot->seal & TB_SEAL_HIDDEN));
	assert_false(slot[record->slots - 1].kind & TB_ENTRY_MORE);
	for (uint32_t i = 0; i < record->word_count; i++)
		assert_int_equal(record->words[i], written_word(slot, i));
	return TB_CONTINUE;
}

static inline enum tb_next reading_gap(void *user, const struct tb_gap *gap)
{
	struct reading *reading = user;

	reading->events_before_gap = reading->events;
	if (gap->count != TB_UNKNOWN)
		reading->lost_by[gap->cause] += gap->count;
	else
		reading->open_ends++;
	return TB_CONTINUE;
}

static struct reading reading;

static inline void reading_end(void)
{
	tb_trace_close(reading.trace);
	memset(&reading, 0, sizeof(reading));
}

#define SETTINGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static inline void reading_open(const char *source, uint32_t flags, const char *const *settings)
{
	struct tb_open_options options = { .size = sizeof(options),
					   .flags = flags,
					   .settings = settings,
					   .warn = reading_warning,
					   .console = reading_console,
					   .user = &reading };

	reading_end();
	reading.status = tb_trace_open(source, &options, &reading.trace, &reading.error);
}

/* `idle` may be NULL. */
static inline void reading_process(enum tb_next (*idle)(void *user))
{
	struct tb_consumer consumer = { .size = sizeof(consumer),
					.user = &reading,
					.event = reading_event,
					.gap = reading_gap,
					.idle = idle };

	if (reading.status)
		return;
	assert_int_equal(tb_trace_consume(reading.trace, TB_STREAM_ENTRIES, &consumer, NULL), 0);
	reading.status = tb_trace_process(reading.trace, &reading.error);
	for (uint32_t cpu = 0; tb_trace_cpu(reading.trace, cpu); cpu++) {
		reading.delivered += tb_trace_cpu(reading.trace, cpu)->delivered;
		reading.lost += tb_trace_cpu(reading.trace, cpu)->lost;
	}
}

/* Reads them as a file. `boot` may be NULL. */
static inline void read_bytes(const uint8_t *bytes, size_t size, const char *boot)
{
	int fd = memfd_create("capture", 0);
	char path[64];

	assert_int_equal(write(fd, bytes, size), size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	reading_open(path, 0, boot ? SETTINGS("boot", boot) : NULL);
	reading_process(NULL);
	close(fd);
}

static inline void read_capture(void)
{
	read_bytes(capture.bytes, capture.size, NULL);
	if (reading.status)
		fail_msg("%s", reading.error.message);
}

static inline uint64_t slots_written(void)
{
	uint64_t slots = 0;

	for (unsigned int cpu = 0; cpu < tb_buffer()->cpus; cpu++)
		slots += (uint32_t)(head_of(cpu) - capture.first);
	return slots;
}

#define assert_says(text, part)                                   \
	do {                                                      \
		if (!strstr(text, part))                          \
			fail_msg("no \"%s\" in: %s", part, text); \
	} while (0)

#define assert_all_delivered()                                        \
	do {                                                          \
		assert_int_equal(reading.delivered, slots_written()); \
		assert_int_equal(reading.lost, 0);                    \
	} while (0)

/* Threads, switches, an interrupt and a long log line on each CPU, over `ticks` of the stream. */
static inline void capture_workload(unsigned int ticks)
{
	tb_name_irq(5, "uart");
	for (unsigned int tick = 0; tick < ticks; tick++) {
		for (unsigned int cpu = 0; cpu < tb_buffer()->cpus; cpu++) {
			uintptr_t thread = 0x20001000 + 0x80 * cpu;

			fake_at(cpu, fake.tsc + 100);
			if (!tick)
				tb_thread_create(thread, "worker", 3);
			tb_irq_enter(5);
			tb_ready(thread);
			tb_irq_exit(5);
			tb_switch(0, 0, TB_PREEMPTED, thread, 3);
			fake.tsc += 1000 + tick;
			TB_LOG("tick %u of %s", tick, "the workload");
			tb_switch(thread, 3, TB_WAIT_SLEEP, 0, 0);
		}
		capture_remember();
		capture_tick();
	}
}

#endif
