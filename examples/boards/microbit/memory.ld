MEMORY {
	CODE : ORIGIN = 0x00000000, LENGTH = 256K
	RAM : ORIGIN = 0x20000000, LENGTH = 16K
}
board_stack_bytes = 2K;
board_stack_count = 1;
