/*
 * x86 performance counters, for ring 0. Opening one asks CPUID first, since rdpmc and wrmsr fault
 * on a counter that is not there.
 */
#include "../generic/tb_pmc.h"
#include "tb_cpuid.h"

#define LEAF_PERFMON 0xau
#define PERFMON_VERSION(eax) ((eax)&0xffu)
#define PERFMON_COUNTERS(eax) ((eax) >> 8 & 0xffu)
#define LEAF_EXTENDED 0x80000001u
#define AMD_HAS_CORE_COUNTERS (1u << 23)
#define AMD_COUNTERS 6u

#define INTEL_SELECT(index) (0x186u + (index))
#define INTEL_COUNTERS 8u /* that have such a register */
#define INTEL_GLOBAL_CONTROL 0x38fu
#define AMD_SELECT(index) (0xc0010200u + 2 * (index))

/* An event is its select byte with its unit mask above it. */
#define EVENT_MASK 0xffffu
#define COUNT_IN_ALL_RINGS (1u << 16 | 1u << 17 | 1u << 22)
#define INSTRUCTIONS 0xc0u
#define INTEL_CYCLES 0x3cu
#define AMD_CYCLES 0x76u
#define ANY_CYCLES 0x10000u /* whichever of those two this CPU knows */

const struct tb_counter tb_pmc_instructions = TB_PMC_EVENT("instructions", 0, INSTRUCTIONS);
const struct tb_counter tb_pmc_cycles = TB_PMC_EVENT("cycles", 1, ANY_CYCLES);

static TB_UNTRACED uint64_t read_msr(uint32_t msr)
{
	uint32_t low;
	uint32_t high;

	__asm__ __volatile__("rdmsr" : "=a"(low), "=d"(high) : "c"(msr));
	return (uint64_t)high << 32 | low;
}

static TB_UNTRACED void write_msr(uint32_t msr, uint64_t value)
{
	__asm__ __volatile__("wrmsr"
			     :
			     : "c"(msr), "a"((uint32_t)value), "d"((uint32_t)(value >> 32)));
}

static TB_UNTRACED bool in_ring_0(void)
{
	uint16_t selector;

	__asm__("mov %%cs, %0" : "=r"(selector));
	return selector % 4 == 0;
}

TB_UNTRACED int tb_pmc_open(uintptr_t argument)
{
	uint32_t perfmon = tb_cpuid(LEAF_PERFMON).eax;
	uint32_t index = TB_PMC_INDEX(argument);
	uint32_t event = TB_PMC_CODE(argument);
	bool cycles = event == ANY_CYCLES;

	if (!in_ring_0() || (event > EVENT_MASK && !cycles))
		return TB_ERR_UNSUPPORTED;

	if (PERFMON_VERSION(perfmon) && index < PERFMON_COUNTERS(perfmon) &&
	    index < INTEL_COUNTERS) {
		write_msr(INTEL_SELECT(index),
			  (cycles ? INTEL_CYCLES : event) | COUNT_IN_ALL_RINGS);
		if (PERFMON_VERSION(perfmon) >= 2)
			write_msr(INTEL_GLOBAL_CONTROL,
				  read_msr(INTEL_GLOBAL_CONTROL) | 1u << index);
		return 0;
	}
	if ((tb_cpuid(LEAF_EXTENDED).ecx & AMD_HAS_CORE_COUNTERS) && index < AMD_COUNTERS) {
		write_msr(AMD_SELECT(index), (cycles ? AMD_CYCLES : event) | COUNT_IN_ALL_RINGS);
		return 0;
	}
	return TB_ERR_UNSUPPORTED;
}

TB_UNTRACED int64_t tb_pmc_read_(uintptr_t argument)
{
	return (int64_t)(tb_arch_counter(TB_PMC_INDEX(argument)) & INT64_MAX);
}
