/*
 * A kernel with two CPUs that does as its standard input says, and answers each line with "done".
 *
 *   switch CPU PREV NEXT   PREV leaves waiting     create CPU THREAD   named "t" and its number
 *   ready CPU THREAD                               log CPU COUNT       "line 0", "line 1" ...
 *   irq CPU NUMBER         enters and exits        freeze CPU
 *   abandon CPU            takes a slot and never fills it, as a writer that is killed would
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tbuf/hosted.h>
#include <tbuf/tbuf.h>

TB_HOSTED_MANUAL_START;

static void abandon_slot(unsigned int cpu)
{
	struct tb_header *header = tb_buffer();
	struct tb_ring *ring = (struct tb_ring *)((char *)header + header->ring_offset +
						  cpu * TB_RING_BYTES(header->slots));

	__atomic_fetch_add(&ring->head.wide, 1, __ATOMIC_SEQ_CST);
}

static void create(unsigned int thread)
{
	char name[TB_NAME_BYTES];

	snprintf(name, sizeof(name), "t%u", thread);
	tb_thread_create(thread, name, 1);
}

static void log_lines(unsigned int count)
{
	static unsigned int lines;

	for (unsigned int end = lines + count; lines < end; lines++)
		TB_LOG("line %u", lines);
}

static void obey(const char *verb, unsigned int cpu, unsigned int a, unsigned int b)
{
	tb_hosted_bind_cpu(cpu);
	if (!strcmp(verb, "switch")) {
		tb_switch(a, 1, TB_WAIT, b, 1);
	} else if (!strcmp(verb, "ready")) {
		tb_ready(a);
	} else if (!strcmp(verb, "irq")) {
		tb_irq_enter(a);
		tb_irq_exit(a);
	} else if (!strcmp(verb, "create")) {
		create(a);
	} else if (!strcmp(verb, "log")) {
		log_lines(a);
	} else if (!strcmp(verb, "freeze")) {
		tb_freeze(1);
	} else if (!strcmp(verb, "abandon")) {
		abandon_slot(cpu);
	} else {
		abort();
	}
}

int main(void)
{
	struct tb_hosted_options options = { .size = sizeof(options), .cpus = 2 };
	char line[80];

	if (tb_hosted_open(NULL, &options)) {
		fprintf(stderr, "%s\n", tb_hosted_error());
		return 1;
	}

	do {
		puts("done");
		fflush(stdout);
		if (fgets(line, sizeof(line), stdin)) {
			unsigned int cpu = 0, a = 0, b = 0;
			char verb[16] = "";

			sscanf(line, "%15s %u %u %u", verb, &cpu, &a, &b);
			obey(verb, cpu, a, b);
		}
	} while (!feof(stdin));
	return 0;
}
