/* The kernel's own counts, against which the views of its trace can be checked. */
#include "scheduler.h"

static void print_field(const char *label, uint32_t value)
{
	char digits[sizeof("4294967295")];
	char *first = digits + sizeof(digits) - 1;

	*first = '\0';
	do
		*--first = (char)('0' + value % 10);
	while (value /= 10);

	machine_print(label);
	machine_print(" ");
	machine_print(first);
}

void report_count(const char *key, uint32_t value)
{
	print_field(key, value);
	machine_print("\n");
}

/* The total of switches includes those to idle. */
void kernel_report(void)
{
	uint32_t switches = 0;
	uint32_t wakeups = 0;

	for (unsigned int i = 0; i < kernel.options.cpus; i++)
		switches += kernel.cpus[i].idle.switches;

	for_each_thread (thread) {
		print_field("thread", thread->id);
		machine_print(" ");
		machine_print(thread->name);
		print_field(" switches", thread->switches);
		report_count(" wakeups", thread->wakeups);
		switches += thread->switches;
		wakeups += thread->wakeups;
	}

	report_count("switches", switches);
	report_count("wakeups", wakeups);
	workload_report();
}
