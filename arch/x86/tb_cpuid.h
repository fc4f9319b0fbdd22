/* Asking an x86 CPU what it has. */
#ifndef TB_CPUID_H
#define TB_CPUID_H

#include <tbuf/format.h>

struct tb_cpuid_leaf {
	uint32_t eax, ebx, ecx, edx;
};

TB_INLINE void tb_ask_cpuid(struct tb_cpuid_leaf *leaf, uint32_t number)
{
	__asm__ __volatile__("cpuid"
			     : "=a"(leaf->eax), "=b"(leaf->ebx), "=c"(leaf->ecx), "=d"(leaf->edx)
			     : "a"(number), "c"(0));
}

/* All zeros for a leaf that this CPU lacks. */
static inline TB_UNTRACED struct tb_cpuid_leaf tb_cpuid(uint32_t number)
{
	struct tb_cpuid_leaf leaf;

	tb_ask_cpuid(&leaf, number & 0x80000000u);
	if (leaf.eax < number)
		leaf.eax = leaf.ebx = leaf.ecx = leaf.edx = 0;
	else
		tb_ask_cpuid(&leaf, number);
	return leaf;
}

#endif
