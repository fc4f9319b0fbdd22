/* Where every CPU starts, and the exception vectors. All code runs in supervisor mode. */
	.syntax unified
	.arm
	.equ SUPERVISOR, 0x13

	.section .entry, "ax"
	.globl board_entry
	.type board_entry, %function
board_entry:
	b	start
	.rept 5		/* an undefined instruction, a system call, two aborts and a gap */
	bl	unexpected
	.endr
	b	interrupt
	bl	unexpected

start:
	ldr	sp, =board_stack_top
#if __ARM_ARCH_PROFILE == 'A'
	ldr	r0, =board_entry
	mcr	p15, 0, r0, c12, c0, 0	/* VBAR; the R profile's vectors are at 0 */
	mrc	p15, 0, r0, c0, c0, 5	/* MPIDR */
	ands	r0, r0, #0xff
	ldr	r1, =board_stack_bytes
	mul	r1, r0, r1
	sub	sp, sp, r1
	ldrne	pc, =board_boot_other
#endif
	ldr	pc, =board_boot

/* The cause is the vector's offset. */
unexpected:
	ldr	r0, =board_entry + 4
	sub	r0, lr, r0
	cps	#SUPERVISOR
	bic	sp, sp, #7
	ldr	pc, =board_fault

interrupt:
	sub	lr, lr, #4
	srsdb	sp!, #SUPERVISOR
	cps	#SUPERVISOR
	push	{r0-r4, r12, lr}
	mov	r4, sp
	bic	sp, sp, #7
	ldr	r0, =board_interrupt
	blx	r0
	mov	sp, r4
	pop	{r0-r4, r12, lr}
	rfeia	sp!
