/* The streamer in a thread of its own, against writers that are really running. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <tbuf/reader.h>
#include <tbuf/stream.h>

#include "scratch_buffer.h"

#define CPUS 2
#define WRITERS 3
#define EVENTS 60000
#define SLOTS 256
#define SLOTS_AN_EVENT 2
#define EVENTS_A_YIELD 100

static struct tb_streamer streamer;
static struct tb_stream_cursor cursors[CPUS];
static atomic_int writing;
static uint64_t bytes_sent;
static uint64_t next_of[WRITERS];
static uint64_t events;
static int fd;

static size_t to_file(void *user, const uint8_t *bytes, size_t size)
{
	(void)user;
	assert_int_equal(write(fd, bytes, size), size);
	bytes_sent += size;
	return size;
}

static void start(uint32_t flags)
{
	scratch_buffer(CPUS, SLOTS, flags);
	fd = memfd_create("stream", 0);
	tb_stream_start(&streamer, cursors, CPUS, to_file, NULL, 0);
}

static void *write_events(void *user)
{
	uint64_t writer = (uintptr_t)user;

	tb_hosted_bind_cpu(writer % CPUS);
	for (uint64_t i = 0; i < EVENTS; i++) {
		tb_event(1, writer, i, ~i * (writer + 1));
		if (i % EVENTS_A_YIELD == 0)
			sched_yield();
	}
	writing--;
	return NULL;
}

static enum tb_next check_event(void *user, const void *event)
{
	const struct tb_record *record = event;
	const uint64_t *words = record->words;

	(void)user;
	if (TB_KIND_TYPE(record->kind) != TB_EV_USER + 1)
		return TB_CONTINUE;
	assert_true(words[0] < WRITERS && words[1] >= next_of[words[0]]);
	assert_int_equal(words[2], ~words[1] * (words[0] + 1));
	next_of[words[0]] = words[1] + 1;
	events++;
	return TB_CONTINUE;
}

static void race(uint32_t flags)
{
	struct tb_consumer consumer = { .size = sizeof(consumer), .event = check_event };
	pthread_t threads[WRITERS];
	struct tb_trace *trace;
	uint64_t lost = 0;
	char path[64];

	start(flags);
	writing = WRITERS;
	events = 0;
	for (uintptr_t i = 0; i < WRITERS; i++) {
		next_of[i] = 0;
		assert_int_equal(pthread_create(&threads[i], NULL, write_events, (void *)i), 0);
	}
	while (writing)
		if (tb_stream_poll(&streamer) <= 0)
			sched_yield();
	for (int i = 0; i < WRITERS; i++)
		pthread_join(threads[i], NULL);
	assert_int_equal(tb_stream_flush(&streamer), 0);

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	assert_int_equal(tb_trace_open(path, NULL, &trace, NULL), 0);
	assert_int_equal(tb_trace_consume(trace, TB_STREAM_ENTRIES, &consumer, NULL), 0);
	assert_int_equal(tb_trace_process(trace, NULL), 0);
	for (unsigned int cpu = 0; cpu < CPUS; cpu++)
		lost += tb_trace_cpu(trace, cpu)->lost;
	tb_trace_close(trace);
	close(fd);

	/* A lost slot may also have been a TB_EV_RESUME, or a thread's name. */
	assert_true(events >= SLOTS / SLOTS_AN_EVENT);
	assert_in_range(events * SLOTS_AN_EVENT + lost, WRITERS * EVENTS * SLOTS_AN_EVENT,
			WRITERS * EVENTS * SLOTS_AN_EVENT + SLOTS);
}

TEST(every_event_arrives_whole_or_is_counted_when_the_rings_overwrite)
{
	race(0);
}

TEST(every_event_arrives_whole_or_is_counted_when_the_rings_discard)
{
	race(TB_CONFIG_DISCARD);
}

/* The hosted kernel clock is a copy that only tracing calls renew. */
TEST(ticks_pass_while_nothing_is_written)
{
	uint64_t described;

	start(0);
	assert_int_equal(tb_stream_flush(&streamer), 0);
	assert_int_equal(tb_stream_poll(&streamer), 0);
	described = bytes_sent;
	for (int ms = 0; ms < 60000 && bytes_sent == described; ms++) {
		usleep(1000);
		tb_stream_poll(&streamer);
	}
	assert_true(bytes_sent > described);
	close(fd);
}

RUN_TESTS(cmocka_unit_test(every_event_arrives_whole_or_is_counted_when_the_rings_overwrite),
	  cmocka_unit_test(every_event_arrives_whole_or_is_counted_when_the_rings_discard),
	  cmocka_unit_test(ticks_pass_while_nothing_is_written))
