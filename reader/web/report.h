/* The page as one file, with the answers to its questions stored in it. */
#ifndef READER_WEB_REPORT_H
#define READER_WEB_REPORT_H

#include "reader/web/question.h"

/* Up to so many events, a report has every detail. */
#define REPORT_DETAILED_EVENTS 100000u

/* TB_E_UNSUPPORTED in a build without zlib. */
int report_check(struct tb_error *error);

int report_write(struct writer *out, const struct page_subject *subject, uint64_t events,
		 struct tb_error *error);

#endif
