/*
 * Recordings that are long enough for a second thread, and what befalls them while they are read.
 */
#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "reader/os/locks.h"
#include "reader/os/worker.h"
#include "recording_fixture.h"

/* The thread starts after block 48, and gets at most 10 of these ahead. */
#define BLOCKS 80u
#define ROWS 4000u
#define MIDWAY 52u
#define BEYOND_REACH 75u

static void add_blocks(size_t count)
{
	for (uint64_t words[2] = { 0 }; count--; end_block()) {
		for (size_t row = 0; row < ROWS; row++) {
			words[0] = made.time_ns++;
			add((struct tb_record){ .words = words,
						.word_count = 2,
						.kind = TB_EV_USER,
						.cpu = row % CPUS,
						.flags = row == 77 ? TB_RECORD_HIDDEN : 0,
						.slots = 1 });
		}
	}
}

static void make_long(bool compress)
{
	if (usable_cpus() < 2)
		skip();
	start(compress);
	add_blocks(BLOCKS);
}

static size_t count_threads(void)
{
	DIR *tasks = opendir("/proc/self/task");
	size_t count = 0;

	for (struct dirent *task; (task = readdir(tasks));)
		count += task->d_name[0] != '.';
	closedir(tasks);
	return count;
}

static pthread_t caller;
static size_t threads_before;
static size_t threads_midway;
static enum tb_next (*midway)(void);

static enum tb_next take_and_act(void *user, const void *record)
{
	assert_true(pthread_equal(pthread_self(), caller));
	take_record(user, record);
	if (got.count != made.items_end[MIDWAY])
		return TB_CONTINUE;
	threads_midway = count_threads();
	return midway ? midway() : TB_CONTINUE;
}

static void read_and_midway(enum tb_next (*act)(void), uint32_t flags)
{
	caller = pthread_self();
	threads_before = count_threads();
	midway = act;
	assert_int_equal(read_back_through(take_and_act, flags), 0);
}

static void assert_whole(void)
{
	assert_int_equal(got.count, made.written.count);
	assert_same(0, 0, got.count);
	assert_false(warned_of("recording"));
}

TEST(all_comes_back_on_the_callers_thread_while_another_reads)
{
	for (int form = 0; form < FORMS; form++) {
		make_long(form);
		finish();
		read_and_midway(NULL, 0);
		assert_true(threads_midway > threads_before);
		assert_whole();
		forget();
	}
}

TEST(one_cpu_gets_no_second_thread)
{
	cpu_set_t all, one = { 0 };

	make_long(false);
	finish();
	CPU_SET(sched_getcpu(), &one);
	assert_int_equal(sched_getaffinity(0, sizeof(all), &all), 0);
	assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
	read_and_midway(NULL, 0);
	assert_int_equal(sched_setaffinity(0, sizeof(all), &all), 0);
	assert_true(threads_midway <= threads_before);
	assert_whole();
	forget();
}

TEST(damage_in_a_head_or_a_body_costs_just_its_block)
{
	for (int form = 0; form < FORMS; form++) {
		make_long(form);
		finish();
		for (uint64_t at = 9; at < 2 * HEAD_BYTES; at += HEAD_BYTES) {
			size_t after = made.written.count - made.items_end[BEYOND_REACH];

			flip(made.block_end[BEYOND_REACH - 1] + at, 1);
			read_and_midway(NULL, 0);
			assert_true(warned_of("blocks lost there: 1"));
			assert_int_equal(got.count, made.written.count - ROWS + CPUS);
			assert_same(0, 0, made.items_end[BEYOND_REACH - 1]);
			assert_same(got.count - after, made.items_end[BEYOND_REACH], after);
			flip(made.block_end[BEYOND_REACH - 1] + at, 0);
		}
		forget();
	}
}

static enum tb_next stop(void)
{
	return TB_STOP;
}

TEST(damage_beyond_where_the_reader_stops_is_not_reported)
{
	make_long(false);
	finish();
	flip(made.block_end[MIDWAY + 1] + 100, 1);
	read_and_midway(stop, 0);
	assert_int_equal(got.count, made.items_end[MIDWAY]);
	assert_false(warned_of("damaged"));
	forget();
}

static enum tb_next cut(void)
{
	assert_int_equal(ftruncate(made.fd, made.block_end[BEYOND_REACH] + 1000), 0);
	return TB_CONTINUE;
}

TEST(a_file_that_is_cut_meanwhile_ends_in_a_gap)
{
	make_long(false);
	finish();
	read_and_midway(cut, 0);
	assert_true(warned_of("was not closed"));
	assert_same(0, 0, made.items_end[BEYOND_REACH]);
	assert_int_equal(got.count, made.items_end[BEYOND_REACH] + 1);
	assert_true(got.items[got.count - 1].is_gap);
	forget();
}

static enum tb_next grow(void)
{
	add_blocks(3);
	finish();
	return TB_CONTINUE;
}

TEST(a_file_that_grows_meanwhile_is_read_on_only_by_a_follower)
{
	for (size_t follow = 0; follow < 2; follow++) {
		make_long(false);
		file_announce_recorder(made.fd);
		read_and_midway(grow, follow ? TB_OPEN_FOLLOW : 0);
		assert_int_equal(got.count, (BLOCKS + 3 * follow) * ROWS);
		assert_same(0, 0, got.count);
		forget();
	}
}

static pid_t child;

static enum tb_next split(void)
{
	child = fork();
	return TB_CONTINUE;
}

TEST(a_child_of_fork_reads_on_as_its_parent_does)
{
	int status;

	make_long(false);
	finish();
	read_and_midway(split, 0);
	if (!child) {
		tb_trace_close(trace);
		_exit(got.count != made.written.count ||
		      memcmp(got.items, made.written.items, got.count * sizeof(struct item)));
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	assert_whole();
	forget();
}

/* A thread that had not blocked it would take the signal, which would end the test. */
static enum tb_next signal_the_process(void)
{
	sigset_t set;
	int taken;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	kill(getpid(), SIGUSR1);
	assert_int_equal(sigwait(&set, &taken), 0);
	return TB_CONTINUE;
}

TEST(the_second_thread_takes_no_signal)
{
	make_long(false);
	finish();
	read_and_midway(signal_the_process, 0);
	assert_whole();
	forget();
}

RUN_TESTS(cmocka_unit_test(all_comes_back_on_the_callers_thread_while_another_reads),
	  cmocka_unit_test(one_cpu_gets_no_second_thread),
	  cmocka_unit_test(damage_in_a_head_or_a_body_costs_just_its_block),
	  cmocka_unit_test(damage_beyond_where_the_reader_stops_is_not_reported),
	  cmocka_unit_test(a_file_that_is_cut_meanwhile_ends_in_a_gap),
	  cmocka_unit_test(a_file_that_grows_meanwhile_is_read_on_only_by_a_follower),
	  cmocka_unit_test(a_child_of_fork_reads_on_as_its_parent_does),
	  cmocka_unit_test(the_second_thread_takes_no_signal))
