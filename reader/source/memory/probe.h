/* Memory behind a debug server, which reads it a request at a time and cannot say where it ends. */
#ifndef READER_SOURCE_MEMORY_PROBE_H
#define READER_SOURCE_MEMORY_PROBE_H

#include "reader/event/meta.h"
#include "reader/source/memory.h"

#define PROBE_WORD_BYTES 8u /* a read is split only at multiples of this from its start */

/* The first member of a struct of the protocol's own. */
struct probe_memory {
	struct memory memory;
	/* One request. Returns how many bytes came, 0 if the server refuses it, or a status. */
	ptrdiff_t (*read_once)(struct probe_memory *probe, uint64_t address, uint8_t *bytes,
			       size_t size, struct tb_error *error);
	size_t most_bytes; /* in one request */
	bool scanning;	   /* memory that is not there is skipped a page at a time */
};

/* For the members `read` and `skip` of a probe's memory. */
ptrdiff_t probe_read(struct memory *memory, uint64_t address, void *bytes, size_t size,
		     struct tb_error *error);
uint64_t probe_skip(struct memory *memory, uint64_t address);

/* How long to wait for a reply, by the setting "timeout". `scheme` is for the message. */
int probe_timeout(struct meta *meta, const char *scheme, int *timeout_ms, struct tb_error *error);

#endif
