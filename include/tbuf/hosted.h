/*
 * The hosted port: a Linux process that records into a file.
 *
 * No call here is needed. A process linked with libtbuf.a records from before main() if
 * TBUF_BUFFER names a file; TBUF_ENTRIES, TBUF_MODE, TBUF_COUNTERS and TBUF_SWAP say how. If one of
 * them is wrong, it says so on standard error and runs on.
 *
 * The tracing calls are safe in signal handlers and keep errno. The calls below are not, and are
 * made one at a time, except for tb_hosted_bind_cpu().
 */
#ifndef TBUF_HOSTED_H
#define TBUF_HOSTED_H

#include "port.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A field left 0 takes its value from the environment, or else the default. */
struct tb_hosted_options {
	size_t size;	/* sizeof(struct tb_hosted_options) */
	uint32_t cpus;	/* default: every CPU that this machine can have */
	uint32_t slots; /* in each ring; rounded up to a power of two */
	uint32_t flags; /* TB_CONFIG_DISCARD, TB_CONFIG_LOW_IS_URGENT */
	uint32_t names; /* records in the name table */
};

/*
 * Closes the present buffer and records into `path`, or with NULL into TBUF_BUFFER. `options` may
 * be NULL. While another process writes to that file this one joins it, and takes the buffer as it
 * is. Otherwise a new file replaces it, unless it is neither empty nor a buffer, or is a buffer
 * that is being followed or that this process wrote before an exec. A crash's buffer is kept, as
 * `path`.first-crash or `path`.last-crash, and a line on standard error says so.
 *
 * Returns 0 or a tb_failure, which tb_hosted_error() explains. TB_ERR_NO_BUFFER: no file is named.
 */
int tb_hosted_open(const char *path, const struct tb_hosted_options *options);

/* Stops recording, and leaves the file. No tracing call may be under way. Exiting does as well. */
void tb_hosted_close(void);

/* Written once at file scope, this leaves TBUF_BUFFER to the program's own tb_hosted_open(). */
#define TB_HOSTED_MANUAL_START const int tb_hosted_manual_start_ = 1
extern const int tb_hosted_manual_start_;

#define TB_HOSTED_ANY_CPU (~0u)

/*
 * For a kernel whose CPUs are pthreads: the calling thread writes to the ring of `cpu` from now on,
 * wherever it runs. TB_HOSTED_ANY_CPU undoes that. Entries for a CPU with no ring are only counted.
 * It may run the thread on `cpu` for a moment, or sleep for 0.1 s where that is forbidden.
 */
void tb_hosted_bind_cpu(unsigned int cpu);

/*
 * Makes counter `index` (0 or 1) count the perf event `name`, such as "instructions" or
 * "page-faults", for each thread apart. Returns 0, or with nothing changed TB_ERR_ARGUMENT,
 * TB_ERR_NO_BUFFER, or TB_ERR_UNSUPPORTED if this machine lacks the event or forbids it.
 */
int tb_hosted_set_counter(unsigned int index, const char *name);

/* One line on why the last call above failed. Good until the next one. */
const char *tb_hosted_error(void);

#ifdef __cplusplus
}
#endif

#endif
