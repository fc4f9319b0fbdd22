/* All that is known of a trace apart from its entries. A source fills it in; the rest read it. */
#ifndef READER_EVENT_META_H
#define READER_EVENT_META_H

#include "reader/base/array.h"
#include "reader/base/error.h"
#include "reader/base/pool.h"

#define NAME_KINDS (TB_NAME_SPACE + 1)

struct meta_name {
	uint64_t id;
	const char *text;
};

struct meta_string {
	uint32_t id;
	uint32_t signature;
	const char *text;
};

enum fault_kind {
	FAULT_HOOK,  /* the kernel does not call the tracer where it should */
	FAULT_CLOCK, /* a clock is wrong, or the clocks disagree */
	FAULT_KINDS,
};

/* A warning that is about the traced system, and not about the source. */
struct meta_fault {
	enum fault_kind kind;
	uint64_t time_ns; /* when it first showed, or unknown */
	const char *text;
};

/*
 * A stretch in which the clocks cannot be trusted: a duration that touches it may be off by
 * `error_ns`, or by any amount if that is unknown. With a `cpu`, it is that CPU's offset from the
 * others that is in doubt, and so only the durations with one end on it.
 */
struct time_doubt {
	uint64_t from_ns;
	uint64_t until_ns;
	uint64_t error_ns;
	uint32_t cpu; /* or TB_ALL_CPUS */
};

#define MAX_TIME_DOUBTS 64u

/* State that another module keeps for as long as the trace is open. */
struct meta_part {
	void *part;
	void (*release)(void *part);
};

struct meta {
	const char *path;	     /* the source, as it was given */
	const char *form;	     /* the kind of source that was detected */
	const char *const *settings; /* keys and values, ended by NULL */
	bool *settings_read; /* for each key, whether meta_setting() has been asked for it */

	/*
	 * In this machine's byte order, and as last read. An import, whose magic stays 0, sets what
	 * applies: flags, tsc_hz, word_size. The feed keeps `cpus`.
	 */
	struct tb_header header;
	bool big_endian;
	bool cut_short; /* the source had more after its last entry, which cannot be read */
	bool timeless;	/* its times only order the entries, so durations are unknown */

	/* What the reader has found out about the clocks. */
	bool overran_silence; /* a CPU was silent for longer than the header's limit */
	uint64_t fastest_hz;  /* of the TSC's rates in use, or 0 for the header's */
	uint32_t doubt_count;
	uint64_t doubt_revision; /* counts changes to all of these, for a recorder */
	struct time_doubt doubts[MAX_TIME_DOUBTS];

	struct map
		names[NAME_KINDS]; /* id -> struct meta_name; the scheduler has those of threads */
	struct map strings;	   /* id -> struct meta_string */
	struct map string_ids;	   /* pooled text -> the same, for meta_add_string() */
	ARRAY(const char *) properties; /* "key=value"; `info` shows them */
	uint64_t revision;		/* counts changes to those, for a recorder */

	ARRAY(const char *) warnings;
	ARRAY(struct meta_fault) faults;
	struct map warning_counts;
	void (*warn)(void *user, const char *message);
	void (*console)(void *user, const char *line);
	void *warn_user; /* for both */

	ARRAY(struct meta_part) parts;
	struct pool pool;
	/* Set when an allocation fails with no status to return. Processing then fails. */
	bool out_of_memory;
};

/* Copies `path` and `settings`, which may be NULL. False if memory ran out. */
bool meta_init(struct meta *meta, const char *path, const char *const *settings);
void meta_free(struct meta *meta);

/* `size` zeroed bytes, which meta_free() hands to `release` to free. NULL if memory ran out. */
void *meta_add_part(struct meta *meta, size_t size, void (*release)(void *part));

/* The first part that was added with that `release`, or NULL. */
void *meta_part(const struct meta *meta, void (*release)(void *part));

/* A copy that lasts as long as the trace; "" if memory ran out. */
const char *meta_text(struct meta *meta, const char *text, size_t length);

/* Reports damage or a repair. Only the first few warnings of one `format` are given. */
void meta_warn(struct meta *meta, const char *format, ...) PRINTF_LIKE(2, 3);

