/* One cause is one story: a finding that another explains is listed under that one. */
#ifndef READER_ANALYSIS_CHECK_STORIES_H
#define READER_ANALYSIS_CHECK_STORIES_H

#include "reader/analysis/check/findings.h"

/* Notes a case of the finding with that `order`. Only the latest cases are kept. */
void stories_note(struct findings *findings, const struct finding *finding, size_t order);

/* For a list that is ranked: moves each effect behind the finding at the root of its story. */
void stories_gather(struct findings *findings);

#endif
