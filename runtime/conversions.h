/* How much of each string argument a printf format prints. */
#ifndef TB_CONVERSIONS_H
#define TB_CONVERSIONS_H

#include <tbuf/format.h>

#define TB_PRINTS_NO_TEXT (-1) /* no %s takes the argument */
#define TB_PRINTS_ALL 1000     /* more than an entry can hold */

/*
 * Sets `printed[i]`, for each of the `count` arguments, to the most bytes of it that any %s prints.
 * `args` gives the precisions that are stars.
 */
void tb_scan_conversions(const char *format, const uint64_t *args, uint32_t count,
			 int16_t printed[TB_MAX_ARGS]);

#endif
