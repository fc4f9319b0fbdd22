/* Loading the BPF program into the kernel, and attaching its probes. */
#ifndef READER_SOURCE_LINUX_PROGRAM_H
#define READER_SOURCE_LINUX_PROGRAM_H

#include "shared/bpf_settings.h"

#include "reader/source/linux/counters.h"

struct probe_program;

/* Between these two libbpf prints nothing, unless TBUF_BPF_LOG is set. They do not nest. */
void probe_program_hush(void);
void probe_program_unhush(void);

/* How many CPUs this machine may ever have online, or a status. */
int probe_program_cpus(const struct meta *meta, struct tb_error *error);

/* Loads it, with a zeroed buffer. Nothing is recorded yet. Close `*program` even if this fails. */
int probe_program_load(const struct meta *meta, const struct tb_bpf_settings *plan,
		       const struct perf_counter counters[2], struct probe_program **program,
		       struct tb_error *error);

/* The descriptor of the buffer's map, which stays the program's. */
int probe_program_buffer(const struct probe_program *program);

/* Names the threads that exist, and starts recording. The buffer has been laid out. */
int probe_program_attach(struct probe_program *program, struct tb_error *error);

/* How often the kernel has skipped a probe, because that probe was running already. */
uint64_t probe_program_skipped(const struct probe_program *program);

void probe_program_close(struct probe_program *program);

#endif
