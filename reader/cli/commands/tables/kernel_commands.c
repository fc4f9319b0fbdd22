/* tbuf syscalls and ipc. Their columns are in reader/view/tables. */
#include "reader/cli/commands/tables/run.h"

static const struct cli_option syscall_options[] = {
	{ "by", "WHAT", "a row for each syscall (the default) or fault", false },
	TABLE_OPTIONS,
};

const struct command syscalls_command = {
	.name = "syscalls",
	.summary = "each system call's count, errors and time; and faults",
	.help = "`cpu_ns` is the calling thread's own time on a CPU, and `off_cpu_ns` the rest:\n"
		"waiting, ready or interrupted. A negative result is an error. CSV and JSON have\n"
		"either system calls or faults, which --by chooses.\n",
	.example = "tbuf syscalls servers.tb\n"
		   "tbuf syscalls servers.tb --each --where 'result < 0' --limit 5\n",
	.options = syscall_options,
	TABLE_COMMAND(&syscalls_table, &faults_table),
};

static const struct cli_option ipc_options[] = {
	{ "by", "WHAT", "a row for each call (the default) or ipi", false },
	TABLE_OPTIONS,
};

const struct command ipc_command = {
	.name = "ipc",
	.summary = "where the round trips of calls to servers go; and IPIs",
	.help = "Gives a row for each client, server and label. A round trip is split into the\n"
		"wait for the server (`queued`), its own `work`, its calls to further servers\n"
		"(`nested`), and the time that it was `preempted` or else `blocked`. --thread\n"
		"chooses clients and servers, and --name labels. An interrupt between CPUs is\n"
		"timed from its send to its handler.\n",
	.example = "tbuf ipc servers.tb\n"
		   "tbuf ipc servers.tb --each --thread app --sort -duration --limit 5\n",
	.options = ipc_options,
	TABLE_COMMAND(&ipc_table, &ipis_table),
};
