/* Threads and their signal handlers write flat out while the reader library follows. */
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

#include "scratch_buffer.h"
#include "witness.h"

#ifdef __SANITIZE_ADDRESS__
#define EVENTS 5000000
#else
#define EVENTS 100000000
#endif

#define THREADS 8
#define SLOTS 1024
#define LONG_EVERY 32
#define SIGNAL_EVERY_US 200
#define LAPPING_EVERY 8 /* such a handler laps the ring, over the write that it interrupted */
#define WRITER_SHIFT 48

/* A thread is one writer, and its signal handler another. */
struct writer {
	_Alignas(64) uint64_t events;
	uint64_t slots;
	uint64_t tid;
};

struct books {
	struct tb_trace *trace;
	uint64_t delivered;
	uint64_t lost;
	uint64_t torn;
	uint64_t disordered;
	uint64_t misplaced;
	uint64_t from_handlers;
	uint64_t time_ns;
	bool discards;
	struct {
		uint64_t next_number;
		uint64_t time_ns; /* a late entry may precede those of other rings, but not its own
				   */
		uint64_t next_serial[2 * THREADS];
	} * rings;
};

static struct writer writers[2 * THREADS];
static __thread struct writer *handler;
static uint64_t events_each;

static void write_events(struct writer *writer, uint64_t count)
{
	uint64_t words[WITNESS_LONG_WORDS];

	while (count--) {
		uint64_t serial = (uint64_t)(writer - writers) << WRITER_SHIFT | writer->events++;

		if (serial % LONG_EVERY) {
			witness_write(serial);
			writer->slots++;
		} else {
			witness_fill(words, serial);
			witness_write_long(words);
			writer->slots += WITNESS_LONG_SLOTS;
		}
	}
}

static void on_signal(int signal)
{
	static __thread unsigned int calls;

	(void)signal;
	write_events(handler, calls++ % LAPPING_EVERY ? 3 : SLOTS);
}

static void allow_signal(bool allowed)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGALRM);
	pthread_sigmask(allowed ? SIG_UNBLOCK : SIG_BLOCK, &set, NULL);
}

static void *write_all(void *argument)
{
	struct writer *self = argument;

	handler = self + THREADS;
	self->tid = handler->tid = (uint64_t)gettid();
	allow_signal(true);
	raise(SIGALRM);
	write_events(self, events_each);
	allow_signal(false);
	return NULL;
}

static enum tb_next on_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	uint64_t serial = record->words[0];
	uint64_t writer = serial >> WRITER_SHIFT;
	struct books *books = user;

	if (TB_KIND_TYPE(record->kind) == TB_EV_RESUME)
		return TB_CONTINUE;

	/* In overwrite mode each gap stands exactly for the numbers that are missing there. */
	books->misplaced +=
		!books->discards && record->number != books->rings[record->cpu].next_number;
	books->rings[record->cpu].next_number = record->number + record->slots;
	books->delivered += record->slots;
	if (!witness_is_whole(record) || writer >= 2 * THREADS ||
	    record->ctx != writers[writer].tid) {
		books->torn++;
		return TB_CONTINUE;
	}

	books->disordered += serial < books->rings[record->cpu].next_serial[writer] ||
			     record->time_ns < (record->flags & TB_RECORD_LATE
							? books->rings[record->cpu].time_ns
							: books->time_ns);
	books->rings[record->cpu].next_serial[writer] = serial + 1;
	books->rings[record->cpu].time_ns = record->time_ns;
	if (record->time_ns > books->time_ns)
		books->time_ns = record->time_ns;
	books->from_handlers += writer >= THREADS;
	return TB_CONTINUE;
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct books *books = user;

	if (gap->count != TB_UNKNOWN && gap->cpu != TB_ALL_CPUS) {
		books->lost += gap->count;
		books->rings[gap->cpu].next_number += gap->count;
	}
	return TB_CONTINUE;
}

static void *follow(void *argument)
{
	struct books *books = argument;

	return (void *)(intptr_t)tb_trace_process(books->trace, NULL);
}

/* Returns the slots that the writers say they wrote. */
static uint64_t run_writers(uint64_t events)
{
	const struct itimerval period = { { 0, SIGNAL_EVERY_US }, { 0, SIGNAL_EVERY_US } };
	const struct sigaction action = { .sa_handler = on_signal };
	pthread_t threads[THREADS];
	uint64_t slots = 0;

	memset(writers, 0, sizeof(writers));
	events_each = events / THREADS;
	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &period, NULL);
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, write_all, &writers[i]), 0);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		slots += writers[i].slots + writers[THREADS + i].slots;
	}
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	return slots;
}

static void stress(uint32_t mode, uint32_t reading, uint64_t events)
{
	const struct tb_open_options options = { sizeof(options), reading };
	struct books books = { .discards = mode == TB_CONFIG_DISCARD };
	const struct tb_consumer consumer = { sizeof(consumer), &books, .event = on_entry,
					      .gap = on_gap };
	pthread_t reader;
	uint64_t written;
	void *status;

	allow_signal(false);
	assert_int_equal(
		tb_trace_open(scratch_buffer(0, SLOTS, mode), &options, &books.trace, NULL), 0);
	assert_int_equal(tb_trace_consume(books.trace, TB_STREAM_ENTRIES, &consumer, NULL), 0);
	books.rings = calloc(tb_buffer()->cpus, sizeof(*books.rings));
	assert_int_equal(pthread_create(&reader, NULL, follow, &books), 0);

	written = run_writers(events);
	tb_trace_stop(books.trace);
	pthread_join(reader, &status);
	tb_trace_close(books.trace);
	free(books.rings);

	print_message("%" PRIu64 " slots written, %" PRIu64 " delivered (%" PRIu64
		      " entries from handlers), %" PRIu64 " lost: %" PRIu64 " torn, %" PRIu64
		      " out of order, %" PRIu64 " misplaced\n",
		      written, books.delivered, books.from_handlers, books.lost, books.torn,
		      books.disordered, books.misplaced);
	assert_null(status);
	assert_true(books.delivered > 0);
	assert_int_equal(books.torn, 0);
	assert_int_equal(books.disordered, 0);
	assert_int_equal(books.misplaced, 0);
	assert_int_equal(written, books.delivered + books.lost);
}

TEST(overwriting_delivers_or_counts_every_slot)
{
	stress(0, TB_OPEN_FOLLOW, EVENTS);
}

TEST(discarding_with_a_drain_delivers_or_counts_every_slot)
{
	stress(TB_CONFIG_DISCARD, TB_OPEN_FOLLOW | TB_OPEN_WRITE | TB_OPEN_DRAIN, EVENTS / 10);
}

TEST(the_unlocked_swap_delivers_or_counts_every_slot)
{
	setenv("TBUF_SWAP", "unlocked", 1);
	stress(0, TB_OPEN_FOLLOW, EVENTS / 10);
}

RUN_TESTS(cmocka_unit_test(overwriting_delivers_or_counts_every_slot),
	  cmocka_unit_test(discarding_with_a_drain_delivers_or_counts_every_slot),
	  cmocka_unit_test(the_unlocked_swap_delivers_or_counts_every_slot))
