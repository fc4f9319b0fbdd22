/* What the BPF program shares with its loader, and what it keeps for itself. */
#ifndef TB_BPF_MAPS_H
#define TB_BPF_MAPS_H

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include <tbuf/format.h>

#include "nesting.h"
#include "shared/bpf_settings.h"

/* The loader fills this in, and the verifier then takes it as constant. */
const volatile struct tb_bpf_settings settings SEC(".rodata.settings");

/* The buffer, as an array of 64-byte cells. The loader sizes it, and lays its header out. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(struct tb_entry));
	__uint(max_entries, 1);
} buffer SEC(".maps");

/* Each CPU's struct irq_nesting, in a cell of its own so that none share a cache line. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(struct tb_entry));
	__uint(max_entries, 1);
} irq_depths SEC(".maps");

/* Counter N of a CPU is at 2 * CPU + N. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(uint32_t));
} counters SEC(".maps");

TB_INLINE void *cell(uint32_t index)
{
	return bpf_map_lookup_elem(&buffer, &index);
}

TB_INLINE struct irq_nesting *nesting_of(uint32_t cpu)
{
	return bpf_map_lookup_elem(&irq_depths, &cpu);
}

/* Below 0 if unknown. Debian's 6.12 does not give these probes bpf_perf_event_read_value(). */
TB_INLINE int64_t read_counter(uint32_t cpu, uint32_t index)
{
	return (int64_t)bpf_perf_event_read(&counters, 2 * cpu + index);
}

#endif
