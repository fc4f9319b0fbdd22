/* Reading the deadlines, and matching threads with them. */
#include "reader/cli/commands/tables/deadlines.h"

#include <stdlib.h>
#include <string.h>

#include "reader/base/must.h"

static int add_deadline(struct cli *cli, struct given_deadlines *deadlines, const char *text)
{
	const char *equals = strrchr(text, '=');
	struct given_deadline *deadline;
	uint64_t ns;

	if (!equals || equals == text || !parse_duration_with_unit(equals + 1, &ns) || !ns ||
	    ns == TB_UNKNOWN)
		return cli_usage(cli,
				 "--deadline takes a thread, = and a duration with its unit, as in "
				 "control=5ms, and not \"%.120s\"",
				 text);

	deadline = must(array_push(&deadlines->list));
	deadline->ns = ns;
	deadline->pattern = must(calloc(1, (size_t)(equals - text) + 1));
	memcpy(deadline->pattern, text, (size_t)(equals - text));
	return selection_add_thread(&deadline->threads, deadline->pattern, &cli->error);
}

int deadlines_read(struct cli *cli, struct given_deadlines *deadlines)
{
	const char *text;
	int status = TB_OK;

	for (size_t cursor = 0; !status && (text = cli_next_value(cli, "deadline", &cursor));)
		status = add_deadline(cli, deadlines, text);
	return status;
}

/* A thread with no name has an empty one here, so that `*` leaves none out. */
uint64_t deadlines_find(void *user, const struct tb_thread *thread)
{
	const struct given_deadlines *deadlines = user;
	uint64_t ns = TB_UNKNOWN;

	for (size_t i = 0; i < deadlines->list.count; i++) {
		const struct given_deadline *deadline = &deadlines->list.items[i];

		if (selection_has_thread(&deadline->threads, thread->id,
					 thread->name ? thread->name : "") &&
		    deadline->ns < ns)
			ns = deadline->ns;
	}
	return ns;
}

void deadlines_warn(const struct given_deadlines *deadlines)
{
	for (size_t i = 0; i < deadlines->list.count; i++)
		if (!deadlines->list.items[i].threads.threads.items->matched)
			cli_warn(
				"--deadline \"%s\" matches no thread with a job; `tbuf jobs` lists them",
				deadlines->list.items[i].pattern);
}

void deadlines_free(struct given_deadlines *deadlines)
{
	for (size_t i = 0; i < deadlines->list.count; i++) {
		selection_free(&deadlines->list.items[i].threads);
		free(deadlines->list.items[i].pattern);
	}
	free(deadlines->list.items);
}
