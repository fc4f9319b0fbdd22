/* The file, device or pipe under an input: opening it, waiting for it, and reading it as it is. */
#ifndef READER_SOURCE_DESCRIPTOR_H
#define READER_SOURCE_DESCRIPTOR_H

#include "reader/event/meta.h"

struct descriptor {
	struct meta *meta;
	int fd;
	bool seekable;
	bool is_file;	/* a regular one */
	bool is_device; /* reading it can have effects, and one that is to be mapped may refuse */
	uint64_t fetched;
	uint64_t opened_size; /* of a regular file; 0 once it is known to have shrunk */

	uint64_t timeout_s; /* a pipe that is silent for this long has ended; 0 is never */
	uint64_t heard_ns;
	bool timed_out;

	uint64_t limit_ns; /* a pipe has ended this long after its first byte; 0 is never */
	uint64_t first_ns;
	bool copying; /* no consumer runs yet, so nothing else watches that limit */
};

/* As input_open(). Close it even if this fails. */
int descriptor_open(struct descriptor *descriptor, struct meta *meta, bool writable,
		    struct tb_error *error);
void descriptor_close(struct descriptor *descriptor);

/* Whether it is a pipe whose first byte came `age_ns` ago or more. False for an age of 0. */
bool descriptor_is_older_than(const struct descriptor *descriptor, uint64_t age_ns);

/* Whether a read would not wait, or comes to that within `timeout_ms`. */
bool descriptor_ready(struct descriptor *descriptor, int timeout_ms);

/* Waits for at least a byte. Returns the count, 0 at the end, or a status. */
ptrdiff_t descriptor_read(struct descriptor *descriptor, void *bytes, size_t size,
			  struct tb_error *error);

/* As input_check_size(). */
void descriptor_check_size(struct descriptor *descriptor);

#endif
