/* tbuf branches: the branches of all sampled stacks, the most frequent first. */
#include <stdlib.h>

#include "reader/base/map.h"
#include "reader/cli/command.h"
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
	[SHARE] = { "percent", COLUMN_REAL, 0 },
	[MISPREDICTED] = { "mispredicted", COLUMN_NUMBER, 0 },
	[MISPREDICTED_SHARE] = { "mispredicted_percent", COLUMN_REAL, 0 },
	[CYCLES] = { "mean_cycles", COLUMN_REAL, 0 },
	[NOT_TAKEN] = { "not_taken", COLUMN_NUMBER, COLUMN_DETAIL },
	[FROM_SYMBOL] = { "from_symbol", COLUMN_TEXT, 0 },
	[TO_SYMBOL] = { "to_symbol", COLUMN_TEXT, 0 },
	[FROM_LOCATION] = { "from_location", COLUMN_TEXT, COLUMN_DETAIL },
	[TO_LOCATION] = { "to_location", COLUMN_TEXT, COLUMN_DETAIL },
};

struct tally {
	uint64_t from;
	uint64_t to;
	uint64_t count;
	uint64_t judged; /* those whose prediction is known */
	uint64_t mispredicted;
	uint64_t timed;
	uint64_t cycles;
	uint64_t not_taken;
};

struct ranking {
	struct cli *cli;
	struct map tallies;
	uint64_t stacks;
	uint64_t total;
	bool out_of_memory;
};

static struct tally *tally_of(struct ranking *ranking, const struct tb_branch *branch)
{
	for (uint64_t key = map_mix(branch->from, branch->to);; key = map_mix(key, 1)) {
		struct tally *tally = map_obtain(&ranking->tallies, key, sizeof(*tally));

		if (!tally || !tally->count ||
		    (tally->from == branch->from && tally->to == branch->to))
			return tally;
	}
}

static void count_branch(struct tally *tally, const struct tb_branch *branch)
{
	tally->from = branch->from;
	tally->to = branch->to;
	tally->count++;
	tally->judged += !!(branch->flags & (TB_BRANCH_PREDICTED | TB_BRANCH_MISPREDICTED));
	tally->mispredicted += !!(branch->flags & TB_BRANCH_MISPREDICTED);
	tally->not_taken += !!(branch->flags & TB_BRANCH_NOT_TAKEN);
	tally->timed += !!branch->cycles;
	tally->cycles += branch->cycles;
}

/* A stack whose CPU or time is unknown is not known to be among those asked for. */
static bool is_selected(struct cli *cli, const struct tb_branch_event *event)
{
	const struct selection *selection = &cli->selection;

	if (selection->cpus.count &&
	    (event->cpu == TB_ALL_CPUS || !selection_has_cpu(selection, event->cpu)))
		return false;
	if (selection_is_timed(selection) &&
	    (event->time_ns == TB_UNKNOWN ||
	     !selection_has_time(selection, tb_trace_info(cli->trace)->first_ns, event->time_ns)))
		return false;
	return selection_has_thread(selection, thread_id_cell(event->thread),
				    event->thread ? event->thread->name : NULL);
}

static enum tb_next count_stack(void *user, const struct tb_branch_event *event)
{
	struct ranking *ranking = user;

	ranking->stacks++;
	if (!is_selected(ranking->cli, event))
		return TB_CONTINUE;

	for (uint32_t i = 0; i < event->count; i++) {
		struct tally *tally = tally_of(ranking, &event->branches[i]);

		if (!tally) {
			ranking->out_of_memory = true;
			return TB_STOP;
		}
		count_branch(tally, &event->branches[i]);
		ranking->total++;
	}
	return TB_CONTINUE;
}

static const char *symbol_cell(struct cli *cli, size_t column, uint64_t address, char *buffer)
{
	struct text text = text_in(buffer, SYMBOL_BYTES);
	const struct symbol *symbol;

	if (!table_uses(cli->table, column))
		return NULL;

	symbol = symbol_at(trace_meta(cli->trace), address);
	if (column < FROM_LOCATION)
		text_symbol(&text, symbol);
	else
		text_source_line(&text, symbol);
	return text.at > buffer ? text_string(&text) : NULL;
}

static double ratio(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : NAN;
}

static enum tb_next show(struct ranking *ranking, const struct tally *tally)
{
	struct cli *cli = ranking->cli;
	char texts[COLUMNS - FROM_SYMBOL][SYMBOL_BYTES];
	union cell row[COLUMNS] = {
		[FROM].number = tally->from,
		[TO].number = tally->to,
		[COUNT].number = tally->count,
		[SHARE].real = PERCENT * ratio(tally->count, ranking->total),
		[MISPREDICTED].number = tally->judged ? tally->mispredicted : TB_UNKNOWN,
		[MISPREDICTED_SHARE].real = PERCENT * ratio(tally->mispredicted, tally->judged),
		[CYCLES].real = ratio(tally->cycles, tally->timed),
		[NOT_TAKEN].number = tally->not_taken,
	};

	for (size_t column = FROM_SYMBOL; column < COLUMNS; column++) {
		bool is_from = column == FROM_SYMBOL || column == FROM_LOCATION;

		row[column].text = symbol_cell(cli, column, is_from ? tally->from : tally->to,
					       texts[column - FROM_SYMBOL]);
	}
	return table_add(cli->table, row);
}

static int run(struct cli *cli)
{
	struct ranking ranking = { .cli = cli };
	const struct tally *tally;
	int status;

	if (!cli->view.sort)
		cli->view.sort = "-count,from,to";
	status = cli_open_table(cli, columns, COLUMNS);
	if (!status)
		status = tb_trace_on_branches(cli->trace, TB_FIRST_PASS, count_stack, &ranking,
					      &cli->error);
	if (!status)
		status = cli_process(cli);
	if (!status && ranking.out_of_memory)
		status = error_memory(&cli->error);
	if (!status && !ranking.stacks)
		cli_warn("the trace has no branch stacks; tb_branches() logs them, and "
			 "`perf script -F ip,brstack` prints them");

	for (size_t cursor = 0; !status && (tally = map_next(&ranking.tallies, &cursor));)
		if (show(&ranking, tally) != TB_CONTINUE)
			break;
	map_free(&ranking.tallies, free);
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
