/*
 * Applies --cpu, --thread, --since and --until to calls. A call counts on the CPU where it ends,
 * with the part of its time that lies in the window.
 */
#ifndef READER_ANALYSIS_CALL_SELECTION_H
#define READER_ANALYSIS_CALL_SELECTION_H

#include "reader/analysis/calls/profile.h"
#include "reader/analysis/selection.h"

#define INTERRUPTS_NAME "(interrupts)"

struct call_selection {
	const struct selection *selection;
	struct tb_trace *trace;
};

/* Has a profile count only what `selection` picks. It must outlive the processing. */
void select_calls(struct profile_options *options, struct call_selection *selection);

/* After processing, for a format that cannot say that a time is unknown: fails if they are. */
int calls_need_times(struct tb_trace *trace, struct tb_error *error);

/* The name of a stack's thread, INTERRUPTS_NAME, or NULL. */
const char *stack_name(const struct call_stack *stack);

#endif
