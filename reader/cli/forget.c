/* Keeping a command's memory flat under --follow. */
#include "reader/cli/forget.h"

#include "reader/model/calls.h"
#include "reader/model/labels.h"
#include "reader/model/trace.h"

/* --thread must not be reported as unmatched because its thread has been forgotten. */
static bool release(void *user, const struct tb_thread *thread, const struct tb_thread *stand_in)
{
	struct call *call = user;

	(void)stand_in;
	if (call->selection.threads.count)
		selection_has_thread(&call->selection, thread->id, thread->name);
	return !call->holders.calls || calls_release_thread(call->holders.calls, thread);
}

static void swept(void *user)
{
	struct call *call = user;

	if (call->holders.labels)
		memset(call->holders.labels, 0, sizeof(*call->holders.labels));
	if (call->holders.calls)
		calls_free_retired(call->holders.calls);
}

void cli_forget_threads(struct call *call, struct thread_holders holders)
{
	call->holders = holders;
	if (call->view.follow)
		trace_forget_threads(call->trace, &(struct sweep_handlers){ call, release, swept });
}
