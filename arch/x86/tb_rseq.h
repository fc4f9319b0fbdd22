/* A swap in one of Linux's restartable sequences, for the hosted port on x86-64. */
#ifndef TB_RSEQ_H
#define TB_RSEQ_H

#include <tbuf/format.h>

#ifdef __x86_64__

#define TB_ARCH_HAS_RSEQ 1

/*
 * Compares, and then stores, if `*owner` is `base` plus the number of the CPU on which it runs.
 * `area` is the thread's struct rseq. If the thread is preempted, moved or signalled after the test
 * and before the store, the kernel sends it to label 4, behind the signature that glibc has
 * registered.
 */
TB_INLINE bool tb_arch_rseq_cas(void *area, const uint32_t *owner, uint32_t base, uint64_t *word,
				uint64_t old, uint64_t value)
{
	/* Named registers, since before GCC 11 an asm goto can have no output. */
	__asm__ goto(".pushsection .data.rel.ro.tb_rseq, \"aw\"\n"
		     "	.balign 32\n"
		     "3:	.long 0, 0\n"
		     "	.quad 1f, 2f - 1f, 4f\n"
		     ".popsection\n"
		     ".pushsection .text.tb_rseq, \"ax\"\n"
		     "	.byte 0x0f, 0xb9, 0x3d\n"
		     "	.long 0x53053053\n"
		     "4:	jmp %l[failed]\n"
		     ".popsection\n"
		     "	leaq 3b(%%rip), %%rax\n"
		     "	movq %%rax, 8(%[area])\n"
		     "1:	movl 4(%[area]), %%eax\n"
		     "	addl %[base], %%eax\n"
		     "	cmpl %%eax, %[owner]\n"
		     "	jne %l[failed]\n"
		     "	cmpq %[old], (%[word])\n"
		     "	jne %l[failed]\n"
		     "	movq %[value], (%[word])\n"
		     "2:"
		     :
		     : [area] "r"(area), [owner] "m"(*owner), [base] "ir"(base), [word] "r"(word),
		       [old] "r"(old), [value] "r"(value)
		     : "rax", "cc", "memory"
		     : failed);
	return true;
failed:
	return false;
}

#endif

#endif
