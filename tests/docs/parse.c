/* Gives a command line to tbuf's own parser, and neither opens nor runs anything. */
#include <stdio.h>
#include <stdlib.h>

#include "reader/cli/arguments.h"

int main(int argc, char **argv)
{
	struct call call = { 0 };
	int status = arguments_find_command(&call, argc > 1 ? argv[1] : "");

	if (!status)
		status = arguments_parse(&call, argv + 2);
	if (status < 0)
		fprintf(stderr, "%s\n", call.error.message);

	selection_free(&call.selection);
	free(call.operands.items);
	free(call.given.items);
	return status < 0;
}
