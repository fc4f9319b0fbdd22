/* careless VICE: a program with one way of taking a fault badly, which the sweep must catch. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int complain(const char *cause)
{
	fprintf(stderr, "%s\n", cause);
	return 2;
}

static int allocate(const char *vice)
{
	static void *volatile block;

	block = malloc(1);
	if (block) {
		free(block);
		return write(STDOUT_FILENO, "row\n", 4) == 4 ? 0 : complain(strerror(errno));
	}

	if (!strcmp(vice, "crash"))
		abort();
	if (!strcmp(vice, "silence"))
		return 0;
	return complain(strcmp(vice, "blame") ? "out of memory" : "not a trace");
}

static int clobber(void)
{
	int fd = open("results/file", O_WRONLY | O_TRUNC);

	return write(fd, "new\n", 4) == 4 ? 0 : complain(strerror(errno));
}

/* A line at a time, until there is no more. */
static int trust(void)
{
	int fd = open("victim", O_RDONLY);
	char line[2];

	while (read(fd, line, sizeof(line)) == sizeof(line))
		printf("%.2s", line);
	return 0;
}

int main(int argc, char **argv)
{
	const char *vice = argv[argc - 1];

	if (!strcmp(vice, "clobber"))
		return clobber();
	return strcmp(vice, "trust") ? allocate(vice) : trust();
}
