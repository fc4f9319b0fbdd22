/* RAM is the start of the one block that QEMU can share with the host. */
MEMORY {
	CODE : ORIGIN = 0x00000000, LENGTH = 4M
	RAM : ORIGIN = 0x21000000, LENGTH = 4M
}
board_stack_bytes = 8K;
board_stack_count = 1;
