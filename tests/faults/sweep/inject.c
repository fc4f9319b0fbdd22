/* Counts the calls that a fault can strike at, and strikes. */
#include "inject.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOST_SCRIBBLED 256u
#define PATH_FRAMES 24
#define OUR_FRAMES 8 /* the first few are the hooks' */

static const struct stage *stage;
static struct fault fault;
static struct tally *tally;
static bool reading;

void inject_arm(const struct stage *staged, const struct fault *planned, struct tally *shared)
{
	fault = *planned;
	tally = shared;
	stage = staged;
	allocator_is_armed = true;
	if (fault.kind == FAULT_QUOTA && fault.moment) {
		setrlimit(RLIMIT_FSIZE, &(struct rlimit){ fault.offset, fault.offset });
		tally->struck = true;
	}
}

const struct stage *inject_stage(void)
{
	return stage;
}

void inject_reading(void)
{
	reading = true;
}

/* Zeros, ones, or noise. By system calls, since the functions of those names count moments. */
static void scribble(void)
{
	unsigned char bytes[MOST_SCRIBBLED];
	unsigned int noise = (unsigned int)fault.seed;
	int fd = open(stage->victim, O_WRONLY);

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = fault.seed % 3 == 2 ? rand_r(&noise) : fault.seed % 3 * 0xff;
	if (lseek(fd, (off_t)fault.offset, SEEK_SET) < 0 ||
	    syscall(SYS_write, fd, bytes, (size_t)fault.length) < 0)
		abort();
	syscall(SYS_close, fd);
}

static void note_site(uint64_t moment)
{
	void *frames[PATH_FRAMES];
	int count = backtrace(frames, PATH_FRAMES);
	uint64_t path = 0;

	for (int i = 0, taken = 0; i < count && taken < OUR_FRAMES; i++) {
		if (is_ours(frames[i])) {
			path = path * 1000003 + ((uintptr_t)frames[i] - (uintptr_t)note_site);
			taken++;
		}
	}

	for (unsigned int i = 0; i < tally->site_count; i++)
		if (tally->sites[i].path == path)
			return;
	if (tally->site_count == MOST_SITES)
		abort();
	tally->sites[tally->site_count++] = (struct site){ path, moment };
}

static bool is_due(void)
{
	uint64_t now = ++tally->moments;
	bool due = fault.moment && (now == fault.moment || (fault.lasting && now > fault.moment));

	if (!fault.moment)
		note_site(now);
	tally->struck |= due;
	return due;
}

bool inject_refuses(enum fault_kind kind)
{
	if (!stage)
		return false;

	if (fault.kind == FAULT_CUT) {
		if (reading && is_due() && truncate(stage->victim, (off_t)fault.offset))
			abort();
	} else if (fault.kind == FAULT_SCRIBBLE) {
		if (reading && is_due())
			scribble();
	} else if (fault.kind == kind && is_due()) {
		errno = kind == FAULT_MEMORY ? ENOMEM : ENOSPC;
		return true;
	}
	return false;
}

void inject_passes(void)
{
	(void)inject_refuses(FAULT_KINDS);
}

void inject_note_size(uint64_t bytes)
{
	if (stage && bytes > tally->largest_file)
		tally->largest_file = bytes;
}
