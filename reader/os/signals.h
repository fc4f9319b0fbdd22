/* Holding signals back while a change must not be left half made, and catching interrupts. */
#ifndef READER_OS_SIGNALS_H
#define READER_OS_SIGNALS_H

#include <stdbool.h>
#include <stdint.h>

/* Room for the host's own form of the calling thread's mask. */
struct signal_mask {
	uint64_t opaque[16];
};

void signals_block_all(struct signal_mask *former);

/* Only those from outside that would end or stop the process. */
void signals_block_ending(struct signal_mask *former);

/* Whether signals_restore() would deliver one of those. */
bool signals_ending_is_pending(const struct signal_mask *former);

void signals_restore(const struct signal_mask *former);

enum interrupt {
	INTERRUPT_KEYBOARD,
	INTERRUPT_TERMINATE,
	INTERRUPT_HANGUP,
};

/*
 * For a program, never for the library. `handler` runs in a signal handler, and returns whether the
 * process lives on; a blocked read then fails with EINTR. From now on a write to a closed pipe, or
 * past the limit on file size, fails and does not end the process.
 */
void signals_catch_interrupts(bool (*handler)(enum interrupt interrupt));

#endif
