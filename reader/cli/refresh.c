/* Refreshing by our own clock. */
#include "reader/cli/refresh.h"

#include "reader/cli/commands.h"
#include "reader/os/monotonic.h"

#define ENTRIES_BETWEEN_LOOKS 4096u /* at the clock, when the source never rests */

int refresher_read_options(struct refresher *refresher)
{
	refresher->every_ns = NS_PER_S;
	return cli_duration(refresher->cli, "every", &refresher->every_ns);
}

static int repaint(const struct refresher *refresher, bool live)
{
	struct cli *cli = refresher->cli;
	bool repaints = cli->view.follow && cli->view.format == FORMAT_TABLE;
	int status;

	if (repaints && cli->out->terminal)
		writer_text(cli->out, "\033[H\033[2J");
	status = refresher->show(refresher->user, live);
	if (!status && live)
		loss_tell(cli);
	if (live && repaints && !cli->out->terminal)
		writer_char(cli->out, '\n');
	return status;
}

static enum tb_next refresh(void *user)
{
	struct refresher *refresher = user;

	if (monotonic_ns() < refresher->due_ns)
		return TB_CONTINUE;
	refresher->status = repaint(refresher, true);
	writer_flush(refresher->cli->out);
	refresher->due_ns = monotonic_ns() + refresher->every_ns;
	return refresher->status || refresher->cli->out->failure ? TB_STOP : TB_CONTINUE;
}

static enum tb_next count_entry(void *user, const void *event)
{
	struct refresher *refresher = user;

	(void)event;
	return ++refresher->entries % ENTRIES_BETWEEN_LOOKS ? TB_CONTINUE : refresh(refresher);
}

int refresher_attach(struct refresher *refresher)
{
	const struct tb_consumer consumer = { .user = refresher,
					      .event = count_entry,
					      .idle = refresh };

	refresher->due_ns = monotonic_ns() + refresher->every_ns / 4;
	return cli_consume(refresher->cli, TB_STREAM_ENTRIES, &consumer);
}

int refresher_finish(struct refresher *refresher)
{
	return refresher->status ? refresher->status : repaint(refresher, false);
}
