/* traced FILE: a program that opens its own buffer, and traces whether or not that worked. */
#include <stdio.h>

#include <tbuf/hosted.h>

TB_HOSTED_MANUAL_START;

int main(int argc, char **argv)
{
	const struct tb_hosted_options options = {
		.size = sizeof(options), .cpus = 1, .slots = 64, .names = 16
	};
	int failure = tb_hosted_open(argv[argc - 1], &options);

	if (failure)
		fprintf(stderr, "%s\n", tb_hosted_error());
	tb_hosted_bind_cpu(0);
	tb_thread_create(1, "main", 0);
	for (int i = 0; i < 20; i++)
		TB_LOG("step %d", i);
	tb_hosted_close();
	return failure ? 2 : 0;
}
