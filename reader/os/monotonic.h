/* This machine's own clock, for waits and limits. It has nothing to do with a trace's time. */
#ifndef READER_OS_MONOTONIC_H
#define READER_OS_MONOTONIC_H

#include "reader/base/number.h"

uint64_t monotonic_ns(void);

/* A signal ends it early. */
void sleep_ns(uint64_t ns);

#endif
