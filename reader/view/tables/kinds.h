/* The kinds of interval that `why` explains, and the sentences that introduce one. */
#ifndef READER_VIEW_TABLES_KINDS_H
#define READER_VIEW_TABLES_KINDS_H

#include "reader/analysis/intervals/interval.h"
#include "reader/os/writer.h"

struct explained_kind {
	enum interval_kind kind;
	bool by_ends;	     /* its thread and its peer are part of what its subject is */
	const char *name;    /* for --of */
	const char *command; /* whose table has them */
	const char *before;  /* what stands before its subject's name in a sentence */
	const char *by;	     /* and before its thread's; NULL if that is the subject */
	const char *peer;    /* and before its peer's, in a sentence of its own; or NULL */
};

/* Ended by one with no name. */
extern const struct explained_kind explained_kinds[];

/* What it was, and how long it took. Its kind is one of those. */
void explain_interval(struct writer *out, struct tb_trace *trace, const struct interval *interval);

#endif
