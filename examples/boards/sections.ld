/* The layout of every board's image. Its memory.ld names the regions CODE and RAM. */
ENTRY(board_entry)

PHDRS {
	text PT_LOAD FLAGS(5);
	data PT_LOAD FLAGS(6);
}

SECTIONS {
	.text : {
		KEEP(*(.entry))
		*(.text .text.* .rodata .rodata.* .srodata .srodata.*)
	} >CODE :text
	.note.gnu.build-id : { *(.note.gnu.build-id) } >CODE :text

	.data : ALIGN(16) {
		board_data = .;
		*(.data .data.* .sdata .sdata.* .got .got.*)
		. = ALIGN(4);
		board_data_end = .;
	} >RAM AT>CODE :data
	board_data_image = LOADADDR(.data);

	/* In no segment, since an emulator loads the segments again at each reset. */
	.bss (NOLOAD) : ALIGN(16) {
		board_bss = .;
		*(.bss .bss.* .sbss .sbss.* COMMON)
		. = ALIGN(4);
		board_bss_end = .;
	} >RAM :NONE
	.noinit (NOLOAD) : { *(.noinit .noinit.*) } >RAM :NONE
	.stacks (NOLOAD) : ALIGN(16) {
		. += board_stack_bytes * board_stack_count;
		board_stack_top = .;
	} >RAM :NONE

	/* The formats of TB_LOG_IN_ELF, for the reader alone. */
	.tb_formats 0 (INFO) : { KEEP(*(.tb_formats)) }

	/DISCARD/ : { *(.ARM.exidx* .eh_frame .note.GNU-stack .note.gnu.property) }
}
