/* The perf events that a capture reads into each entry. */
#include "reader/source/linux/counters.h"

#ifdef HAVE_BPF

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shared/perf_events.h"

#define COUNTER(name, type, config) { name, type, config },
#define COUNTER_NAME(name, type, config) " " name

static const struct perf_counter known[] = { TB_LINUX_COUNTERS(COUNTER) };

static const struct perf_counter *find(const char *name, size_t length)
{
	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (strlen(known[i].name) == length && memcmp(known[i].name, name, length) == 0)
			return &known[i];
	return NULL;
}

int counters_choose(const struct meta *meta, struct perf_counter counters[2],
		    struct tb_error *error)
{
	const char *names = meta_setting(meta, "counters");

	for (unsigned int i = 0; names; i++) {
		size_t length = strcspn(names, ",");
		const struct perf_counter *counter = find(names, length);

		if (i == 2)
			return error_set(error, TB_E_USAGE,
					 "%s an entry holds two counters; give --counters no more",
					 meta->path);
		if (!counter)
			return error_set(error, TB_E_USAGE,
					 "%s no counter \"%.*s\"; there are:" TB_LINUX_COUNTERS(
						 COUNTER_NAME),
					 meta->path, (int)length, names);

		counters[i] = *counter;
		names = names[length] ? names + length + 1 : NULL;
	}
	return TB_OK;
}

int counter_open(const struct meta *meta, const struct perf_counter *counter, uint32_t cpu, int *fd,
		 struct tb_error *error)
{
	/* Pinned, since a multiplexed event would count only part of the time. */
	struct perf_event_attr attributes = {
		.type = counter->type,
		.size = sizeof(attributes),
		.config = counter->config,
		.pinned = 1,
	};

	*fd = (int)syscall(SYS_perf_event_open, &attributes, -1, (int)cpu, -1,
			   PERF_FLAG_FD_CLOEXEC);
	if (*fd >= 0 || errno == ENODEV)
		return TB_OK;
	if (errno == ENOENT || errno == EOPNOTSUPP)
		return error_set(error, TB_E_UNSUPPORTED,
				 "%s CPU %u cannot count %s, as is usual in a virtual machine; try "
				 "--counters cpu-clock,page-faults",
				 meta->path, cpu, counter->name);
	return error_errno(error, "%s cannot open the perf event %s on CPU %u", meta->path,
			   counter->name, cpu);
}

#endif
