/* Writes calls through the real runtime, and reads their profile. A tick is a nanosecond. */
#ifndef PROFILE_FIXTURE_H
#define PROFILE_FIXTURE_H

#include <string.h>
#include <tbuf/profile.h>

#include "port/fake.h"
#include "unit.h"

enum {
	A = 1,
	B,
	C,
	ISR
};
enum {
	WORKER = 11,
	OTHER
};

static const char *path;
static struct tb_trace *trace;
static struct tb_profile *profile;
static uint32_t count;

static inline void start(uint32_t cpus, uint32_t slots)
{
	path = fake_start(fake_config(cpus, slots));
	tb_name_function(A, "a");
	tb_name_function(B, "b");
	tb_name_function(C, "c");
	tb_name_function(ISR, "isr");
	tb_set_context(WORKER);
}

static inline void at(uint64_t ns)
{
	fake_at(fake.cpu, ns);
}

static inline void enter(uint64_t ns, uintptr_t function)
{
	at(ns);
	tb_function_enter(function);
}

static inline void leave(uint64_t ns, uintptr_t function)
{
	at(ns);
	tb_function_exit(function);
}

/* A return address in this program's code, as the entries' own addresses are. */
static inline uint32_t site_at(uint32_t offset)
{
	return (uint32_t)(uintptr_t)start + offset;
}

/* As the compiler's hooks would write it. */
static inline void marked(uint64_t ns, uint32_t type, uintptr_t function, uint32_t stack,
			  uint32_t site)
{
	at(ns);
	tb_put_values_(type, function, TB_CALL_MARK(stack, site_at(site)));
}

static inline void switch_to(uint64_t ns, uintptr_t prev, uintptr_t next)
{
	at(ns);
	tb_switch(prev, 0, TB_PREEMPTED, next, 0);
}

static inline void request(uint32_t flags)
{
	tb_trace_close(trace);
	assert_int_equal(tb_trace_open(path, NULL, &trace, NULL), TB_OK);
	assert_int_equal(tb_profile_request(trace, flags, &profile, NULL), TB_OK);
}

static inline void process(uint32_t flags)
{
	request(flags);
	assert_int_equal(tb_trace_process(trace, NULL), TB_OK);
	assert_int_equal(tb_profile_count(profile, &count, NULL), TB_OK);
}

static inline uint32_t id_of(const char *name)
{
	for (uint32_t id = 0; id < count; id++)
		if (!strcmp(tb_profile_function(profile, id), name))
			return id;
	return TB_PROFILE_NO_ID;
}

static inline struct tb_profile_figures total(const char *name)
{
	const struct tb_profile_figures *figures =
		tb_profile_figures(profile, id_of(name), TB_FRAME_TOTAL);

	assert_non_null(figures);
	return *figures;
}

/* With NULL, the calls that have no known caller. */
static inline uint64_t calls_from(const char *caller_name, const char *name)
{
	const struct tb_profile_caller *caller;
	size_t cursor = 0;

	while ((caller = tb_profile_callers(profile, id_of(name), TB_FRAME_TOTAL, &cursor)))
		if (caller->id == (caller_name ? id_of(caller_name) : TB_PROFILE_NO_ID))
			return caller->calls;
	return 0;
}

#define assert_times(name, calls_, total_, self_)               \
	do {                                                    \
		assert_int_equal(total(name).calls, calls_);    \
		assert_int_equal(total(name).total_ns, total_); \
		assert_int_equal(total(name).self_ns, self_);   \
	} while (0)

#endif
