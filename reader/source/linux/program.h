/* Loading the BPF program into the kernel, and attaching its probes. */
#ifndef READER_SOURCE_LINUX_PROGRAM_H
#define READER_SOURCE_LINUX_PROGRAM_H

#include "shared/bpf_settings.h"

#include "reader/source/linux/counters.h"

struct program;

/* Between these two libbpf prints nothing, unless TBUF_BPF_LOG is set. They do not nest. */
void program_hush(void);
void program_unhush(void);

/* How many CPUs this machine may ever have online, or a status. */
int program_cpus(const struct meta *meta, struct tb_error *error);

/* Loads it, with a zeroed buffer. Nothing is recorded yet. Close `*program` even if this fails. */
int program_load(const struct meta *meta, const struct tb_bpf_settings *plan,
		 const struct perf_counter counters[2], struct program **program,
		 struct tb_error *error);

/* The descriptor of the buffer's map, which stays the program's. */
int program_buffer(const struct program *program);

/* Names the threads that exist, and starts recording. The buffer has been laid out. */
int program_attach(struct program *program, struct tb_error *error);

/* How often the kernel has skipped a probe, because that probe was running already. */
uint64_t program_skipped(const struct program *program);

void program_close(struct program *program);

#endif
