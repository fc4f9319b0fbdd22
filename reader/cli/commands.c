/* The list of commands, and the tables of the options that they share. */
#include "reader/cli/commands.h"

/* In the order of the help. NAME stands for the `const struct command NAME_command`. */
/* clang-format off */
#define EACH_COMMAND(X) \
	X(info) \
	X(list) \
	X(switches) \
	X(ready) \
	X(threads) \
	X(why) \
	X(check) \
	X(profile) \
	X(branches) \
	X(timeline) \
	X(view) \
	X(record) \
	X(ctl) \
	X(hide) \
	X(unhide) \
	X(export) \
	/* the end */
/* clang-format on */

#define DECLARE(name) extern const struct command name##_command;
#define ADDRESS(name) &name##_command,

EACH_COMMAND(DECLARE)

const struct command *const commands[] = { EACH_COMMAND(ADDRESS) NULL };

const struct common_option common_options[] = {
	{ TAKES_FORMAT,
	  { "format", "FORM", "table (the default), csv, or json for JSON Lines", false } },
	{ TAKES_WHERE,
	  { "where", "EXPR", "only rows that match, as in 'cpu == 0 and time > 2ms'", false } },
	{ TAKES_CPU, { "cpu", "LIST", "only these CPUs, as in 0,2-3", true } },
	{ TAKES_THREAD,
	  { "thread", "THREAD", "only this name, glob or id; may be repeated", true } },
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
	{ "address", "ADDRESS", "where the buffer is behind gdb:", false },
	{ "scan", "START+SIZE", "where to look for it, in a device or behind gdb:", false },
	{ "map", "N", "which map of a UIO device, from 0", false },
	{ "target", "STATE", "running or halted: how gdb: is to leave it", false },
	{ "boot", "N", "which of the boots in a stream, from 1", false },
	{ "timeout", "SECONDS", "how long a stream or a server may be silent", false },
	{ "clock-offset", "CPU=TIME,...", "correct a CPU's clock, as in 1=-250ns", false },
	{ "tsc-hz", "RATE", "the TSC's rate, whatever the buffer says", false },
	{ "counters", "A,B", "for linux: perf events, as in cycles,instructions", false },
	{ "entries", "N", "for linux: the entries in each CPU's ring", false },
	{ 0 },
};
