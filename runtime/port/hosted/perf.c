/*
 * Counters from perf events. Each thread opens its own at its first write, which may be in a signal
 * handler, so that path makes system calls and nothing else.
 */
#include "hosted.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shared/counter_jump.h"
#include "shared/perf_events.h"

#define UNKNOWN (-1)

/* Two, since a write that loses the race for its slot throws a reading away. */
#define UNKNOWN_AFTER_JUMP 2

struct event {
	const char *name;
	uint32_t type;
	uint32_t config;
};

#define EVENT(name, type, config) { name, type, config },

/* A thread's own counter can also follow that thread's clock. */
/* clang-format off */
static const struct event events[] = {
	TB_LINUX_COUNTERS(EVENT)
	EVENT("task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK)
};
/* clang-format on */

#define EVENTS (sizeof(events) / sizeof(events[0]))

enum stage {
	UNTRIED,
	UNUSABLE, /* being opened, refused, or closed as the thread ends */
	OPEN,
};

/* Kept open until the thread ends, so that no handler can unmap a page under a reading. */
struct handle {
	uint32_t stage;
	int fd;
	const volatile struct perf_event_mmap_page *page;
	uint64_t last_count;
	uint32_t unknown_left;
};

static TB_THREAD_LOCAL struct handle handles[EVENTS];
static struct tb_counter readers[EVENTS];
static pthread_key_t thread_end;
static bool hooked;

/* Counting these in user mode alone would give 0. */
static TB_UNTRACED bool only_in_kernel(const struct event *event)
{
	return event->type == PERF_TYPE_SOFTWARE &&
	       (event->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		event->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static TB_UNTRACED int open_event(const struct event *event)
{
	/* Pinned: a counter that the kernel shared out in turns would count only a part. */
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = event->type,
		.config = event->config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.pinned = event->type == PERF_TYPE_HARDWARE,
		.exclude_kernel = !only_in_kernel(event),
		.exclude_hv = 1,
	};

	return (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static TB_UNTRACED void open_handle(struct handle *handle, const struct event *event)
{
	void *page = MAP_FAILED;

	if (!tb_arch_cas(&handle->stage, UNTRIED, UNUSABLE))
		return;
	handle->fd = open_event(event);
	if (handle->fd < 0)
		return;

	if (event->type == PERF_TYPE_HARDWARE)
		page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, handle->fd, 0);
	handle->page = page == MAP_FAILED ? NULL : page;
	handle->last_count = 0;

	/* glibc keeps the values of a process's first 32 keys without allocating. */
	pthread_setspecific(thread_end, handles);
	tb_arch_store_release(&handle->stage, OPEN);
}

/*
 * Reads the hardware itself, if the kernel allows that and the event is on it at this moment. While
 * it is, the page's two times stand still, and their difference is the time that it has missed.
 */
static TB_UNTRACED int64_t read_directly(const volatile struct perf_event_mmap_page *page)
{
#ifdef TB_ARCH_HAS_USER_COUNTERS
	uint32_t sequence = tb_arch_load_acquire(&page->lock);
	uint32_t index = page->index;

	if (page->cap_user_rdpmc && index && page->time_running == page->time_enabled) {
		unsigned int spare_bits = (64u - page->pmc_width) % 64;
		int64_t count = (int64_t)(tb_arch_counter(index - 1) << spare_bits) >> spare_bits;

		count += page->offset;
		if (tb_arch_load_acquire(&page->lock) == sequence)
			return count;
	}
#endif
	(void)page;
	return UNKNOWN;
}

/*
 * Even a pinned event stands still on a CPU that lacks its PMU, as one kind of core does in a
 * hybrid CPU. Its count is too low from then on.
 */
static TB_UNTRACED int64_t ask_kernel(int fd)
{
	struct {
		uint64_t count;
		uint64_t enabled_ns;
		uint64_t running_ns;
	} answer = { 0 };

	/* Not read(), at which a thread can be cancelled. */
	if (syscall(SYS_read, fd, &answer, sizeof(answer)) != sizeof(answer) ||
	    answer.running_ns != answer.enabled_ns)
		return UNKNOWN;
	return (int64_t)answer.count;
}

/*
 * The core looks for jumps ring by ring. These counts are a thread's own, so they are checked here.
 */
static TB_UNTRACED int64_t low_half(struct handle *handle, int64_t count)
{
	if (count < 0)
		return UNKNOWN;
	if (tb_counter_jumped(handle->last_count, (uint64_t)count))
		handle->unknown_left = UNKNOWN_AFTER_JUMP;
	handle->last_count = (uint64_t)count;

	if (!handle->unknown_left)
		return (uint32_t)count;
	handle->unknown_left--;
	return UNKNOWN;
}

static TB_UNTRACED int64_t read_event(uintptr_t index)
{
	struct handle *handle = &handles[index];
	int saved_errno = errno;
	int64_t value = UNKNOWN;

	if (tb_arch_load(&handle->stage) == UNTRIED)
		open_handle(handle, &events[index]);
	if (tb_arch_load_acquire(&handle->stage) == OPEN) {
		if (handle->page)
			value = read_directly(handle->page);
		if (value == UNKNOWN)
			value = ask_kernel(handle->fd);
		value = low_half(handle, value);
	}
	errno = saved_errno;
	return value;
}

static TB_UNTRACED void end_thread(void *unused)
{
	(void)unused;
	for (struct handle *handle = handles; handle < handles + EVENTS; handle++) {
		if (__atomic_exchange_n(&handle->stage, UNUSABLE, __ATOMIC_SEQ_CST) != OPEN)
			continue;
		if (handle->page)
			munmap((void *)handle->page, (size_t)getpagesize());
		close(handle->fd);
	}
}

/* The descriptors still count the parent, and the pages are not inherited at all. */
static TB_UNTRACED void become_child(void)
{
	for (struct handle *handle = handles; handle < handles + EVENTS; handle++) {
		int fd = handle->fd;

		if (__atomic_exchange_n(&handle->stage, UNTRIED, __ATOMIC_SEQ_CST) == OPEN)
			close(fd);
	}
}

static TB_UNTRACED int probe(const struct event *event)
{
	int fd = open_event(event);

	if (fd < 0 && (errno == EACCES || errno == EPERM))
		return tb_hosted_fail(
			TB_ERR_UNSUPPORTED,
			"counting \"%s\" is forbidden here; see kernel.perf_event_paranoid",
			event->name);
	if (fd < 0)
		return tb_hosted_fail(TB_ERR_UNSUPPORTED, "this machine cannot count \"%s\": %s",
				      event->name,
				      errno == ENOENT ? "it has no such counter" : strerror(errno));
	close(fd);
	return 0;
}

static TB_UNTRACED int hook_threads(void)
{
	int error = 0;

	if (!hooked) {
		error = pthread_key_create(&thread_end, end_thread);
		error = error ? error : pthread_atfork(NULL, NULL, become_child);
		hooked = !error;
	}
	if (!error)
		return 0;

	errno = error;
	return tb_hosted_fail(TB_ERR_SYSTEM, "cannot keep counters for each thread: %s",
			      strerror(error));
}

static TB_UNTRACED int no_such_event(const char *name)
{
	char known[EVENTS * TB_NAME_BYTES];
	int used = 0;

	for (size_t i = 0; i < EVENTS; i++)
		used += snprintf(known + used, sizeof(known) - (size_t)used, " %s", events[i].name);
	return tb_hosted_fail(TB_ERR_ARGUMENT, "no counter is called \"%s\"; there are:%s", name,
			      known);
}

TB_UNTRACED int tb_hosted_set_counter(unsigned int index, const char *name)
{
	size_t found = 0;
	int error;

	if (index > 1 || !name)
		return tb_hosted_fail(TB_ERR_ARGUMENT,
				      "give a counter's index, 0 or 1, and a name");
	if (!tb_buffer())
		return tb_hosted_fail(TB_ERR_NO_BUFFER, "open a buffer before setting a counter");

	while (found < EVENTS && strcmp(name, events[found].name) != 0)
		found++;
	error = found < EVENTS ? probe(&events[found]) : no_such_event(name);
	error = error ? error : hook_threads();
	if (error)
		return error;

	if (!readers[found].read)
		readers[found] = (struct tb_counter){ events[found].name, read_event, NULL, found };
	return tb_set_counter(index, &readers[found]);
}
