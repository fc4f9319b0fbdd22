/* Keeping a command's memory flat under --follow. */
#include "reader/cli/command.h"

#include "reader/analysis/calls/calls.h"
#include "reader/trace/trace.h"
#include "reader/view/labels.h"

/* --thread must not be reported as unmatched because its thread has been forgotten. */
static bool release(void *user, const struct tb_thread *thread, const struct tb_thread *stand_in)
{
	struct cli *cli = user;

	(void)stand_in;
	if (cli->selection.threads.count)
		selection_has_life(&cli->selection, thread);
	return !cli->holders.calls || calls_release_thread(cli->holders.calls, thread);
}

static void swept(void *user)
{
	struct cli *cli = user;

	if (cli->holders.labels)
		memset(cli->holders.labels, 0, sizeof(*cli->holders.labels));
	if (cli->holders.calls)
		calls_free_retired(cli->holders.calls);
}

void cli_forget_threads(struct cli *cli, struct thread_holders holders)
{
	cli->holders = holders;
	if (cli->view.follow)
		trace_forget_threads(cli->trace, &(struct sweep_handlers){ .user = cli,
									   .release = release,
									   .swept = swept });
}
