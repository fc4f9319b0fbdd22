/* tbuf hide and tbuf unhide: marking the entries that match, in the source itself. */
#include <inttypes.h>

#include "reader/cli/field_names.h"
#include "reader/trace/trace.h"
#include "reader/view/entry_rows.h"

struct marking {
	struct cli *cli;
	bool hidden;
	uint64_t marked;
	uint64_t gone; /* overwritten between our reading and our marking */
	int status;
	bool names_in_doubt;
	struct entry_rows rows;
	struct field_columns *fields;
};

static enum tb_next mark(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct marking *marking = user;
	struct cli *cli = marking->cli;
	bool made = entry_rows_entry(&marking->rows, record);
	int status;

	/* A mistyped name is unknown in every row, which could select them all. */
	if (made && marking->names_in_doubt) {
		marking->status =
			field_columns_check(marking->fields, trace_meta(cli->trace), &cli->error);
		marking->names_in_doubt = false;
		if (marking->status)
			return TB_STOP;
	}
	if (!made || marking->hidden == !!(record->flags & TB_RECORD_HIDDEN) ||
	    !table_selects(cli->table, marking->rows.row))
		return TB_CONTINUE;

	status = tb_trace_hide(cli->trace, record, marking->hidden, &cli->error);
	if (status && status != TB_E_INPUT) {
		marking->status = status;
		return TB_STOP;
	}
	marking->marked += !status;
	marking->gone += !!status;
	return TB_CONTINUE;
}

static enum tb_next note_gap(void *user, const struct tb_gap *gap)
{
	struct marking *marking = user;

	entry_rows_gap(&marking->rows, gap);
	return TB_CONTINUE;
}

static int mark_all(struct cli *cli, struct marking *marking)
{
	struct tb_consumer consumer = { .user = marking, .event = mark, .gap = note_gap };
	int status;

	entry_rows_init(&marking->rows, cli->trace, table_used(cli->table));
	marking->rows.fields = marking->fields;
	status = cli_consume(cli, TB_STREAM_ENTRIES, &consumer);
	if (!status)
		status = cli_process(cli);
	entry_rows_free(&marking->rows);
	return status ? status : marking->status;
}

static int run(struct cli *cli, bool hidden)
{
	static struct field_columns fields; /* the spent filter uses it after this returns */
	struct marking marking = { .cli = cli, .hidden = hidden, .fields = &fields };
	int status;

	/* The table only selects, so it need show no costly column. */
	cli->view.columns = "time";
	field_columns_init(&fields, entry_columns, ENTRY_COLUMNS);
	cli->view.set = &fields.set;
	status = table_new(entry_columns, ENTRY_COLUMNS, &cli->view, &cli->table, &cli->error);
	if (!status)
		status = cli_open(cli, TB_OPEN_WRITE);
	if (!status)
		status = cli_open_output(cli);
	if (!status)
		status = check_field_names(cli, &fields);
	if (status >= 0) {
		marking.names_in_doubt = status;
		table_start(cli->table, cli->out, cli->trace);
		status = mark_all(cli, &marking);
	}
	table_free(cli->table);
	cli->table = NULL;

	if (!status || marking.marked)
		writer_printf(cli->out, "%" PRIu64 " %s %s\n", marking.marked,
			      marking.marked == 1 ? "entry" : "entries",
			      hidden ? "hidden" : "unhidden");
	if (!status)
		warn_of_absent_fields(&fields);
	if (marking.gone)
		cli_warn("%" PRIu64 " more were overwritten before they could be marked",
			 marking.gone);
	return status;
}

static int run_hide(struct cli *cli)
{
	if (!cli->view.where && selection_is_everything(&cli->selection))
		return cli_usage(
			cli, "say what to hide, with --where, --cpu, --thread, --since or --until");
	return run(cli, true);
}

static int run_unhide(struct cli *cli)
{
	return run(cli, false);
}

const struct command hide_command = {
	.name = "hide",
	.summary = "mark entries, so that the views leave them out",
	.help = "Marks the entries that match as hidden, in the source itself, which must be\n"
		"writable. Views leave them out unless given --all. No figure changes: a hidden\n"
		"switch still happened.\n",
	.example = "tbuf hide trace.tb --where 'type ~ ^irq_ and text ~ tick'\n",
	.takes = TAKES_WHERE | TAKES_SELECTION,
	.columns = entry_columns,
	.column_count = ENTRY_COLUMNS,
	.run = run_hide,
};

const struct command unhide_command = {
	.name = "unhide",
	.summary = "take that mark off again",
	.help = "Takes the hidden mark off the entries that match, or with no option off all.\n",
	.example = "tbuf unhide trace.tb\n"
		   "tbuf unhide trace.tb --cpu 0 --since 20ms\n",
	.takes = TAKES_WHERE | TAKES_SELECTION,
	.columns = entry_columns,
	.column_count = ENTRY_COLUMNS,
	.run = run_unhide,
};
