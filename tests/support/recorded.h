/* A recording for a test to read. */
#ifndef RECORDED_H
#define RECORDED_H

#include <tbuf/reader.h>

/* Records `source` into a nameless file, and opens that. Aborts if it cannot. */
struct tb_trace *open_recording_of(const char *source);

#endif
