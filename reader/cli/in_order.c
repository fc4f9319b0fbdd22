/*
 * Rows in the order of their beginnings, though the model delivers them as they end. Only those of
 * the window are put in order, so that no row outside it keeps the reading going.
 */
#include "reader/cli/command.h"
#include "reader/table/reorder.h"
#include "reader/trace/seek.h"
#include "reader/trace/trace.h"

/* What the rows of each such stream begin with. */
struct ordered_row {
	uint64_t index;
	uint64_t time_ns;
};

struct row_orderer {
	struct cli *cli;
	enum tb_stream stream;
	struct reorder *queue;
	uint64_t begun; /* before the entry being delivered */
	uint64_t first; /* the index at which the window begins, once it has */
	uint64_t end;	/* of the first row after it, once there is one */
	uint64_t added;
};

static bool is_early(const struct row_orderer *orderer, uint64_t time_ns)
{
	return time_ns < selection_since(&orderer->cli->selection,
					 trace_first_ns(orderer->cli->trace, time_ns));
}

static bool has_all(const struct row_orderer *orderer)
{
	return orderer->end != TB_UNKNOWN &&
	       (orderer->first == TB_UNKNOWN || orderer->first + orderer->added >= orderer->end);
}

/* The entry that begins a row may end it too, and is delivered after it. */
static void note_beginning(struct row_orderer *orderer, uint64_t time_ns, bool begins_row)
{
	if (orderer->first == TB_UNKNOWN && !is_early(orderer, time_ns))
		orderer->first = orderer->begun;
	if (orderer->end == TB_UNKNOWN && begins_row && cli_is_past(orderer->cli, time_ns))
		orderer->end = orderer->begun;
}

static enum tb_next add_row(void *user, const void *item)
{
	const struct ordered_row *row = item;
	struct row_orderer *orderer = user;

	if (row->index >= orderer->begun)
		note_beginning(orderer, row->time_ns, true);
	if (row->index < orderer->first || row->index >= orderer->end)
		return TB_CONTINUE;

	orderer->added++;
	return reorder_add(orderer->queue, row->index - orderer->first, item) == TB_STOP ||
			       has_all(orderer)
		       ? TB_STOP
		       : TB_CONTINUE;
}

static enum tb_next add_any_row(void *queue, const void *item)
{
	return reorder_add(queue, ((const struct ordered_row *)item)->index, item);
}

static enum tb_next count_rows(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct row_orderer *orderer = user;
	uint64_t begun = trace_rows_begun(orderer->cli->trace, orderer->stream);

	note_beginning(orderer, record->time_ns, begun > orderer->begun);
	orderer->begun = begun;
	return has_all(orderer) ? TB_STOP : TB_CONTINUE;
}

static void count_skipped_rows(void *user, bool happened)
{
	struct row_orderer *orderer = user;

	(void)happened;
	orderer->begun = trace_rows_begun(orderer->cli->trace, orderer->stream);
}

static bool lacks_end(void *user)
{
	return ((const struct row_orderer *)user)->end == TB_UNKNOWN;
}

static int watch_window(struct row_orderer *orderer)
{
	const struct tb_consumer rows = { .user = orderer, .event = add_row };
	const struct tb_consumer entries = { .user = orderer, .event = count_rows };
	int status = cli_consume(orderer->cli, orderer->stream, &rows);

	trace_carry(orderer->cli->trace,
		    (struct carried_state){
			    .user = orderer,
			    .jumped = count_skipped_rows,
			    .reaches = REACH_BIT(orderer->stream == TB_STREAM_SWITCH_DATA
							 ? REACH_RUNS
							 : REACH_WAKES),
			    .needs_all = lacks_end,
			    .shows_hidden = true });
	return status ? status : cli_consume(orderer->cli, TB_STREAM_ENTRIES, &entries);
}

int cli_process_in_order(struct cli *cli, enum tb_stream stream, size_t item_size,
			 enum tb_next (*deliver)(void *user, const void *item), void *user)
{
	struct row_orderer orderer = { cli, stream, .first = TB_UNKNOWN, .end = TB_UNKNOWN };
	struct tb_consumer consumer = { .user = user, .event = deliver };
	int status;

	if (!cli->view.follow) {
		orderer.queue = reorder_new(item_size, REORDER_WINDOW, deliver, user);
		consumer = (struct tb_consumer){ .user = orderer.queue, .event = add_any_row };
	}

	/* The legacy rows are not the model's, which therefore does not count them. */
	if (orderer.queue && selection_is_timed(&cli->selection) &&
	    stream != TB_STREAM_LEGACY_READY_DATA)
		status = watch_window(&orderer);
	else
		status = cli_consume(cli, stream, &consumer);
	if (!status)
		status = cli_process(cli);
	if (orderer.queue) {
		/* Even after an error, what came before it is shown. */
		int finished = reorder_finish(orderer.queue, status ? NULL : &cli->error);

		status = status ? status : finished;
	}
	reorder_free(orderer.queue);
	return status;
}
