/* Gives a command line to tbuf's own parser, and neither opens nor runs anything. */
#include <stdio.h>
#include <stdlib.h>

#include "reader/cli/commands.h"

int main(int argc, char **argv)
{
	struct cli cli = { 0 };
	int status = arguments_find_command(&cli, argc > 1 ? argv[1] : "");

	if (!status)
		status = arguments_parse(&cli, argv + 2);
	if (status < 0)
		fprintf(stderr, "%s\n", cli.error.message);

	selection_free(&cli.selection);
	free(cli.operands.items);
	free(cli.given.items);
	return status < 0;
}
