/* tbuf jobs, locks, spans, queues, values and memory. Their columns are in reader/view/tables. */
#include "reader/cli/commands/tables/run.h"

static const struct cli_option table_options[] = { TABLE_OPTIONS };

static const struct cli_option job_options[] = {
	{ "deadline", "THREAD=TIME", "in place of its period; may be repeated", true },
	TABLE_OPTIONS,
};

const struct command jobs_command = {
	.name = "jobs",
	.summary = "each thread's periods, execution and response times, and misses",
	.help = "A job runs from a wake-up to the next wait that is not for a lock. That is its\n"
		"response, and its execution is its own CPU time. It is missed if it ends more\n"
		"than a period after its wake-up was due. For a thread that is not periodic,\n"
		"`missed` is unknown until --deadline gives one.\n",
	.example = "tbuf jobs trace.tb --deadline high=2ms\n"
		   "tbuf jobs trace.tb --each --thread high --sort -response --limit 5\n",
	.options = job_options,
	TABLE_COMMAND(&jobs_table),
};

const struct command locks_command = {
	.name = "locks",
	.summary = "how long each lock was waited for and held, and by whom",
	.help = "`count` is how often a lock was taken, and `contended` how often it was waited\n"
		"for. A wait lasts until the thread has the lock, and spinning counts. `waiter`\n"
		"and `holder` are those of the longest wait.\n",
	.example = "tbuf locks trace.tb\n"
		   "tbuf locks trace.tb --each --where 'what == \"wait\"' --limit 5\n",
	.options = table_options,
	TABLE_COMMAND(&locks_table),
};

const struct command spans_command = {
	.name = "spans",
	.summary = "how long each span took, and its time on a CPU",
	.help = "Sums up the spans of each name. `cpu_ns` and the counters' gains leave out the\n"
		"time in which the thread was switched out or interrupted.\n",
	.example = "tbuf spans trace.tb --sort -max\n"
		   "tbuf spans trace.tb --histogram\n",
	.options = table_options,
	TABLE_COMMAND(&spans_table),
};

const struct command queues_command = {
	.name = "queues",
	.summary = "each queue's messages, refusals, depth and latency",
	.help = "A message's latency runs from its send to its receive. `refused` is unknown if\n"
		"the trace has no refusal and no depth, since its port may log neither.\n",
	.example = "tbuf queues trace.tb\n"
		   "tbuf queues trace.tb --each --sort -latency --limit 5\n",
	.options = table_options,
	TABLE_COMMAND(&queues_table),
};

const struct command values_command = {
	.name = "values",
	.summary = "the least, greatest, mean and last of each value",
	.help = "Sums up what tb_value() has logged under each name. The mean is that of the\n"
		"entries, however far apart they are.\n",
	.example = "tbuf values trace.tb\n"
		   "tbuf values trace.tb --each --format csv -o values.csv\n",
	.options = table_options,
	TABLE_COMMAND(&values_table),
};

static const struct cli_option memory_options[] = {
	{ "by", "WHAT", "a row for each heap (the default), site or thread", false },
	TABLE_OPTIONS,
};

const struct command memory_command = {
	.name = "memory",
	.summary = "heaps, their live blocks by call site, and free stack",
	.help = "Gives each heap's bytes in use, peak and failures; the blocks that each call\n"
		"site has allocated and not freed; and each thread's least free stack. CSV and\n"
		"JSON have one of the three, which --by chooses.\n",
	.example = "tbuf memory trace.tb\n"
		   "tbuf memory trace.tb --by site --format csv\n",
	.options = memory_options,
	TABLE_COMMAND(&heaps_table, &sites_table, &stacks_table),
};
