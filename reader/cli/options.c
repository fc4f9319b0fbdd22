/* The options that commands share, and the values of those that were given. */
#include <inttypes.h>

#include "reader/cli/commands.h"

const struct common_option common_options[] = {
	{ TAKES_FORMAT,
	  { "format", "FORM", "table (the default), csv, or json for JSON Lines", false } },
	{ TAKES_WHERE,
	  { "where", "EXPR", "only rows that match, as in 'cpu == 0 and time > 2ms'", false } },
	{ TAKES_CPU, { "cpu", "LIST", "only these CPUs, as in 0,2-3", true } },
	{ TAKES_THREAD,
	  { "thread", "THREAD", "only this name, glob or id; may be repeated", true } },
	{ TAKES_THREAD,
	  { "space", "SPACE", "only the threads of this address space or process", true } },
	{ TAKES_TIMES,
	  { "since", "TIME", "from 1.5ms after the first event, or from @538.2s", false } },
	{ TAKES_TIMES, { "until", "TIME", "likewise, up to and including that time", false } },
	{ TAKES_SORT,
	  { "sort", "COLUMNS", "order by these; -COLUMN puts the greatest first", false } },
	{ TAKES_LIMIT, { "limit", "N", "at most so many rows", false } },
	{ TAKES_COLUMNS, { "columns", "COLUMNS", "show just these, or all", false } },
	{ TAKES_FOLLOW, { "follow", NULL, "keep reading a live source", false } },
	{ TAKES_OUTPUT,
	  { "output", "FILE", "write there; the file appears only when whole", false } },
	{ 0 },
};

const struct cli_option source_options[] = {
	{ "buffer", "N", "which of the buffers in a dump, from 1", false },
	{ "max-size", "BYTES", "raise the limit on the size of the input", false },
	{ "elf", "FILE[@BIAS]", "take symbols from this file; may be repeated", true },
	{ "offset", "BYTES", "where the buffer is in a file or a device", false },
	{ "address", "ADDRESS", "where the buffer is behind gdb: or openocd:", false },
	{ "scan", "START+SIZE", "where to look for it, in a device or behind a probe", false },
	{ "map", "N", "which map of a UIO device, from 0", false },
	{ "target", "STATE", "running or halted: how gdb: is to leave it", false },
	{ "boot", "N", "which of the boots in a stream, from 1", false },
	{ "timeout", "SECONDS", "how long a stream or a server may be silent", false },
	{ "clock-offset", "CPU=TIME,...", "correct a CPU's clock, as in 1=-250ns", false },
	{ "tsc-hz", "RATE", "the TSC's rate, whatever the buffer says", false },
	{ "counters", "A,B", "for linux: perf events, as in cycles,instructions", false },
	{ "entries", "N", "for linux: the entries in each CPU's ring", false },
	{ "syscalls", NULL, "for linux: also record system calls", false },
	{ "arch", "NAME", "for ftrace text: whose numbers its system calls have", false },
	{ 0 },
};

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

bool cli_wants_junit(const struct cli *cli)
{
	const char *format = cli_value(cli, "format");

	return (cli->command->takes & TAKES_JUNIT) && format && !strcmp(format, "junit");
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
