/* The rate of the x86 time-stamp counter, on bare metal. */
#include "tb_cpuid.h"
#include "tb_port.h"

#define LEAF_TSC 0x15u

/* The crystal's rate times a ratio, in steps that need no 64-bit division. */
TB_UNTRACED uint64_t tb_arch_cycle_hz(void)
{
	struct tb_cpuid_leaf tsc = tb_cpuid(LEAF_TSC);

	if (!tsc.eax)
		return 0;
	return (uint64_t)(tsc.ecx / tsc.eax) * tsc.ebx + tsc.ecx % tsc.eax * tsc.ebx / tsc.eax;
}
