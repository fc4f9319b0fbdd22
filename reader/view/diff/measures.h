/* What `diff` calls each figure of each kind of interval. */
#ifndef READER_VIEW_DIFF_MEASURES_H
#define READER_VIEW_DIFF_MEASURES_H

#include "reader/analysis/diff/comparison.h"
#include "reader/base/text.h"

/* Its name for --of, or NULL if it is not compared. Every kind that `why` explains has one. */
const char *compared_kind_name(enum interval_kind kind);

/* Whether its subjects are told apart by their thread and its peer. */
bool compared_kind_is_by_ends(enum interval_kind kind);

/* As in "response" or "span-cpu". */
void add_measure_name(struct text *text, enum interval_kind kind, enum diff_aspect aspect);

#endif
