/* From multiboot, or from real mode on the other CPUs, to C with flat addresses. */

#define MULTIBOOT_MAGIC 0x1badb002
#define APIC_ID 0xfee00020
#define CODE_32 8
#define DATA 16
#define CODE_64 24
#define CR0_PROTECTED 1
#define CR0_PAGING 0x80000000
#define CR4_PAE 0x20
#define EFER 0xc0000080
#define EFER_LONG_MODE 0x100
#define WRITABLE_PAGE 0x23
#define WRITABLE_GIGABYTE 0xe3

	.section .entry, "ax"
	.long	MULTIBOOT_MAGIC, 0, -MULTIBOOT_MAGIC

/* Copied to the start of a page in low memory. */
	.code16
	.globl	board_trampoline, board_trampoline_end
board_trampoline:
	lgdtl	%cs:gdt_pointer - board_trampoline
	movl	$CR0_PROTECTED, %eax
	movl	%eax, %cr0
	ljmpl	$CODE_32, $protected
gdt_pointer:
	.word	gdt_end - gdt - 1
	.long	gdt
board_trampoline_end:

	.balign	8
gdt:	.quad	0, 0x00cf9b000000ffff, 0x00cf93000000ffff, 0x00af9b000000ffff
gdt_end:

	.code32
	.globl	board_entry
board_entry:
	lgdtl	gdt_pointer
	ljmpl	$CODE_32, $protected
protected:
	movl	$DATA, %eax
	movl	%eax, %ds
	movl	%eax, %es
	movl	%eax, %ss
	cld

	movl	APIC_ID, %ebx
	shrl	$24, %ebx
	movl	$board_stack_bytes, %eax
	imull	%ebx, %eax
	movl	$board_stack_top, %esp
	subl	%eax, %esp

#ifdef __x86_64__
	movl	$CR4_PAE, %eax
	movl	%eax, %cr4
	movl	$top_table, %eax
	movl	%eax, %cr3
	movl	$EFER, %ecx
	rdmsr
	orl	$EFER_LONG_MODE, %eax
	wrmsr
	movl	$CR0_PROTECTED | CR0_PAGING, %eax
	movl	%eax, %cr0
	ljmpl	$CODE_64, $1f
	.code64
1:	movl	%esp, %esp
#endif

	testl	%ebx, %ebx
	jnz	2f
	call	board_boot
2:	call	board_boot_other

#ifdef __x86_64__
	.section .rodata.pages, "a"
	.balign	4096
top_table:
	.quad	gigabytes + WRITABLE_PAGE
	.balign	4096
gigabytes:
	.irp	n, 0, 1, 2, 3
	.quad	(\n << 30) + WRITABLE_GIGABYTE
	.endr
	.balign	4096
#endif

	.section .note.GNU-stack, "", @progbits
