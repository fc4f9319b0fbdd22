/* The page as one HTML document, which can load nothing and run no script but its own. */
#ifndef READER_WEB_DOCUMENT_H
#define READER_WEB_DOCUMENT_H

#include "reader/os/writer.h"

#define SECRET_BYTES 33 /* 128 bits as hex, and a terminator */

/*
 * Up to where a saved report's answers go. Only a page that is `served` may connect to its server.
 */
int document_begin(struct writer *out, bool served, struct tb_error *error);
void document_end(struct writer *out);

#endif
