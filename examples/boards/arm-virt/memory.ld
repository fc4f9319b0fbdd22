MEMORY {
	CODE : ORIGIN = 0x40000000, LENGTH = 256K
	RAM : ORIGIN = 0x40040000, LENGTH = 12M
}
board_stack_bytes = 8K;
board_stack_count = 4;
