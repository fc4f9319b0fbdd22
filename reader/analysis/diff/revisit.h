/* Reading a trace again, to explain the cases that a comparison has chosen. */
#ifndef READER_ANALYSIS_DIFF_REVISIT_H
#define READER_ANALYSIS_DIFF_REVISIT_H

#include "reader/analysis/diff/causes.h"

/*
 * Processes `trace`, which has just been opened, as far as the last case. `selection` is the
 * survey's.
 */
int revisit_cases(struct chosen_cases *chosen, struct tb_trace *trace,
		  const struct selection *selection, struct tb_error *error);

#endif
