/* tbuf hide and tbuf unhide: marking the entries that match, in the source itself. */
#include <inttypes.h>

#include "reader/cli/command.h"
#include "reader/output/entry_rows.h"

struct marking {
	struct call *call;
	bool hidden;
	uint64_t marked;
	uint64_t gone; /* overwritten between our reading and our marking */
	int status;
	struct entry_rows rows;
};

static enum tb_next mark(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct marking *marking = user;
	struct call *call = marking->call;
	int made = entry_rows_entry(&marking->rows, record);
	int status;

	if (made < 0) {
		marking->status = error_memory(&call->error);
		return TB_STOP;
	}
	if (!made || marking->hidden == !!(record->flags & TB_RECORD_HIDDEN) ||
	    !table_selects(call->table, marking->rows.row))
		return TB_CONTINUE;

	status = tb_trace_hide(call->trace, record, marking->hidden, &call->error);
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

static int mark_all(struct call *call, struct marking *marking)
{
	struct tb_consumer consumer = { .user = marking, .event = mark, .gap = note_gap };
	int status;

	if (!entry_rows_init(&marking->rows, call->trace, table_used(call->table)))
		return error_memory(&call->error);
	status = cli_consume(call, TB_STREAM_ENTRIES, &consumer);
	if (!status)
		status = cli_process(call);
	if (!status && !marking->status)
		status = table_failure(call->table, &call->error);
	entry_rows_free(&marking->rows);
	return status ? status : marking->status;
}

static int run(struct call *call, bool hidden)
{
	struct marking marking = { .call = call, .hidden = hidden };
	int status;

	/* The table only selects, so it need show no costly column. */
	call->view.columns = "time";
	status = table_new(entry_columns, ENTRY_COLUMNS, &call->view, &call->table, &call->error);
	if (!status)
		status = cli_open(call, TB_OPEN_WRITE);
	if (!status)
		status = cli_open_output(call);
	if (!status) {
		table_start(call->table, call->out, call->trace);
		status = mark_all(call, &marking);
	}
	table_free(call->table);
	call->table = NULL;

	if (!status || marking.marked)
		writer_printf(call->out, "%" PRIu64 " %s %s\n", marking.marked,
			      marking.marked == 1 ? "entry" : "entries",
			      hidden ? "hidden" : "unhidden");
	if (marking.gone)
		cli_warn("%" PRIu64 " more were overwritten before they could be marked",
			 marking.gone);
	return status;
}

static int run_hide(struct call *call)
{
	if (!call->view.where && selection_is_everything(&call->selection))
		return cli_usage(
			call,
			"say what to hide, with --where, --cpu, --thread, --since or --until");
	return run(call, true);
}

static int run_unhide(struct call *call)
{
	return run(call, false);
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
