/* Two threads that read side by side move one progress bar, one after the other. */
#include "reader/base/progress.h"

#include <pthread.h>

#include "unit.h"

static uint64_t shown;

static void show(enum progress_stage stage, uint64_t done, uint64_t total)
{
	(void)stage;
	(void)total;
	shown = done;
}

static void *report_and_yield(void *done)
{
	progress_report(PROGRESS_READING, (uintptr_t)done, 0);
	progress_yield();
	return NULL;
}

static void report_from_another_thread(uintptr_t done)
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, report_and_yield, (void *)done), 0);
	assert_int_equal(pthread_join(thread, NULL), 0);
}

TEST(a_second_thread_is_shown_once_the_first_is_done)
{
	static const struct progress_watcher watcher = { .report = show };

	progress_watch(&watcher);
	report_from_another_thread(1);
	assert_int_equal(shown, 0);
	progress_report(PROGRESS_READING, 2, 0);
	report_from_another_thread(3);
	assert_int_equal(shown, 2);

	progress_yield();
	report_from_another_thread(4);
	assert_int_equal(shown, 4);
	progress_report(PROGRESS_READING, 5, 0);
	assert_int_equal(shown, 5);
}

RUN_TESTS(cmocka_unit_test(a_second_thread_is_shown_once_the_first_is_done))