/* As meta_warn(), and `tbuf check` makes a finding of it. */
void meta_fault(struct meta *meta, enum fault_kind kind, uint64_t time_ns, const char *format, ...)
	PRINTF_LIKE(4, 5);

/* Restores a fault from a recording, with no warning. A duplicate is ignored. */
void meta_keep_fault(struct meta *meta, enum fault_kind kind, uint64_t time_ns,
		     const char *message);

/* Restores a warning from a recording. */
void meta_repeat_warning(struct meta *meta, const char *message);

/* Durations: elapsed.c. Where the CPU of an end is not known, give TB_ALL_CPUS. */

void meta_doubt_time(struct meta *meta, struct time_doubt doubt);

/* By how much a duration may be off, either way: nearly always 0, and unknown if unbounded. */
uint64_t time_error_ns(const struct meta *meta, uint64_t from_ns, uint32_t from_cpu,
		       uint64_t until_ns, uint32_t until_cpu);

/* The slow path of elapsed_across_ns(). */
uint64_t doubted_elapsed_ns(const struct meta *meta, uint64_t from_ns, uint32_t from_cpu,
			    uint64_t until_ns, uint32_t until_cpu);

/* The time between entries of two CPUs. Unknown if it is negative, or finer than the clocks. */
static inline uint64_t elapsed_across_ns(const struct meta *meta, uint64_t from_ns,
					 uint32_t from_cpu, uint64_t until_ns, uint32_t until_cpu)
{
	if (__builtin_expect((meta->timeless | meta->doubt_count) || until_ns < from_ns, false))
		return doubted_elapsed_ns(meta, from_ns, from_cpu, until_ns, until_cpu);
	return until_ns - from_ns;
}

/* Likewise, for two times on one CPU. */
static inline uint64_t elapsed_ns(const struct meta *meta, uint64_t from_ns, uint64_t until_ns)
{
	return elapsed_across_ns(meta, from_ns, 0, until_ns, 0);
}

/* Whether a narrow TSC could wrap unseen in a silence, so that any duration may read too short. */
bool meta_may_hide_wrap(const struct meta *meta);

/* Why the clocks cannot prove an upper bound in that window, or NULL if they can. */
const char *meta_clock_doubt(const struct meta *meta, uint64_t from_ns, uint64_t until_ns);

/* The last value given for `key`, or NULL. */
const char *meta_setting(const struct meta *meta, const char *key);

/* Whether the user has corrected the clocks. */
static inline bool meta_sets_clock(const struct meta *meta)
{
	return meta_setting(meta, "tsc-hz") || meta_setting(meta, "clock-offset");
}

/* False for a setting that was given but never read, and so had no effect. */
bool meta_setting_was_read(const struct meta *meta, const char *key);

/* A setting as a decimal or 0x number. Leaves `*value` alone if it was not given. */
int meta_setting_number(const struct meta *meta, const char *key, uint64_t *value,
			struct tb_error *error);

/* Likewise, but it may end in K, M, G or T. */
int meta_setting_size(const struct meta *meta, const char *key, uint64_t *bytes,
		      struct tb_error *error);

void meta_set_name(struct meta *meta, uint32_t kind, uint64_t id, const char *text, size_t length);
const char *meta_name(const struct meta *meta, uint32_t kind, uint64_t id);

void meta_set_string(struct meta *meta, uint32_t id, uint32_t signature, const char *text,
		     size_t length);
const struct meta_string *meta_string(const struct meta *meta, uint32_t id);

/* For an import: gives a text an id of its own. */
uint32_t meta_add_string(struct meta *meta, const char *text, size_t length);

/* Adds "key=value", unless the same pair is already there. */
void meta_add_property(struct meta *meta, const char *format, ...) PRINTF_LIKE(2, 3);

/* The key of a property of a trace that may lack some kinds of system calls. */
#define SOME_SYSCALLS_PROPERTY "system calls"

/* The last value of `key`, or NULL. */
const char *meta_property(const struct meta *meta, const char *key);

#endif
