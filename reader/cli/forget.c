/* Keeping a command that lists rows flat under --follow. */
#include "reader/cli/forget.h"

#include "reader/model/trace.h"

/* --thread must not be reported as unmatched because its thread has been forgotten. */
static bool release(void *user, const struct tb_thread *thread, const struct tb_thread *stand_in)
{
	struct call *call = user;

	(void)stand_in;
	if (call->selection.threads.count)
		selection_has_thread(&call->selection, thread->id, thread->name);
	return true;
}

static void swept(void *user)
{
	struct call *call = user;

	memset(call->labels, 0, sizeof(*call->labels));
}

void cli_forget_threads(struct call *call, struct labels *labels)
{
	call->labels = labels;
	if (call->view.follow)
		trace_forget_threads(call->trace, &(struct sweep_handlers){ call, release, swept });
}
