/* JUnit XML, in which a failure stands for the status 1 and an error for the status 3. */
#ifndef READER_CLI_JUNIT_H
#define READER_CLI_JUNIT_H

#include "reader/analysis/check/budget.h"
#include "reader/os/writer.h"

#define JUNIT_VERDICTS 3

/* `counts` has the number of cases with each verdict. */
void junit_begin(struct writer *out, const char *name, const size_t counts[JUNIT_VERDICTS]);
void junit_end(struct writer *out);

/* Lines of text go between the two. */
void junit_begin_case(struct writer *out, const char *group, const char *name, enum verdict verdict,
		      const char *message);
void junit_end_case(struct writer *out, enum verdict verdict);

/* `lead` is written as it is. */
void junit_line(struct writer *out, const char *lead, const char *line);

#endif
