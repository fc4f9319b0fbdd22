/* The memory of a target behind a GDB server. */
#ifndef READER_SOURCE_MEMORY_GDB_REMOTE_H
#define READER_SOURCE_MEMORY_GDB_REMOTE_H

#include "reader/source/memory/probe.h"

/* Connects to "HOST:PORT" or a serial device. Closing restores the target's run state. */
int remote_open(struct meta *meta, const char *address, bool writable, struct probe_memory **probe,
		struct tb_error *error);

/* Whether the server can also read physical memory, as QEMU can. The functions below need that. */
bool remote_has_physical(const struct memory *memory);

/* Whether the server has refused a read, as it does where no page is mapped. */
bool remote_was_refused(const struct memory *memory);

/* Addresses are physical from now on. */
void remote_use_physical(struct memory *memory);

/*
 * Keeps a range of virtual addresses that can be read now readable under any other page table, if
 * the server can translate it. Nothing outside the range may be read afterwards.
 */
int remote_pin(struct memory *memory, uint64_t address, uint64_t size, struct tb_error *error);

#endif
