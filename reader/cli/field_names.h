/* Reporting the names in --where, --sort and --columns that are no field of the trace. */
#ifndef READER_CLI_FIELD_NAMES_H
#define READER_CLI_FIELD_NAMES_H

#include "reader/cli/command.h"
#include "reader/view/field_columns.h"

/*
 * Call it once the source is open. It refuses a name that a file never declares, before any output.
 * Returns 1 if the source cannot be read ahead, so that some name is still in doubt.
 */
int check_field_names(struct cli *cli, const struct field_columns *columns);

/* After the last entry: warns of each field that no row had. */
void warn_of_absent_fields(const struct field_columns *columns);

#endif
