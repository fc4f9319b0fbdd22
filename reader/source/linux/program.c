/* Loading the BPF program into the kernel, and attaching its probes. */
#include "reader/source/linux/counters.h"

#ifdef HAVE_BPF

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reader/source/linux/bpf_buffer.h"
#include "reader/source/linux/program.h"
#include "reader/source/linux/support.h"

/* The tracepoint's own, and before them the probe's private pointer. */
#define SWITCH_ARGUMENTS_WITH_STATE 5

struct probe_program {
	const struct meta *meta;
	struct bpf_object *object;
	ARRAY(struct bpf_link *) links;
};

static const _Alignas(8) unsigned char object_file[] = {
#include "probes.bpf.inc"
};

/* Only the command line prints. libbpf's print callback is global, so it is set and restored. */
static pthread_mutex_t printer_lock = PTHREAD_MUTEX_INITIALIZER;
static libbpf_print_fn_t printer;

void probe_program_hush(void)
{
	pthread_mutex_lock(&printer_lock);
	printer = libbpf_set_print(NULL);
	if (getenv("TBUF_BPF_LOG"))
		libbpf_set_print(printer);
}

void probe_program_unhush(void)
{
	libbpf_set_print(printer);
	pthread_mutex_unlock(&printer_lock);
}

int probe_program_cpus(const struct meta *meta, struct tb_error *error)
{
	int cpus = libbpf_num_possible_cpus();

	if (cpus <= 0 || (unsigned int)cpus > TB_MAX_CPUS)
		return error_set(
			error, TB_E_UNSUPPORTED,
			"%s needs from 1 to %u CPUs in /sys/devices/system/cpu/possible; is "
			"/sys mounted?",
			meta->path, TB_MAX_CPUS);
	return cpus;
}

static int refused(const struct probe_program *program, const char *what, struct tb_error *error)
{
	return error_set(error, TB_E_SYSTEM,
			 "%s the kernel refused to %s: %s; %sset TBUF_BPF_LOG=1 to see why",
			 program->meta->path, what, strerror(errno),
			 errno == EPERM ? "lockdown or a container may forbid BPF, so " : "");
}

/* How many arguments the kernel passes to a probe on `tracepoint`; 0 if it has no such one. */
static unsigned int tracepoint_arguments(const struct btf *kernel, const char *tracepoint)
{
	const struct btf_type *pointer;
	char name[64];
	int id;

	snprintf(name, sizeof(name), "btf_trace_%s", tracepoint);
	id = btf__find_by_name_kind(kernel, name, BTF_KIND_TYPEDEF);
	if (id < 0)
		return 0;
	pointer = btf__type_by_id(kernel, btf__type_by_id(kernel, (uint32_t)id)->type);
	return btf_vlen(btf__type_by_id(kernel, pointer->type));
}

static const char *target_of(const struct bpf_program *probe)
{
	return strchr(bpf_program__section_name(probe), '/') + 1;
}

static bool is_iterator(const struct bpf_program *probe)
{
	return bpf_program__expected_attach_type(probe) == BPF_TRACE_ITER;
}

/* Switches on the optional probes that this kernel has a place for, and insists on the others. */
static int choose_probes(struct probe_program *program, const struct btf *kernel, bool syscalls,
			 struct tb_error *error)
{
	struct bpf_program *probe;

	bpf_object__for_each_program(probe, program->object)
	{
		if (!syscalls && !strncmp(target_of(probe), "sys_", strlen("sys_")))
			bpf_program__set_autoload(probe, false);
		else if (is_iterator(probe) || tracepoint_arguments(kernel, target_of(probe)))
			bpf_program__set_autoload(probe, true);
		else if (bpf_program__autoload(probe))
			return error_set(error, TB_E_UNSUPPORTED,
					 "%s this kernel has no tracepoint %s for BPF; it needs "
					 "CONFIG_BPF_EVENTS",
					 program->meta->path, target_of(probe));
	}
	return TB_OK;
}

static int fit_to_kernel(struct probe_program *program, struct tb_bpf_settings *settings,
			 struct tb_error *error)
{
	struct btf *kernel = btf__load_vmlinux_btf();
	int status;

	if (!kernel)
		return error_set(error, TB_E_UNSUPPORTED,
				 "%s this kernel has no BTF in /sys/kernel/btf/vmlinux; it needs "
				 "CONFIG_DEBUG_INFO_BTF, or else use the module",
				 program->meta->path);

