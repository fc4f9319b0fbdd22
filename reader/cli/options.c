/* The values of the options that were given. */
#include <inttypes.h>

#include "reader/cli/command.h"

const char *cli_next_value(const struct cli *cli, const char *name, size_t *cursor)
{
	while (*cursor < cli->given.count) {
		const struct given_option *given = &cli->given.items[(*cursor)++];

		if (!strcmp(given->option->name, name))
			return given->value;
	}
	return NULL;
}

const char *cli_value(const struct cli *cli, const char *name)
{
	size_t cursor = 0;

	return cli_next_value(cli, name, &cursor);
}

bool cli_given(const struct cli *cli, const char *name)
{
	return cli_value(cli, name);
}

int cli_number(struct cli *cli, const char *name, uint64_t least, uint64_t most, uint64_t *value)
{
	const char *text = cli_value(cli, name);

	if (!text || (parse_number(text, value) && *value >= least && *value <= most))
		return TB_OK;
	if (most == UINT64_MAX)
		return cli_usage(cli, "--%s takes a number from %" PRIu64 " up, and not \"%s\"",
				 name, least, text);
	return cli_usage(cli, "--%s takes a number from %" PRIu64 " to %" PRIu64 ", and not \"%s\"",
			 name, least, most, text);
}

int cli_duration(struct cli *cli, const char *name, uint64_t *ns)
{
	const char *text = cli_value(cli, name);

	if (!text || parse_duration_with_unit(text, ns))
		return TB_OK;
	return cli_usage(cli,
			 "--%s takes a duration with its unit, such as 250ms or 5s, and not \"%s\"",
			 name, text);
}

int cli_moment(struct cli *cli, const char *name, struct moment *moment)
{
	const char *text = cli_value(cli, name);

	if (!text || parse_moment(text, moment))
		return TB_OK;
	return cli_usage(cli,
			 "--%s takes a time, such as 1.5ms from the first event or @538.2s on the "
			 "trace's clock, and not \"%s\"",
			 name, text);
}
