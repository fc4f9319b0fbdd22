MEMORY {
	CODE : ORIGIN = 0x80000000, LENGTH = 256K
	RAM : ORIGIN = 0x80040000, LENGTH = 12M
}
board_stack_bytes = 8K;
board_stack_count = 4;
