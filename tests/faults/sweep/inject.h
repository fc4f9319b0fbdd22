/* Making one fault happen at one moment of a run. The linker routes the calls here. */
#ifndef INJECT_H
#define INJECT_H

#include <stdbool.h>
#include <stdint.h>

enum fault_kind {
	FAULT_MEMORY,	/* an allocation or a mapping fails */
	FAULT_DISK,	/* a call that needs room on a disk fails with ENOSPC */
	FAULT_QUOTA,	/* no file may grow past a size, which also stops stdio and io_uring */
	FAULT_CUT,	/* the victim is truncated */
	FAULT_SCRIBBLE, /* part of the victim is overwritten */
	FAULT_KINDS
};

struct fault {
	enum fault_kind kind;
	uint64_t moment; /* counts the calls that the kind can strike at, from 1; 0 is never */
	bool lasting;	 /* every later call fails too */
	uint64_t offset; /* the quota, or where the cut or the scribble is */
	uint64_t length; /* of the scribble */
	uint64_t seed;	 /* of its bytes */
};

/* What is the same in all runs of a sweep. */
struct stage {
	const char *victim;
	const char *keys;      /* typed into the browser, each when it is idle */
	unsigned int last_nap; /* Ctrl-C comes at this one; 0 is never */
	bool spares_libraries; /* only the project's own allocations fail */
};

#define MOST_SITES 1024

/* The first moment at which the calls came by some path. */
struct site {
	uint64_t path;
	uint64_t moment;
};

/* In memory that the run shares with the sweep. */
struct tally {
	uint64_t moments;
	uint64_t largest_file;
	bool struck;
	unsigned int site_count; /* in a clean run */
	struct site sites[MOST_SITES];
};

/* Set last, since the allocator may be called before anything else can be. */
extern bool allocator_is_armed;

/* The program's own code, as the linker marks it. */
static inline bool is_ours(const char *code)
{
	extern const char __executable_start[];
	extern const char etext[];

	return code >= __executable_start && code < etext;
}

/* From now on, in this process. */
void inject_arm(const struct stage *stage, const struct fault *fault, struct tally *tally);

/* For the hooks: counts a call. True if it is to fail; then errno is set. */
bool inject_refuses(enum fault_kind kind);

/* For the hooks: counts a call that does not fail, but before which the victim may change. */
void inject_passes(void);

/* For the hooks: a file has grown to this. */
void inject_note_size(uint64_t bytes);

/* For the hooks: the victim has been looked at, so from now on it is being read. */
void inject_reading(void);

/* NULL until armed. */
const struct stage *inject_stage(void);

#endif
