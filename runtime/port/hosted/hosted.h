/* What the files of the hosted port share. */
#ifndef TB_HOSTED_H
#define TB_HOSTED_H

#include <limits.h>
#include <sys/types.h>

#include <tbuf/hosted.h>

#include "tb_port.h"

#define TB_HOSTED_KCLOCK_HZ 1000000u
#define TB_NS_PER_SECOND 1000000000u

/* Priorities up to 100 belong to the compiler; this is before any constructor of the program's. */
#define TB_HOSTED_FIRST_PRIORITY 101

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

/* Tells the threads the rate of the TSC, from which they work the kernel clock out. */
void tb_hosted_set_tsc_rate(uint64_t hz);

/* Reads the system's clock for this thread, at the TSC `before`. `brief`: for a short lease. */
void tb_hosted_renew_clock(uint64_t before, bool brief);

/* Ends this thread's lease within the shortest one's time. */
void tb_hosted_shorten_lease(void);

/* This thread's struct rseq, or NULL if the kernel keeps none. */
struct tb_hosted_cpu *tb_hosted_rseq(void);

/* Whether the buffers that are opened from now on may be written with no locked instruction. */
void tb_hosted_want_sequences(bool wanted);

/* Lets each CPU take its ring for its own. `region` is zeroed, and is about to be laid out. */
void tb_hosted_offer_rings(void *region, const struct tb_config *config);

/*
 * Shares the ring of a thread that binds itself, so that no write has to. It may run while the
 * buffer is being closed, which waits for it with the second function before it unmaps.
 */
void tb_hosted_share_ring(unsigned int cpu);
void tb_hosted_end_sharing(bool forked);

#define TB_HOSTED_TEXT_BYTES 512

/* The start of a file, or nothing if it cannot be read. It is safe in the child of a fork(). */
void tb_hosted_read_text(const char *path, char text[TB_HOSTED_TEXT_BYTES]);

/* Tells the buffer in use where this process's files lie, and with `in_header` whose it is. */
void tb_hosted_describe_process(bool in_header);

/* Whether the buffer's first writer was another build at this program's addresses. */
bool tb_hosted_clashes_with(const struct tb_header *header);

/* In the child of a fork(): it writes on in its parent's buffer. */
void tb_hosted_forked(void);

/* A path, with any of our suffixes. */
#define TB_HOSTED_PATH_BYTES (PATH_MAX + 16)

/*
 * A buffer's file, from being claimed until the process stops writing. Every writer holds a shared
 * flock on it, which is how the next process knows whether to join it or replace it.
 */
struct tb_hosted_file {
	int fd;
	dev_t device;
	ino_t inode;
	void *region;
	size_t bytes;
};

enum tb_hosted_way {
	TB_HOSTED_CREATED,
	TB_HOSTED_JOINED,   /* it has a living writer */
	TB_HOSTED_REJOINED, /* it has none, and the environment says to take it as it is */
	TB_HOSTED_RESUMED,  /* it has none, and stands in for the new one that was asked for */
};

struct tb_hosted_request {
	const char *path;
	struct tb_config config;
	/* Fills a new buffer's zeros, before anyone else can see the file. */
	int (*lay_out)(void *region, size_t bytes, struct tb_config *config);

	/* The outcome. */
	enum tb_hosted_way way;
	char crash[TB_HOSTED_PATH_BYTES]; /* where the buffer that was there is kept, or empty */
};

/* Maps the file. Other processes may have to wait until tb_hosted_file_share(). */
int tb_hosted_file_open(struct tb_hosted_file *file, struct tb_hosted_request *request);
void tb_hosted_file_share(const struct tb_hosted_file *file);
void tb_hosted_file_close(struct tb_hosted_file *file);

/* False if the file does not begin with a buffer's magic. What it lacks of a header is zero. */
bool tb_hosted_read_header(int fd, struct tb_header *header);

/* Makes an empty file beside `path`, which the caller has locked. Returns its descriptor, or -1. */
int tb_hosted_create_temporary(const char *path, char temporary[TB_HOSTED_PATH_BYTES]);

/* This process starts or stops writing. `alone`: no other writer lives. */
void tb_hosted_writer_begin(const struct tb_hosted_file *file, bool alone);
void tb_hosted_writer_end(const struct tb_hosted_file *file);

/* Whether the writer that left the buffer open is this process, as another program. */
bool tb_hosted_wrote_before_exec(const struct tb_header *header);

bool tb_hosted_has_faulted(const struct tb_header *header);

/*
 * Gives the buffer `fd`, which lies at `path`, a second name, or a copy if it `stays_in_use`.
 * Returns 0 with that name in `kept`, or a failure.
 */
int tb_hosted_keep_crash(int fd, const char *path, bool stays_in_use,
			 char kept[TB_HOSTED_PATH_BYTES]);

#endif
