/* The load over time: rows for each step of --every. */
#include "reader/cli/commands/tables/load.h"

#include <string.h>

#include "reader/trace/trace.h"
#include "reader/view/tables/load_rows.h"

#define LEAST_STEP_NS 1000u

struct load_printer {
	struct load load;
	const struct load_view *view;
	struct table *table;
};

static enum tb_next print_step(void *user, const struct load_step *step)
{
	const struct load_printer *printer = user;

	return printer->view->rows(&printer->load, step, printer->table);
}

int load_run(struct cli *cli)
{
	struct load_printer printer = {
		.load = { .selection = &cli->selection,
			  .step_ended = print_step,
			  .user = &printer },
		.view = load_views,
	};
	const char *by = cli_value(cli, "by");
	int status = cli_duration(cli, "every", &printer.load.step_ns);

	while (by && printer.view->name && strcmp(by, printer.view->name) != 0)
		printer.view++;
	if (!status && !printer.view->name)
		return cli_usage(cli, "--every on a file takes --by thread, cpu or irq");
	if (!status && printer.load.step_ns < LEAST_STEP_NS)
		return cli_usage(cli, "--every on a file takes 1us or more");

	if (!status)
		status = cli_open_table(cli, printer.view->columns, printer.view->column_count);
	printer.table = cli->table;
	if (!status)
		status = load_attach(&printer.load, cli->trace, &cli->error);
	if (!status)
		status = cli_process(cli);
	if (!status)
		load_finish(&printer.load);
	load_free(&printer.load);
	return status;
}
