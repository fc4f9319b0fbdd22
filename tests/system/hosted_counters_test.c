/*
 * Counters from perf events. Whether this machine has an event is asked of the kernel directly:
 * where it has, the counts are checked, and where it has not, the refusal is.
 */
#include <dirent.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "port/written.h"
#include "scratch_buffer.h"

#define PAGES 200
#define STRAY_FAULTS 50 /* the stack, the ring, a sanitizer's shadow */
#define LOOPS 100000

static bool set_or_refused(const char *name, uint32_t type, uint64_t config)
{
	struct perf_event_attr attributes = { .size = sizeof(attributes),
					      .type = type,
					      .config = config,
					      .exclude_kernel = 1,
					      .exclude_hv = 1 };
	int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);

	scratch_buffer(2, 16, 0);
	if (fd >= 0) {
		close(fd);
		assert_int_equal(tb_hosted_set_counter(1, name), 0);
		assert_string_equal(tb_buffer()->counter_name[1], name);
		tb_hosted_bind_cpu(1);
		return true;
	}

	print_message("no \"%s\" here, so its refusal is what is tested\n", name);
	assert_int_equal(tb_hosted_set_counter(1, name), TB_ERR_UNSUPPORTED);
	assert_non_null(strstr(tb_hosted_error(), name));
	tb_event(1);
	assert_entry(newest(0), USER_KIND(1, 0), 0, 0);
	return false;
}

static bool count_faults(void)
{
	return set_or_refused("page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
}

static __attribute__((no_sanitize_address)) void *touch_pages(void *unused)
{
	size_t page = (size_t)getpagesize();
	volatile char *pages = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)pages, PAGES * page, MADV_NOHUGEPAGE);
	tb_hosted_bind_cpu(1);
	tb_event(1);
	for (size_t i = 0; i < PAGES; i++)
		pages[i * page] = 1;
	tb_event(2);
	munmap((void *)pages, PAGES * page);
	return unused;
}

static uint32_t counted_between(uint32_t first, uint32_t second)
{
	assert_true(entry_at(1, first).kind & entry_at(1, second).kind & TB_ENTRY_PMC(1));
	return entry_at(1, second).pmc[1] - entry_at(1, first).pmc[1];
}

static int open_files(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	while (folder && readdir(folder))
		count++;
	if (folder)
		closedir(folder);
	return count;
}

static void in_new_thread(void *(*body)(void *))
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, body, NULL), 0);
	assert_int_equal(pthread_join(thread, NULL), 0);
}

TEST(each_thread_counts_its_own_and_closes_its_counter)
{
	int files;

	if (!count_faults())
		return;
	files = open_files();
	in_new_thread(touch_pages);
	touch_pages(NULL);

	assert_in_range(counted_between(0, 1), PAGES, PAGES + STRAY_FAULTS);
	assert_in_range(counted_between(2, 3), PAGES, PAGES + STRAY_FAULTS);
	assert_int_equal(open_files(), files);
}

TEST(a_child_counts_itself_and_not_its_parent)
{
	pid_t child;

	if (!count_faults())
		return;
	child = fork();
	if (!child) {
		touch_pages(NULL);
		_exit(0);
	}
	assert_int_equal(waitpid(child, NULL, 0), child);
	assert_in_range(counted_between(0, 1), PAGES, PAGES + STRAY_FAULTS);
}

static void *write_with_no_files_left(void *unused)
{
	struct rlimit before;

	getrlimit(RLIMIT_NOFILE, &before);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, before.rlim_max });
	tb_hosted_bind_cpu(1);
	errno = EDOM;
	tb_event(1);
	tb_event(2, errno);
	setrlimit(RLIMIT_NOFILE, &before);
	return unused;
}

TEST(a_thread_that_cannot_open_its_counter_records_unknown)
{
	if (!count_faults())
		return;
	in_new_thread(write_with_no_files_left);

	assert_int_equal(newest(1).kind & TB_ENTRY_PMC(1), 0);
	assert_int_equal(newest(1).payload[0], EDOM);
}

TEST(a_hardware_counter_counts_or_is_refused)
{
	if (!set_or_refused("instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS))
		return;
	tb_event(1);
	for (volatile int i = 0; i < LOOPS; i++)
		;
	tb_event(2);
	assert_in_range(counted_between(0, 1), LOOPS, 100 * LOOPS);
}

TEST(an_unknown_name_gets_the_list_of_known_ones)
{
	scratch_buffer(1, 8, 0);
	assert_int_equal(tb_hosted_set_counter(0, "bogomips"), TB_ERR_ARGUMENT);
	assert_non_null(strstr(tb_hosted_error(), "\"bogomips\"; there are: cycles instructions"));
	assert_int_equal(tb_hosted_set_counter(2, "cycles"), TB_ERR_ARGUMENT);
	assert_int_equal(head_of(0), 0);
}

RUN_TESTS(cmocka_unit_test(each_thread_counts_its_own_and_closes_its_counter),
	  cmocka_unit_test(a_child_counts_itself_and_not_its_parent),
	  cmocka_unit_test(a_thread_that_cannot_open_its_counter_records_unknown),
	  cmocka_unit_test(a_hardware_counter_counts_or_is_refused),
	  cmocka_unit_test(an_unknown_name_gets_the_list_of_known_ones))
