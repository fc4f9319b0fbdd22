/* The gains of the two counters, from the 32 bits that each entry has of them. */
#ifndef READER_MODEL_COUNTERS_H
#define READER_MODEL_COUNTERS_H

#include "reader/model/interrupts.h"

/*
 * The gain between two readings that lie `cycles` of the TSC apart. Unknown if the counter fell, or
 * may have wrapped unseen.
 */
uint64_t counter_step(struct counter_pace *pace, uint32_t from, uint32_t to, uint64_t cycles);

#endif
