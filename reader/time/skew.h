/* Finds the CPUs whose TSC is offset from the others', by the kernel clock that they all share. */
#ifndef READER_TIME_SKEW_H
#define READER_TIME_SKEW_H

#include "reader/time/clock.h"

/* Sets each queue's `skew` from the raw records in the feed, and notes how exact that is. */
void skew_correct(struct clock *clock, const struct feed *feed);

#endif
