/* Asking an x86 CPU what it has. */
#ifndef TB_CPUID_H
#define TB_CPUID_H

#include <cpuid.h>

#include <tbuf/format.h>

struct tb_cpuid_leaf {
	uint32_t eax, ebx, ecx, edx;
};

/* All zeros for a leaf that this CPU lacks. */
static inline TB_UNTRACED struct tb_cpuid_leaf tb_cpuid(uint32_t number)
{
	struct tb_cpuid_leaf leaf;

	__cpuid(number & 0x80000000u, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
	if (leaf.eax < number)
		leaf.eax = leaf.ebx = leaf.ecx = leaf.edx = 0;
	else
		__cpuid_count(number, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
	return leaf;
}

#endif
