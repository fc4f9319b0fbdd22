/* The reader's warnings of a broken hook or a wrong clock. */
#include "reader/analysis/check/findings.h"

static void add_faults(struct findings *findings, void *state)
{
	const struct meta *meta = trace_meta(findings->history->trace);

	(void)state;
	for (size_t i = 0; i < meta->faults.count; i++) {
		const struct meta_fault *fault = &meta->faults.items[i];

		findings_add(findings,
			     (struct finding){ .kind = fault->kind == FAULT_HOOK ? FINDING_HOOK
										 : FINDING_CLOCK,
					       .time_ns = fault->time_ns,
					       .duration_ns = TB_UNKNOWN,
					       .text = fault->text },
			     NULL);
	}
}

const struct detector fault_detector = { .finish = add_faults };
