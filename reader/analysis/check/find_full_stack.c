/* A stack that is nearly full. */
#include "reader/analysis/check/findings.h"

#define LEAST_FREE_SHARE 10u /* one part in this many of its size */
#define LEAST_FREE_BYTES 64u /* if the size is unknown */

static void take_reading(struct findings *findings, void *state, const struct interval *reading)
{
	uint64_t size = reading->detail.level.capacity;

	(void)state;
	if (size == TB_UNKNOWN ? reading->least >= LEAST_FREE_BYTES
			       : reading->least * LEAST_FREE_SHARE >= size)
		return;
	findings_add(findings,
		     (struct finding){ .kind = FINDING_FULL_STACK,
				       .time_ns = reading->from_ns,
				       .duration_ns = TB_UNKNOWN,
				       .severity = UINT64_MAX - reading->least,
				       .dispatch = dispatch_of(reading->thread),
				       .stack = { reading->least, size } },
		     NULL);
}

/* A port logs the same headroom again and again, which makes no further cases. */
static bool count_once(const struct findings *findings, void *state, struct finding *finding)
{
	(void)findings;
	(void)state;
	finding->cases = 1;
	return true;
}

const struct detector full_stack_detector = { .intervals = KIND_BIT(READING_STACK),
					      .take = take_reading,
					      .confirm = count_once };
