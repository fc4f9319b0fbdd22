/* The BPF program's constants, which its loader sets. */
#ifndef TB_SHARED_BPF_SETTINGS_H
#define TB_SHARED_BPF_SETTINGS_H

#include <stdint.h>

/* A cell is 64 bytes of the buffer's map. */
struct tb_bpf_settings {
	uint32_t cpus;
	uint32_t slots;
	uint32_t ring_cell; /* where the first ring starts */
	uint32_t name_count;
	uint32_t boot;
	uint32_t counters;	 /* bit N: counter N has perf events in its map */
	uint32_t syscalls;	 /* not 0: their probes are loaded */
	uint32_t state_argument; /* sched_switch passes the outgoing state, as it does since 5.18 */
};

#endif
