/* The page as one file, with the answers to its questions stored in it. */
#ifndef READER_WEB_REPORT_H
#define READER_WEB_REPORT_H

#include "reader/web/question.h"

/* Up to so many events, a report has every detail. */
#define REPORT_DETAILED_EVENTS 100000u

#define MOST_WITHHELD_TABLES 4u

/* What is known of the source beyond its recording. Starts zeroed. */
struct report_source {
	uint64_t events;
	uint64_t hidden;
	const char *ending; /* why reading it stopped */
	const char *withheld[MOST_WITHHELD_TABLES];
};

/* TB_E_UNSUPPORTED in a build without zlib. */
int report_check(struct tb_error *error);

/* Asks for the numbers of events and of hidden entries. False if they are not known. */
bool report_count(const struct page_subject *subject, struct report_source *source);

/* The report is to have that table's sums, and not its single cases. The name must last. */
void report_withhold_cases(struct report_source *source, const char *table);

int report_write(struct writer *out, const struct page_subject *subject,
		 const struct report_source *source, struct tb_error *error);

#endif
