/* The help, from the tables of commands and options. */

#include "reader/base/text.h"
#include "reader/cli/commands.h"
#include "reader/view/tables/tables.h"

#define PAGE_WIDTH 80u
#define OPTION_WIDTH 22

static void write_overview(struct writer *out)
{
	writer_text(out, "usage: tbuf COMMAND SOURCE [options]\n\n"
			 "Reads a kernel's trace: who ran, who waited, and who woke whom.\n");
	for (const struct overview_line *line = overview_lines; line->purpose || line->command;
	     line++) {
		if (line->purpose)
			writer_printf(out, "\nCommands that %s:\n", line->purpose);
		else
			writer_printf(out, "  %-10s %s\n", line->command->name,
				      line->command->summary);
	}
	writer_text(out,
		    "\nA SOURCE is a file, or - for standard input, and is known by its content;\n"
		    "or serial:DEVICE[@BAUD], tcp:HOST:PORT, gdb:HOST:PORT, gdb:DEVICE[@BAUD],\n"
		    "openocd:HOST:PORT or linux:.\n\n"
		    "Examples:\n"
		    "  tbuf record -o trace.tb -- build/minikernel --ticks 100\n"
		    "  tbuf threads trace.tb\n\n"
		    "`tbuf COMMAND --help` says more. `tbuf --version` gives the version.\n");
}

static const struct cli_option junit_format = { "format", "FORM",
						"table (the default), csv, json, or junit for CI",
						false };

static void write_option(struct writer *out, const struct cli_option *option)
{
	char buffer[PAGE_WIDTH];
	struct text form = text_in(buffer, sizeof(buffer));

	text_printf(&form, "%s--%s", strcmp(option->name, "output") ? "" : "-o, ", option->name);
	if (option->value)
		text_printf(&form, " %s", option->value);
	writer_printf(out, "  %-*s", OPTION_WIDTH, text_string(&form));
	if (form.at - form.start > OPTION_WIDTH)
		writer_printf(out, "\n  %*s", OPTION_WIDTH, "");
	writer_printf(out, " %s\n", option->help);
}

static void write_options(struct writer *out, const struct cli_option *options)
{
	for (; options && options->name; options++)
		write_option(out, options);
}

static void write_columns(struct writer *out, const struct column *columns, size_t count)
{
	size_t used = PAGE_WIDTH;

	for (size_t i = 0; i < count; i++) {
		const char *name = columns[i].name;

		if (used + 1 + strlen(name) > PAGE_WIDTH) {
			writer_text(out, "\n ");
			used = 1;
		}
		writer_printf(out, " %s", name);
		used += 1 + strlen(name);
	}
	writer_char(out, '\n');
}

static void write_table_columns(struct writer *out, const struct interval_table *table, bool named)
{
	struct column columns[MAX_COLUMNS];

	writer_printf(out, "\nColumns%s%s:", named ? " with --by " : "", named ? table->name : "");
	write_columns(out, columns, figure_columns(table->columns, columns));
	writer_printf(out, "\nColumns with %s%s%s--each:", named ? "--by " : "",
		      named ? table->name : "", named ? " " : "");
	write_columns(out, columns, figure_columns(table->each_columns, columns));
}

static void write_indented(struct writer *out, const char *lines)
{
	while (*lines) {
		size_t length;

		lines += strspn(lines, " ");
		length = strcspn(lines, "\n");
		writer_printf(out, "  %.*s\n", (int)length, lines);
		lines += length + (lines[length] == '\n');
	}
}

void help_write(struct writer *out, const struct command *command)
{
	if (!command) {
		write_overview(out);
		return;
	}

	writer_printf(out, "usage: tbuf %s %s\n\n%s\nOptions:\n", command->name,
		      command->usage ? command->usage : "SOURCE [options]", command->help);
	write_options(out, command->options);
	for (const struct common_option *common = common_options; common->taken_by; common++)
		if (command->takes & common->taken_by)
			write_option(out, common->taken_by == TAKES_FORMAT &&
							  (command->takes & TAKES_JUNIT)
						  ? &junit_format
						  : &common->option);

	if (command->columns) {
		writer_text(out, "\nColumns:");
		write_columns(out, command->columns, command->column_count);
	}
	for (size_t i = 0; command->tables && command->tables[i]; i++)
		write_table_columns(out, command->tables[i], command->tables[1]);
	writer_text(out, "\nExamples:\n");
	write_indented(out, command->example);
	writer_text(out, "\nOptions of the source:\n");
	write_options(out, source_options);
}
