/*
 * The function profile of a trace: request it, process the trace, then read it.
 *
 * A profile id stands for one function, and runs from 0 up to tb_profile_count(). A `frame` is an
 * index for tb_profile_frame(), or TB_FRAME_TOTAL. A call counts in the frames that are open when
 * it returns. Under recursion every call counts, and time with children counts once.
 *
 * The profile, and all that it hands out, lasts until tb_trace_close(). Given a wrong id or frame,
 * or asked too early, an accessor answers TB_UNKNOWN or NULL; tb_profile_count() says why.
 */
#ifndef TBUF_PROFILE_H
#define TBUF_PROFILE_H

#include "reader.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow" /* for C++: a function has the name of its struct */

#define TB_FRAME_TOTAL UINT32_MAX
#define TB_PROFILE_NO_ID UINT32_MAX

#define TB_PROFILE_BY_THREAD 0x1u  /* an id is one function in one thread, or in interrupts */
#define TB_PROFILE_TOTAL_ONLY 0x2u /* keep no frames, so that memory does not grow with them */

struct tb_profile;

/* Call it before processing. `flags` are TB_PROFILE_*. */
int tb_profile_request(struct tb_trace *trace, uint32_t flags, struct tb_profile **profile,
		       struct tb_error *error);

/*
 * TB_E_USAGE until the trace has been processed, and TB_E_NO_DATA if it held no function event. A
 * count of 0 means that it held some, but no call.
 */
int tb_profile_count(struct tb_profile *profile, uint32_t *count, struct tb_error *error);

/*
 * What an id stands for. The name is demangled, and the address is the one in the ELF file. If one
 * is unknown for want of memory, tb_profile_count() gives TB_E_MEMORY from then on.
 */
const char *tb_profile_function(struct tb_profile *profile, uint32_t id);
const char *tb_profile_source(struct tb_profile *profile, uint32_t id);
uint64_t tb_profile_line(struct tb_profile *profile, uint32_t id);
uint64_t tb_profile_address(struct tb_profile *profile, uint32_t id);

/* NULL without TB_PROFILE_BY_THREAD, and for interrupts. */
const struct tb_thread *tb_profile_thread(struct tb_profile *profile, uint32_t id);

/* Its calls, and their nanoseconds with children and without. */
uint64_t tb_profile_calls(struct tb_profile *profile, uint32_t id, uint32_t frame);
uint64_t tb_profile_time(struct tb_profile *profile, uint32_t id, uint32_t frame);
uint64_t tb_profile_function_time(struct tb_profile *profile, uint32_t id, uint32_t frame);

/* Any of these but the counts may be TB_UNKNOWN. */
struct tb_profile_figures {
	uint64_t calls;
	uint64_t incomplete; /* of those, how many were not seen to return */
	uint64_t total_ns;
	uint64_t self_ns;
	uint64_t total_ticks;
	uint64_t self_ticks;
	uint64_t cpu_ns; /* total_ns, less the time switched out or interrupted */
	uint64_t self_cpu_ns;
	uint64_t pmc[2]; /* what the counters gained during cpu_ns */
	uint64_t min_ns; /* these three are over the complete calls */
	uint64_t median_ns;
	uint64_t p99_ns;
	uint64_t max_ns;
	bool max_unfinished; /* the longest call was not seen whole, and took at least max_ns */
};

/* All the figures at once. */
const struct tb_profile_figures *tb_profile_figures(struct tb_profile *profile, uint32_t id,
						    uint32_t frame);

/* The calls that one function made directly to another, and the callee's time in them. */
struct tb_profile_caller {
	uint32_t id; /* TB_PROFILE_NO_ID: the caller is not in the trace */
	uint64_t calls;
	uint64_t total_ns;
	uint64_t self_ns;
};

/* Steps through the callers of `id`, in no order: start with `*cursor` 0. NULL at the end. */
const struct tb_profile_caller *tb_profile_callers(struct tb_profile *profile, uint32_t id,
						   uint32_t frame, size_t *cursor);

/* From tb_frame_begin() to tb_frame_end(). */
struct tb_frame {
	const char *name;
	uint64_t number; /* counts the trace's frames of that name, from 1 */
	uint64_t time_ns;
	uint64_t duration_ns; /* unknown if it met a gap, or never ended */
	uint64_t calls;
};

/* Frames count from 0, in the order in which they began. NULL after the last. */
const struct tb_frame *tb_profile_frame(struct tb_profile *profile, uint32_t frame);

#pragma GCC diagnostic pop
#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
