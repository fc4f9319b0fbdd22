/* Where every CPU starts, and the exception vectors. */
	.section .entry, "ax"
	.globl board_entry
board_entry:
	adr	x0, vectors
	msr	vbar_el1, x0
	mrs	x0, mpidr_el1
	and	x0, x0, #0xff
	ldr	x1, =board_stack_top
	ldr	x2, =board_stack_bytes
	msub	x1, x0, x2, x1
	mov	sp, x1
	cbz	x0, 1f
	b	board_boot_other
1:	b	board_boot

/* The registers that a C function may change. */
.macro each_pair operation
	\operation x0, x1, [sp, #0]
	\operation x2, x3, [sp, #16]
	\operation x4, x5, [sp, #32]
	\operation x6, x7, [sp, #48]
	\operation x8, x9, [sp, #64]
	\operation x10, x11, [sp, #80]
	\operation x12, x13, [sp, #96]
	\operation x14, x15, [sp, #112]
	\operation x16, x17, [sp, #128]
	\operation x18, x30, [sp, #144]
.endm

.macro unexpected count
	.rept \count
	.balign 128
	mrs	x0, esr_el1
	bl	board_fault
	b	.
	.endr
.endm

	.balign 2048
vectors:
	unexpected 5
	.balign 128	/* an interrupt, taken from EL1 on its own stack */
	sub	sp, sp, #160
	each_pair stp
	bl	board_interrupt
	each_pair ldp
	add	sp, sp, #160
	eret
	unexpected 10
