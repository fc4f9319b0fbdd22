/*
 * simulate SEED: writes the buffer of a random schedule of the simulated kernel to standard output.
 */
#include <stdio.h>
#include <stdlib.h>

#include "random_schedule.h"

int main(int argc, char **argv)
{
	static struct simulation sim;
	FILE *file;
	int byte;

	if (argc != 2)
		return 2;
	random_schedule_with_levels(&sim, strtoull(argv[1], NULL, 10));
	file = fopen(sim.path, "rb");
	if (!file)
		return 1;
	while ((byte = getc(file)) != EOF)
		putchar(byte);
	fclose(file);
	sim_free(&sim);
	return 0;
}
