/* Anything that yields entries. A new kind is one file, and one line in the table in source.c. */
#ifndef READER_SOURCE_SOURCE_H
#define READER_SOURCE_SOURCE_H

#include "reader/source/buffer/region.h"
#include "reader/source/feed.h"
#include "reader/source/lines.h"

/* What pull() returns, if not a status. */
enum pull {
	PULL_MORE = 0,
	PULL_IDLE = 1, /* a live source has given all that it has for now */
	PULL_END = 2,  /* of every queue */
	PULL_PAUSED,   /* a recording stands where recording_pause_at() said */
};

/* The first member of a struct of the source's own. Optional members may be NULL. */
struct source {
	/*
	 * Feeds a bounded amount, some hundreds of records. The merge is waiting for `queue`, but
	 * any may be fed. It waits no longer than about 10 ms.
	 */
	int (*pull)(struct source *source, struct feed *feed, uint32_t queue,
		    struct tb_error *error);
	/* Optional: give what is there now, and then end. Without it, a stop pulls no more. */
	void (*finish)(struct source *source);
	/* Optional: nothing will be pulled for a while. */
	void (*rest)(struct source *source);
	/* Optional. */
	int (*hide)(struct source *source, const struct tb_record *record, bool hidden,
		    struct tb_error *error);
	void (*close)(struct source *source);

	bool ordered;	 /* see feed.h */
	bool takes_rate; /* an ordered source that applies the setting "tsc-hz" itself */
	bool lags; /* the header may tell of a freeze while entries from before it are still to come
		    */
	struct region *region; /* the buffer behind it, if there is one */
};

struct source_request {
	struct meta *meta;
	uint32_t flags;	     /* TB_OPEN_* */
	const char *address; /* for a scheme: what follows the colon */
	struct input
		*input; /* for a path. It outlives the source, and is not the source's to close */
};

struct source_type {
	/* One of these: "serial" and the like, or a test of the input's first bytes. */
	const char *scheme;
	bool (*probe)(struct meta *meta, const uint8_t *bytes, size_t size);
	/* For a form of text, which may lie behind a log of any length: a test of one line. */
	bool (*owns_line)(const struct line *line);
	/* Fills in the meta, with its `form`. Messages begin with meta->path. */
	int (*open)(const struct source_request *request, struct source **source,
		    struct tb_error *error);
};

/* It takes any input, and looks for a buffer in it. */
extern const struct source_type dump_source;

/* Identifies meta->path and opens it. The caller closes `request->input` after the source. */
int source_open(struct source_request *request, struct source **source, struct tb_error *error);

/* Whether a source's name begins with "serial:" or the like. */
bool source_has_scheme(const char *path);

/* The source for the buffer that the setting "offset" places in the input. */
int offset_open(const struct source_request *request, struct source **source,
		struct tb_error *error);

/* The source for the buffer at `address`. It takes `memory` over, even if it fails. */
int buffer_source_open(const struct source_request *request, struct memory *memory,
		       uint64_t address, struct source **source, struct tb_error *error);

#endif
