/* Decoding sched_switch and its prev_state, whose letters and bits vary by kernel version. */
#ifndef READER_SOURCE_IMPORT_FTRACE_STATE_H
#define READER_SOURCE_IMPORT_FTRACE_STATE_H

#include "reader/source/import/ftrace/line.h"

enum switch_field {
	PREV_COMM,
	PREV_PID,
	PREV_PRIO,
	PREV_STATE,
	NEXT_COMM,
	NEXT_PID,
	NEXT_PRIO,
};

/* What the states of a whole trace reveal of the kernel that wrote it. Starts zeroed. */
struct state_dialect {
	bool recent; /* Linux 4.14 or later */
	uint64_t preempted_bit;
};

/* Splits the body of a sched_switch, in any of its forms, into the fields above. */
bool ftrace_parse_switch(const char *body, struct field *fields);

void state_learn(struct state_dialect *dialect, const struct field *state);

/* Gives a tb_thread_state, or TB_UNKNOWN_STATE for what is not a state. */
uint32_t state_decode(const struct state_dialect *dialect, const struct field *state);

#endif
