/* Laying out the buffer that the BPF program writes, which cannot run tb_init(). */
#include "reader/os/monotonic.h"

#ifdef HAVE_BPF

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>

#include "reader/source/linux/bpf_buffer.h"
#include "shared/classes.h"

#define CELL_BYTES ((uint32_t)sizeof(struct tb_entry))
#define STRING_BYTES 512u
#define NAMES_FOR_A_THREAD 8u
#define FEWEST_NAMES 16384u

/* Rings have the largest size, and shrink on a large machine until they fit the budget. */
#define MOST_DEFAULT_SLOTS 65536u
#define FEWEST_DEFAULT_SLOTS 8192u
#define DEFAULT_BUDGET (64u << 20)

#define MOST_BYTES (UINT64_C(1) << 31)
#define RAM_SHARE 4 /* the buffer may take one part in this many */

static uint64_t default_slots(uint32_t cpus)
{
	uint64_t slots = MOST_DEFAULT_SLOTS;

	while (slots > FEWEST_DEFAULT_SLOTS && slots * cpus * CELL_BYTES > DEFAULT_BUDGET)
		slots /= 2;
	return slots;
}

static uint32_t fresh_identity(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return (uint32_t)((uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec);
}

int layout_plan(const struct meta *meta, uint32_t cpus, struct tb_bpf_settings *plan,
		struct tb_error *error)
{
	uint64_t slots = default_slots(cpus);
	struct sysinfo machine;
	uint64_t limit;
	int status = meta_setting_number(meta, "entries", &slots, error);

	if (status)
		return status;
	if (slots < TB_MIN_SLOTS || slots > TB_MAX_SLOTS || (slots & (slots - 1)))
		return error_set(error, TB_E_USAGE,
				 "%s --entries must be a power of two from %u to %u", meta->path,
				 TB_MIN_SLOTS, TB_MAX_SLOTS);
	if (sysinfo(&machine))
		return error_errno(error, "%s cannot size this machine", meta->path);

	limit = (uint64_t)machine.totalram * machine.mem_unit / RAM_SHARE;
	limit = limit < MOST_BYTES ? limit : MOST_BYTES;
	if (slots * cpus * CELL_BYTES > limit)
		return error_set(error, TB_E_USAGE,
				 "%s %" PRIu64 " entries for each of %u CPUs are over the limit of "
				 "%" PRIu64 " MB; give --entries a smaller number",
				 meta->path, slots, cpus, limit >> 20);

	plan->cpus = cpus;
	plan->slots = (uint32_t)slots;
	plan->name_count = FEWEST_NAMES + machine.procs * NAMES_FOR_A_THREAD;
	plan->ring_cell =
		plan->name_count + (uint32_t)(sizeof(struct tb_header) + STRING_BYTES) / CELL_BYTES;
	plan->syscalls = meta_setting(meta, "syscalls") != NULL;
	plan->boot = fresh_identity();
	return TB_OK;
}

static size_t ring_offset(const struct tb_bpf_settings *plan, uint32_t cpu)
{
	return (size_t)plan->ring_cell * CELL_BYTES + cpu * TB_RING_BYTES((size_t)plan->slots);
}

size_t layout_bytes(const struct tb_bpf_settings *plan)
{
	return ring_offset(plan, plan->cpus);
}

static struct tb_ring *layout_ring(void *region, const struct tb_bpf_settings *plan, uint32_t cpu)
{
	return (void *)((char *)region + ring_offset(plan, cpu));
}

/* The coarse clock steps once in a jiffy. Returns 0 if it will not say. */
static uint32_t jiffies_hz(void)
{
	struct timespec step;

	if (clock_getres(CLOCK_MONOTONIC_COARSE, &step) || step.tv_sec || !step.tv_nsec)
		return 0;
	return (uint32_t)((NS_PER_S + (uint64_t)step.tv_nsec / 2) / (uint64_t)step.tv_nsec);
}

/* Returns where the next goes. All that describe() adds fit STRING_BYTES. */
static char *add_property(char *at, uint32_t boot, const char *text)
{
	uint32_t length = (uint32_t)strlen(text);
	struct tb_string record = { .info = TB_STRING_PROPERTY | length << 16 };

	record.seal = tb_string_seal(tb_salt(boot, TB_TABLE_CPU), record.info, 0, text);
	/* The zero falls on padding, or on the end of the table so far. */
	memcpy(mempcpy(at, &record, sizeof(record)), text, length + 1);
	return at + TB_STRING_SIZE(length);
}

static void describe(char *table, uint32_t boot)
{
	struct utsname system;
	char kernel[sizeof("kernel=Linux ") + sizeof(system.release)];

	if (uname(&system) == 0) {
		snprintf(kernel, sizeof(kernel), "kernel=Linux %s", system.release);
		table = add_property(table, boot, kernel);
	}
	table = add_property(table, boot, "writer=BPF");
	table = add_property(table, boot, "tsc=CLOCK_MONOTONIC, in nanoseconds");
	add_property(table, boot, "ip=not recorded");
}

void layout_write(void *region, const struct tb_bpf_settings *plan,
		  const char *const counter_names[2])
{
	struct tb_header *header = region;

	*header = (struct tb_header){
		.magic = { TB_MAGIC_0, TB_MAGIC_1 },
		.version = TB_FORMAT_VERSION,
		.word_size = sizeof(uint64_t),
		.boot = plan->boot,
		.flags = TB_HEADER_LOW_IS_URGENT | TB_HEADER_STEADY_TSC |
			 TB_HEADER_SYSCALL_AND_MEMORY,
		.cpus = plan->cpus,
		.slots = plan->slots,
		.name_offset = sizeof(*header),
		.name_count = plan->name_count,
		.string_offset = plan->ring_cell * CELL_BYTES - STRING_BYTES,
		.string_bytes = STRING_BYTES,
		.ring_offset = plan->ring_cell * CELL_BYTES,
		.tsc_bits = 64,
		.kclock_bits = 32,
		.kclock_hz = jiffies_hz(),
		.tsc_hz = NS_PER_S,
		.control = TB_CLASS_ALL | (plan->counters ? TB_CONTROL_COUNTING : 0),
	};
	for (unsigned int i = 0; i < 2; i++)
		if (counter_names[i])
			snprintf(header->counter_name[i], TB_NAME_BYTES, "%s", counter_names[i]);

	describe((char *)region + header->string_offset, plan->boot);
	for (uint32_t cpu = 0; cpu < plan->cpus; cpu++) {
		layout_ring(region, plan, cpu)->seen = TB_CLASS_ALL;
		layout_ring(region, plan, cpu)->salt = tb_salt(plan->boot, cpu);
	}
}

#endif
