/* tbuf branches: the branches of all sampled stacks, the most frequent first. */
#include <stdlib.h>

#include "reader/analysis/branches.h"
#include "reader/cli/command.h"
#include "reader/event/branch.h"
#include "reader/symbols/symbols.h"
#include "reader/trace/trace.h"

#define SYMBOL_BYTES 1024
#define PERCENT 100.0

enum {
	FROM,
	TO,
	COUNT,
	SHARE,
	MISPREDICTED,
	MISPREDICTED_SHARE,
	CYCLES,
	NOT_TAKEN,
	FROM_SYMBOL,
	TO_SYMBOL,
	FROM_LOCATION,
	TO_LOCATION,
	COLUMNS,
};

static const struct column columns[COLUMNS] = {
	[FROM] = { "from", COLUMN_HEX, COLUMN_DETAIL },
	[TO] = { "to", COLUMN_HEX, COLUMN_DETAIL },
	[COUNT] = { "count", COLUMN_NUMBER, 0 },
	[SHARE] = { "percent", COLUMN_FLOAT, 0 },
	[MISPREDICTED] = { "mispredicted", COLUMN_NUMBER, 0 },
	[MISPREDICTED_SHARE] = { "mispredicted_percent", COLUMN_FLOAT, 0 },
	[CYCLES] = { "mean_cycles", COLUMN_FLOAT, 0 },
	[NOT_TAKEN] = { "not_taken", COLUMN_NUMBER, COLUMN_DETAIL },
	[FROM_SYMBOL] = { "from_symbol", COLUMN_TEXT, 0 },
	[TO_SYMBOL] = { "to_symbol", COLUMN_TEXT, 0 },
	[FROM_LOCATION] = { "from_location", COLUMN_TEXT, COLUMN_DETAIL },
	[TO_LOCATION] = { "to_location", COLUMN_TEXT, COLUMN_DETAIL },
};

static const char *symbol_cell(struct cli *cli, size_t column, const struct branch_counts *counts,
			       char *buffer)
{
	struct text text = text_in(buffer, SYMBOL_BYTES);
	bool is_from = column == FROM_SYMBOL || column == FROM_LOCATION;
	struct symbol symbol;

	if (!table_uses(cli->table, column))
		return NULL;

	symbol = symbol_in_binary(
		trace_meta(cli->trace), is_from ? counts->from : counts->to,
		branch_binary(counts->binaries, is_from ? BRANCH_FROM_SHIFT : BRANCH_TO_SHIFT));
	if (column < FROM_LOCATION)
		text_symbol(&text, &symbol);
	else
		text_source_line(&text, &symbol);
	return text.at > buffer ? text_string(&text) : NULL;
}

static double ratio(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : NAN;
}

static enum tb_next show(struct cli *cli, const struct branch_totals *totals,
			 const struct branch_counts *counts)
{
	char texts[COLUMNS - FROM_SYMBOL][SYMBOL_BYTES];
	union cell row[COLUMNS] = {
		[FROM].number = counts->from,
		[TO].number = counts->to,
		[COUNT].number = counts->count,
		[SHARE].floating = PERCENT * ratio(counts->count, totals->total),
		[MISPREDICTED].number = counts->predicted ? counts->mispredicted : TB_UNKNOWN,
		[MISPREDICTED_SHARE].floating =
			PERCENT * ratio(counts->mispredicted, counts->predicted),
		[CYCLES].floating = ratio(counts->cycles, counts->timed),
		[NOT_TAKEN].number = counts->not_taken,
	};

	for (size_t column = FROM_SYMBOL; column < COLUMNS; column++)
		row[column].text = symbol_cell(cli, column, counts, texts[column - FROM_SYMBOL]);
	return table_add(cli->table, row);
}

static int run(struct cli *cli)
{
	struct branch_totals totals = { .selection = &cli->selection };
	const struct branch_counts *counts;
	int status;

	if (!cli->view.sort)
		cli->view.sort = "-count,from,to";
	status = cli_open_table(cli, columns, COLUMNS);
	totals.trace = cli->trace;
	if (!status)
		status = branch_totals_attach(&totals, &cli->error);
	if (!status)
		status = cli_process(cli);
	if (!status && !totals.stacks)
		cli_warn("the trace has no branch stacks; tb_branches() logs them, and "
			 "`perf script -F ip,brstack` prints them");

	for (size_t cursor = 0; !status && (counts = map_next(&totals.branches, &cursor));)
		if (show(cli, &totals, counts) != TB_CONTINUE)
			break;
	map_free(&totals.branches, free);
	return status;
}

const struct command branches_command = {
	.name = "branches",
	.summary = "the most frequent branches, and how often they were mispredicted",
	.help = "Ranks the branches in the trace's branch stacks. Rates and cycles are over the\n"
		"records that give them. --cpu, --thread, --since and --until choose the stacks.\n",
	.example = "tbuf branches brstack.txt --limit 20  # from perf script -F ip,brstack\n"
		   "tbuf branches lbr.tbuf --sort -mispredicted --where 'count > 5'\n",
	.takes = TAKES_TABLE | TAKES_SELECTION,
	.columns = columns,
	.column_count = COLUMNS,
	.run = run,
};
