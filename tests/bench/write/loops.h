/* The timed loops of the write benchmark, and the peers' part in it. */
#ifndef LOOPS_H
#define LOOPS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __x86_64__
#define read_clock() __builtin_ia32_rdtsc()
#else
#define read_clock() now_ns()
#endif

#define LOOP(name, statement)                      \
	__attribute__((noinline)) void name(void)  \
	{                                          \
		for (uint64_t i = calls; i; i--) { \
			statement;                 \
			__asm__ __volatile__("");  \
		}                                  \
	}

extern volatile uint64_t calls;

/* What a peer logs for the context, the counters and the kernel clock: one load each. */
struct machine {
	uint64_t context;
	uint32_t pmc[2];
	uint32_t kclock;
};

extern volatile struct machine machine;

uint64_t now_ns(void);

/* Each peer has a loop with all the fields of tbuf's entry, and a bare one with the payload. */

void barectf_loop(void);
void barectf_bare_loop(void);
void barectf_start(void);

/* Writes the ring's packets to `path`, oldest first. False if it lacks any of `events` each. */
bool barectf_finish(const char *path, uint64_t events);

void lttng_loop(void);
void lttng_bare_loop(void);

/* Whether a session has both events switched on. */
bool lttng_is_recording(void);

#endif
