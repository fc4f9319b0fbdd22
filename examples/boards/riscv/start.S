/* Every hart starts here, and takes a stack of its own. */
	.section .entry, "ax"
	.globl board_entry
board_entry:
	csrr	t0, mhartid
	la	sp, board_stack_top
	lui	t1, %hi(board_stack_bytes)
	addi	t1, t1, %lo(board_stack_bytes)
	mul	t1, t1, t0
	sub	sp, sp, t1
	bnez	t0, 1f
	tail	board_boot
1:	tail	board_boot_other
