/* Warnings for the options that chose nothing, since those are likely to be mistyped. */
#include "reader/cli/commands.h"
#include "reader/table/filter.h"
#include "reader/trace/trace.h"

static void warn_of_cpus(const struct selection *selection, uint32_t cpus)
{
	bool any_present = false;

	if (selection->cpus.count <= cpus)
		return;
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		any_present |= selection_has_cpu(selection, cpu);
	if (any_present)
		cli_warn("--cpu names CPU %zu, but the trace has %u, which count from 0",
			 selection->cpus.count - 1, cpus);
	else
		cli_warn("--cpu names none of the trace's %u CPUs, which count from 0", cpus);
}

static void warn_of_times(const struct selection *selection, const struct tb_trace_info *info)
{
	if (info->last_ns == TB_UNKNOWN)
		return;
	if (selection_since(selection, info->first_ns) > info->last_ns)
		cli_warn("--since is after the last event; `tbuf info` gives the trace's length");
	if (selection_until(selection, info->first_ns) < info->first_ns)
		cli_warn("--until is before the first event; `tbuf info` gives its time");
}

static void warn_of_threads(const struct selection *selection, struct tb_trace *trace)
{
	const struct tb_thread *thread;

	/*
	 * A thread that is in the trace counts as matched, even if the command had no row for it.
	 */
	for (uint32_t i = 0; selection->threads.count && (thread = trace_thread_at(trace, i)); i++)
		(void)selection_has_life(selection, thread);

	for (size_t i = 0; i < selection->threads.count; i++)
		if (!selection->threads.items[i].matched)
			cli_warn(
				selection->threads.items[i].of_space
					? "--space \"%s\" matches no space that was seen; `tbuf threads --by space` lists them"
					: "--thread \"%s\" matches no thread that was seen; `tbuf threads` lists them",
				selection->threads.items[i].glob);
}

static void warn_of_text(const char *column, const char *text)
{
	cli_warn("--where: \"%s\" matches the %s of no row that it was tried on", text, column);
}

/* A source asks only for the settings that it can use. Symbols are taken for any source. */
static void warn_of_settings(const struct cli *cli)
{
	const struct meta *meta = trace_meta(cli->trace);

	for (const struct cli_option *option = source_options; option->name; option++)
		if (cli_given(cli, option->name) && strcmp(option->name, "elf") != 0 &&
		    !meta_setting_was_read(meta, option->name))
			cli_warn(
				"--%s does not apply to this source (%s) in `tbuf %s`, and was ignored",
				option->name, meta->form, cli->command->name);
}

void warn_of_unmatched(struct cli *cli, bool stopped_early)
{
	const struct tb_trace_info info = *tb_trace_info(cli->trace);

	warn_of_settings(cli);
	if (stopped_early)
		return;

	warn_of_cpus(&cli->selection, info.cpus);
	warn_of_times(&cli->selection, &info);
	warn_of_threads(&cli->selection, cli->trace);
	if (cli->spent_filter)
		filter_each_unmatched(cli->spent_filter, warn_of_text);
}
