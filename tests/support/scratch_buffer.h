/* A hosted buffer in a folder of its own, which goes when the test program ends. */
#ifndef SCRATCH_BUFFER_H
#define SCRATCH_BUFFER_H

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <tbuf/hosted.h>

#include "unit.h"

static char scratch_folder[256];
static char scratch_path[sizeof(scratch_folder) + sizeof("/buffer")];

static inline void scratch_remove(void)
{
	unlink(scratch_path);
	rmdir(scratch_folder);
}

/* Opens a new buffer, and returns its path. With `cpus` 0 the thread writes on the host's CPUs. */
static inline const char *scratch_buffer(uint32_t cpus, uint32_t slots, uint32_t flags)
{
	const struct tb_hosted_options options = { sizeof(options), cpus, slots, flags, 64 };
	const char *parent = getenv("TMPDIR");

	if (!scratch_path[0]) {
		snprintf(scratch_folder, sizeof(scratch_folder), "%s/tbuf-test-XXXXXX",
			 parent ? parent : "/tmp");
		assert_non_null(mkdtemp(scratch_folder));
		snprintf(scratch_path, sizeof(scratch_path), "%s/buffer", scratch_folder);
		atexit(scratch_remove);
	}
	if (tb_hosted_open(scratch_path, &options))
		fail_msg("%s", tb_hosted_error());
	tb_hosted_bind_cpu(cpus ? 0 : TB_HOSTED_ANY_CPU);
	return scratch_path;
}

#endif
