/* Setting up what the page is about. */
#include <stdio.h>
#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/cli/commands.h"
#include "reader/cli/commands/page/page.h"
#include "reader/os/locks.h"
#include "reader/os/scratch.h"
#include "reader/source/recording/index/index_reader.h"
#include "reader/source/recording/recording.h"
#include "reader/source/source.h"
#include "reader/trace/trace.h"
#include "reader/view/tables/tables.h"

/* Each question reads all of a recording that has no index. */
#define MOST_UNINDEXED_BYTES (16u << 20)

static bool has_option(const struct command *command, const char *name)
{
	for (const struct cli_option *option = command->options; option && option->name; option++)
		if (!strcmp(option->name, name))
			return true;
	return false;
}

static struct page_table table_of(const struct command *command)
{
	struct page_table table = { command->name,
				    command->summary,
				    has_option(command, "each"),
				    has_option(command, "histogram"),
				    { NULL } };
	static const char *const of_threads[] = { "thread", "cpu", "irq", "space", "name" };

	if (!strcmp(command->name, "threads"))
		memcpy(table.groups, of_threads, sizeof(of_threads));
	else if (command->tables && has_option(command, "by"))
		for (size_t i = 0; i < MOST_GROUPS && command->tables[i]; i++)
			table.groups[i] = command->tables[i]->name;
	return table;
}

/* A command that takes one source, and whose rows can be sorted, only reads. */
static void list_tables(struct snapshot *snapshot, const struct cli *cli)
{
	for (const struct command *const *command = cli->all_commands; *command; command++)
		if (((*command)->takes & (TAKES_SORT | TAKES_OPERANDS)) == TAKES_SORT)
			*must(array_push(&snapshot->tables)) = table_of(*command);
	must(array_push(&snapshot->tables));
	snapshot->subject.tables = snapshot->tables.items;
}

static void forget_options(struct snapshot *snapshot)
{
	while (snapshot->words.count)
		free(snapshot->words.items[--snapshot->words.count]);
}

/* A copy already has what the other options chose or corrected. */
static void pass_options_on(struct snapshot *snapshot, const struct cli *cli)
{
	for (const struct cli_option *option = source_options; option->name; option++) {
		const char *value;

		if (!snapshot->in_place && strcmp(option->name, "elf"))
			continue;
		for (size_t cursor = 0; (value = cli_next_value(cli, option->name, &cursor));) {
			char **word = must(array_push(&snapshot->words));

			must(asprintf(word, "--%s=%s", option->name, value) >= 0);
		}
	}
	must(array_push(&snapshot->words));
	snapshot->subject.source_options = snapshot->words.items;
}

static bool is_plain_recording(struct cli *cli)
{
	return !strcmp(trace_meta(cli->trace)->form, RECORDING_FORM) &&
	       file_info(trace_fd(cli->trace)).kind == FILE_PLAIN &&
	       is_same_file(file_info(trace_fd(cli->trace)), path_info(cli->source));
}

/* A copy gets an index. One that is being recorded may have its own any moment. */
static bool is_quick_to_ask(struct cli *cli)
{
	struct index_reader index = { .fd = trace_fd(cli->trace),
				      .identity =
					      recording_place(trace_source(cli->trace)).identity };
	uint64_t size = file_size(index.fd);
	bool is_quick = size <= MOST_UNINDEXED_BYTES || file_has_recorder(index.fd) ||
			index_open(&index, size);

	index_close(&index);
	return is_quick;
}

/* Takes the descriptor over, or returns the failure that it stands for. */
static int use_recording(struct snapshot *snapshot, const struct cli *cli, int fd)
{
	if (fd < 0)
		return fd;
	if (snapshot->is_open)
		file_close(snapshot->subject.recording_fd);
	snapshot->is_open = true;
	snapshot->subject.recording_fd = fd;
	forget_options(snapshot);
	pass_options_on(snapshot, cli);
	return TB_OK;
}

int snapshot_use_copy(struct snapshot *snapshot, struct cli *cli)
{
	snapshot->in_place = false;
	return use_recording(snapshot, cli, scratch_open(&cli->error));
}

int snapshot_open(struct snapshot *snapshot, struct cli *cli)
{
	const char *path = strcmp(cli->source, "-") ? cli->source : "/dev/stdin";
	int status = cli_open(cli, 0);

	if (status)
		return status;
	snapshot->is_live =
		cli->view.follow || source_has_scheme(path) || path_info(path).kind != FILE_PLAIN;
	snapshot->subject.title = source_has_scheme(path) ? cli->source : base_name(cli->source);
	list_tables(snapshot, cli);

	snapshot->in_place = is_plain_recording(cli) && is_quick_to_ask(cli);
	return snapshot->in_place ? use_recording(snapshot, cli, open_plain_file(path, &cli->error))
				  : snapshot_use_copy(snapshot, cli);
}

void snapshot_close(struct snapshot *snapshot)
{
	if (snapshot->is_open)
		file_close(snapshot->subject.recording_fd);
	forget_options(snapshot);
	free(snapshot->words.items);
	free(snapshot->tables.items);
}
