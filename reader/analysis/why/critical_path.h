/*
 * The critical path through a window: at each moment, the one thread whose progress was awaited.
 * While a thread waits, the path is that of the thread which ended the wait, or of the server or
 * the sender that was behind the interrupt which did.
 *
 * Both walks go from the end to the start, and their pieces cover the stretch exactly once.
 */
#ifndef READER_ANALYSIS_WHY_CRITICAL_PATH_H
#define READER_ANALYSIS_WHY_CRITICAL_PATH_H

#include "reader/analysis/why/history.h"

enum leg_kind {
	LEG_RUNNING,
	LEG_READY,
	LEG_WAITING, /* a wait that is not followed further */
	LEG_UNKNOWN,
};

struct leg {
	enum leg_kind kind;
	const struct dispatch *dispatch; /* NULL if unknown; it lasts for the call */
	struct window window;
	uint32_t depth; /* how many waits were followed to get here */
};

struct critical_path_visitor {
	void *user;
	/* Whether to follow a wait that a thread ended. If NULL, none is. */
	bool (*follows)(const struct dispatch *dispatch);
	void (*leg)(void *user, const struct leg *leg);
};

void critical_path_walk(struct history *history, struct window window,
			const struct critical_path_visitor *visitor);

/* The readier's side of a wait: `window` lies within the wait that began `dispatch`. */
struct window critical_path_behind(const struct dispatch *dispatch, struct window window);

/* Gives what held the window's CPU, with each one's time, until `visit` returns false. */
void critical_path_occupants(struct history *history, const struct window *window,
			     bool (*visit)(void *user, const struct occupant *occupant,
					   uint64_t ns),
			     void *user);

#endif
