/* What the files of the hosted port share. */
#ifndef TB_HOSTED_H
#define TB_HOSTED_H

#include <tbuf/hosted.h>

#include "tb_port.h"

#define TB_HOSTED_KCLOCK_HZ 1000000u
#define TB_NS_PER_SECOND 1000000000u

/* Keeps a message for tb_hosted_error(), and returns `failure`. errno stays as it was. */
int tb_hosted_fail(int failure, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Opens the buffer that the environment asks for, if any, and prints why if it cannot. */
void tb_hosted_start(void);

/* Completes `options` from the environment and the defaults. Returns 0 or a failure. */
int tb_hosted_configure(const struct tb_hosted_options *options, struct tb_config *config);

/* Sets the counters that TBUF_COUNTERS names. Returns 0 or the first failure. */
int tb_hosted_counters_from_environment(void);

/* The rate of tb_port_tsc(). Takes about 2 ms where it has to be measured. */
uint64_t tb_hosted_measure_tsc(void);

/* Tells the threads the rate of the TSC, by which they age their copies of the kernel clock. */
void tb_hosted_set_tsc_rate(uint64_t hz);

/* Tells the buffer in use where this process's files lie, and with `in_header` whose it is. */
void tb_hosted_describe_process(bool in_header);

/*
 * A buffer's file, from being claimed until the process stops writing. Every writer holds a shared
 * flock on it, which is how the next process knows whether to join it or replace it.
 */
struct tb_hosted_file {
	int fd;
	void *region;
	size_t bytes;
};

/*
 * Maps `path`. If it has a writer, `*joined` is set and the region is that writer's. Otherwise the
 * region is `bytes` of zeros, which `lay_out` fills before anyone else can see the file.
 */
int tb_hosted_file_open(struct tb_hosted_file *file, const char *path, size_t bytes,
			int (*lay_out)(void *region, size_t bytes, void *argument), void *argument,
			bool *joined);
void tb_hosted_file_close(struct tb_hosted_file *file);

#endif