	settings->state_argument =
		tracepoint_arguments(kernel, "sched_switch") >= SWITCH_ARGUMENTS_WITH_STATE;
	status = choose_probes(program, kernel, settings->syscalls, error);
	btf__free(kernel);
	return status;
}

static struct bpf_map *map_named(const struct probe_program *program, const char *name)
{
	return bpf_object__find_map_by_name(program->object, name);
}

static int size_maps(struct probe_program *program, const struct tb_bpf_settings *settings)
{
	uint32_t cells = (uint32_t)(layout_bytes(settings) / sizeof(struct tb_entry));

	return bpf_map__set_max_entries(map_named(program, "buffer"), cells) ||
	       bpf_map__set_max_entries(map_named(program, "irq_depths"), settings->cpus) ||
	       bpf_map__set_max_entries(map_named(program, "counters"), 2 * settings->cpus) ||
	       bpf_map__set_initial_value(map_named(program, ".rodata.settings"), settings,
					  sizeof(*settings));
}

static int open_counters(struct probe_program *program, uint32_t cpus,
			 const struct perf_counter counters[2], struct tb_error *error)
{
	int map = bpf_map__fd(map_named(program, "counters"));

	for (uint32_t key = 0; key < 2 * cpus; key++) {
		int status = TB_OK;
		int fd = -1;

		if (counters[key % 2].name)
			status = counter_open(program->meta, &counters[key % 2], key / 2, &fd,
					      error);
		if (status)
			return status;
		if (fd < 0)
			continue;

		/* The map holds the event from here on. */
		if (bpf_map_update_elem(map, &key, &fd, BPF_ANY))
			status = refused(program, "give a perf event to the BPF program", error);
		close(fd);
		if (status)
			return status;
	}
	return TB_OK;
}

int probe_program_load(const struct meta *meta, const struct tb_bpf_settings *plan,
		       const struct perf_counter counters[2], struct probe_program **result,
		       struct tb_error *error)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "tbuf");
	struct tb_bpf_settings settings = *plan;
	struct probe_program *program = calloc(1, sizeof(*program));
	int status;

	*result = program;
	if (!program)
		return error_memory(error);
	program->meta = meta;

	status = support_check(meta->path, error);
	if (status)
		return status;
	program->object = bpf_object__open_mem(object_file, sizeof(object_file), &options);
	if (!program->object)
		return error_errno(error, "%s libbpf cannot read the BPF program", meta->path);
	status = fit_to_kernel(program, &settings, error);
	if (status)
		return status;

	if (size_maps(program, &settings) || bpf_object__load(program->object))
		return refused(program, "load the BPF program", error);
	return open_counters(program, settings.cpus, counters, error);
}

int probe_program_buffer(const struct probe_program *program)
{
	return bpf_map__fd(map_named(program, "buffer"));
}

/* It prints nothing, but runs only as far as it is read, and pauses on a machine of many tasks. */
static bool run_iterator(const struct bpf_link *link)
{
	int fd = bpf_iter_create(bpf_link__fd(link));
	ptrdiff_t got;
	char byte;

	if (fd < 0)
		return false;
	do
		got = read(fd, &byte, sizeof(byte));
	while (got < 0 && (errno == EAGAIN || errno == EINTR));
	close(fd);
	return got == 0;
}

int probe_program_attach(struct probe_program *program, struct tb_error *error)
{
	struct bpf_program *probe;

	bpf_object__for_each_program(probe, program->object)
	{
		struct bpf_link **link;

		if (!bpf_program__autoload(probe))
			continue;
		link = array_push(&program->links);
		if (!link)
			return error_memory(error);

		*link = bpf_program__attach(probe);
		if (!*link)
			return refused(program, "attach a BPF probe", error);
		if (is_iterator(probe) && !run_iterator(*link))
			return refused(program, "list its threads", error);
	}
	return TB_OK;
}

uint64_t probe_program_skipped(const struct probe_program *program)
{
	struct bpf_program *probe;
	uint64_t skipped = 0;

	bpf_object__for_each_program(probe, program->object)
	{
		struct bpf_prog_info info = { 0 };
		uint32_t size = sizeof(info);

		if (bpf_program__autoload(probe) &&
		    bpf_obj_get_info_by_fd(bpf_program__fd(probe), &info, &size) == 0)
			skipped += info.recursion_misses;
	}
	return skipped;
}

void probe_program_close(struct probe_program *program)
{
	if (!program)
		return;
	while (program->links.count)
		bpf_link__destroy(program->links.items[--program->links.count]);
	free(program->links.items);
	bpf_object__close(program->object);
	free(program);
}

#endif
