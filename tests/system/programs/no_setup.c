/*
 * Traces with no set-up call: writes one event, runs its arguments as a shell command, and prints
 * what its buffer then holds.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <tbuf/port.h>

extern const char __executable_start[];

int main(int argc, char **argv)
{
	const struct tb_header *header = tb_buffer();
	uint32_t written = 0;
	uint32_t first;
	uint32_t end;

	tb_event(1, argc);
	if (argc > 1 && system(argv[1]) != 0)
		return 1;
	if (!header)
		return puts("untraced") < 0;

	for (unsigned int cpu = 0; tb_range(cpu, &first, &end) == 0; cpu++)
		written += end;
	printf("written %u\nslots %u\nboot %u\n", written, header->slots, header->boot);
	printf("discard %d\n", !!(header->control & TB_CONTROL_DISCARD));
	printf("counters %s,%s\n", header->counter_name[0], header->counter_name[1]);
	printf("start_less_load %#" PRIx64 "\n",
	       (uintptr_t)__executable_start - header->load_address);
	printf("build_id ");
	for (uint32_t i = 0; i < header->build_id_bytes; i++)
		printf("%02x", header->build_id[i]);
	return puts("") < 0;
}
