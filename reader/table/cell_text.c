/* Formats a floating-point cell, which is the only kind that goes through printf. */
#include "reader/table/cell_text.h"

#include <stdio.h>

#define GREATEST_PLAIN_REAL 1e15

char *put_real(char *at, double value)
{
	if (value > GREATEST_PLAIN_REAL || value < -GREATEST_PLAIN_REAL)
		return at + snprintf(at, CELL_BYTES, "%g", value);
	return at + snprintf(at, CELL_BYTES, "%.2f", value);
}
