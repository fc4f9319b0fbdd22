/* Records one call of the address argv[1], as a kernel would of a module's function. */
#include <stdlib.h>
#include <tbuf/tbuf.h>

int main(int argc, char **argv)
{
	uintptr_t function = argc > 1 ? strtoull(argv[1], NULL, 0) : 0;

	tb_function_enter(function);
	tb_function_exit(function);
	return 0;
}
