/* A recording as a source. */
#ifndef READER_SOURCE_RECORDING_RECORDING_H
#define READER_SOURCE_RECORDING_RECORDING_H

#include "reader/source/source.h"

#define RECORDING_FORM "recording"

extern const struct source_type recording_source;

#endif
