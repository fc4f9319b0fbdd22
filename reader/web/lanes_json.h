/* A window of the timeline, as the page reads it. page/types.js describes the members. */
#ifndef READER_WEB_LANES_JSON_H
#define READER_WEB_LANES_JSON_H

#include "reader/analysis/timeline/lanes.h"
#include "reader/os/writer.h"

void lanes_write_json(struct writer *out, const struct timeline *timeline);

#endif
