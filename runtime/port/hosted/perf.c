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

#include "shared/perf_events.h"

#define UNKNOWN (-1)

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

	/* glibc keeps the values of a process's first 32 keys without allocating. */
	pthread_setspecific(thread_end, handles);
	tb_arch_store_release(&handle->stage, OPEN);
}

/* Reads the hardware itself, if the kernel allows that and the event is on it at this moment. */
static TB_UNTRACED int64_t read_directly(const volatile struct perf_event_mmap_page *page)
{
#ifdef TB_ARCH_HAS_USER_COUNTERS
	uint32_t sequence = tb_arch_load_acquire(&page->lock);
	uint32_t index = page->index;

	if (page->cap_user_rdpmc && index) {
		/* Only the low half is recorded, so the counter's width does not matter. */
		uint32_t value = (uint32_t)page->offset + (uint32_t)tb_arch_counter(index - 1);

		if (tb_arch_load_acquire(&page->lock) == sequence)
			return value;
	}
#endif
	(void)page;
	return UNKNOWN;
}

/* Not read(), at which a thread can be cancelled. */
static TB_UNTRACED int64_t ask_kernel(int fd)
{
	uint64_t count = 0;

	if (syscall(SYS_read, fd, &count, sizeof(count)) != sizeof(count))
		return UNKNOWN;
	return (uint32_t)count;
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
