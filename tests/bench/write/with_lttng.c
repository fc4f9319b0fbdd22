/* The loops of LTTng-UST. session.sh sets up what they record into. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_events.h"

LOOP(lttng_loop, lttng_ust_tracepoint(bench, full, i, ~i))
LOOP(lttng_bare_loop, lttng_ust_tracepoint(bench, bare, i, ~i))

bool lttng_is_recording(void)
{
	return lttng_ust_tracepoint_enabled(bench, full) &&
	       lttng_ust_tracepoint_enabled(bench, bare);
}
