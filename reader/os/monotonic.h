/* This machine's own clock, for waits and limits. It has nothing to do with a trace's time. */
#ifndef READER_OS_MONOTONIC_H
#define READER_OS_MONOTONIC_H

#include <stdint.h>

#define NS_PER_US 1000ull
#define NS_PER_MS 1000000ull
#define NS_PER_S 1000000000ull

uint64_t monotonic_ns(void);

/* A signal ends it early. */
void sleep_ns(uint64_t ns);

#endif
