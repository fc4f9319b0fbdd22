/* A buffer in a temporary file, written by the real runtime under the fake port. */
#ifndef FAKE_H
#define FAKE_H

#include <tbuf/port.h>

#include "tb_port.h"

/* 64 names, 4 KB of strings, a TSC of 1 GHz so that a tick is a nanosecond, no kernel clock. */
struct tb_config fake_config(uint32_t cpus, uint32_t slots);

/* Resets the machine and starts a new buffer. Returns its path, good until the next start. */
const char *fake_start(struct tb_config config);

/*
 * The same, with a history of `blocks` of 248 bytes, as 8192 bytes give, and `sites` for each CPU.
 */
const char *fake_start_history(struct tb_config config, uint32_t blocks, uint32_t sites);

/* What follows happens on `cpu`, at `tsc`. */
void fake_at(unsigned int cpu, uint64_t tsc);

struct tb_ring *fake_ring(unsigned int cpu);
struct tb_entry *fake_slot(unsigned int cpu, uint32_t number);

#endif
