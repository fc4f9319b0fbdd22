/* `linux:`: the BPF program's buffer, as memory for the ordinary buffer source. */
#include "reader/source/linux/linux.h"

#ifdef HAVE_BPF

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "reader/os/monotonic.h"
#include "reader/source/linux/bpf_buffer.h"
#include "reader/source/linux/program.h"
#include "reader/source/syscall_names.h"

/* Asking for the skipped runs takes a system call for each probe. */
#define SKIP_CHECK_NS (50 * NS_PER_MS)

struct bpf_capture {
	struct memory memory;
	struct meta *meta;
	struct probe_program *program;
	struct tb_bpf_settings plan;
	void *region;	       /* writable: for the layout */
	struct memory *mapped; /* the same bytes, to read */
	uint64_t skipped;
	uint64_t next_check_ns;
	struct source buffer; /* the callbacks that ours wrap */
};

/* The kernel does not say on which CPU it skipped a run, so each CPU gets a gap. */
static void check_skipped(struct bpf_capture *capture, struct feed *feed)
{
	uint64_t skipped = probe_program_skipped(capture->program);

	capture->next_check_ns = monotonic_ns() + SKIP_CHECK_NS;
	if (skipped <= capture->skipped)
		return;

	feed_loss_on_any_cpu(feed);
	meta_warn(capture->meta,
		  "the kernel skipped %" PRIu64
		  " runs of a BPF probe and does not say where, so every CPU has a gap",
		  skipped - capture->skipped);
	capture->skipped = skipped;
}

static ptrdiff_t capture_read(struct memory *memory, uint64_t address, void *bytes, size_t size,
			      struct tb_error *error)
{
	struct bpf_capture *capture = (struct bpf_capture *)memory;

	return capture->mapped->read(capture->mapped, address, bytes, size, error);
}

static int capture_pull(struct source *source, struct feed *feed, uint32_t cpu,
			struct tb_error *error)
{
	struct bpf_capture *capture = (struct bpf_capture *)source->region->memory;

	if (monotonic_ns() >= capture->next_check_ns)
		check_skipped(capture, feed);
	return capture->buffer.pull(source, feed, cpu, error);
}

static void capture_finish(struct source *source)
{
	struct bpf_capture *capture = (struct bpf_capture *)source->region->memory;

	capture->next_check_ns = 0;
	if (capture->buffer.finish)
		capture->buffer.finish(source);
}

static void capture_close(struct memory *memory)
{
	struct bpf_capture *capture = (struct bpf_capture *)memory;

	if (capture->mapped)
		capture->mapped->close(capture->mapped);
	if (capture->region) {
		/* Else a dump of this machine might find the header in free memory. */
		*(struct tb_header *)capture->region = (struct tb_header){ 0 };
		munmap(capture->region, layout_bytes(&capture->plan));
	}
	probe_program_close(capture->program);
	free(capture);
}

static int map_buffer(struct bpf_capture *capture, const struct perf_counter counters[2],
		      struct tb_error *error)
{
	const char *const names[2] = { counters[0].name, counters[1].name };
	size_t bytes = layout_bytes(&capture->plan);
	int fd = probe_program_buffer(capture->program);
	void *region = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (region == MAP_FAILED)
		return error_errno(error, "%s cannot map the BPF program's buffer",
				   capture->meta->path);
	capture->region = region;
	layout_write(region, &capture->plan, names);
	return mapped_open(capture->meta->path, fd, 0, bytes, false, &capture->mapped, error);
}

static int start(struct bpf_capture *capture, struct tb_error *error)
{
	struct perf_counter counters[2] = { 0 };
	struct meta *meta = capture->meta;
	int cpus = probe_program_cpus(meta, error);
	int status = cpus < 0 ? cpus : counters_choose(meta, counters, error);

	capture->plan.counters = (counters[0].name ? 1u : 0) | (counters[1].name ? 2u : 0);
	if (!status)
		status = layout_plan(meta, (uint32_t)cpus, &capture->plan, error);
	if (!status)
		status = probe_program_load(meta, &capture->plan, counters, &capture->program,
					    error);
	if (!status)
		status = map_buffer(capture, counters, error);
	return status ? status : probe_program_attach(capture->program, error);
}

static int check_request(const struct source_request *request, struct tb_error *error)
{
	if (request->address[0])
		return error_set(error, TB_E_USAGE,
				 "%s: nothing follows the colon; `linux:` is the running kernel",
				 request->meta->path);
	if (request->flags & TB_OPEN_WRITE)
		return error_set(
			error, TB_E_UNSUPPORTED,
			"%s a capture ends with its command, so there is nothing to change; "
			"record it first, or use the module's /dev/tbuf",
			request->meta->path);
	return TB_OK;
}

static int linux_open(const struct source_request *request, struct source **source,
		      struct tb_error *error)
{
	struct bpf_capture *capture;
	struct utsname system;
	int status = check_request(request, error);

	if (status)
		return status;
	capture = calloc(1, sizeof(*capture));
	if (!capture)
		return error_memory(error);
	capture->memory =
		(struct memory){ .read = capture_read, .close = capture_close, .live = true };
	capture->meta = request->meta;

	probe_program_hush();
	status = start(capture, error);
	probe_program_unhush();
	if (status) {
		capture_close(&capture->memory);
		return status;
	}
	status = buffer_source_open(request, &capture->memory, 0, source, error);
	if (status)
		return status;

	request->meta->form = "capture by BPF";
	if (capture->plan.syscalls && uname(&system) == 0)
		name_linux_syscalls(request->meta, system.machine);
	capture->buffer = **source;
	(*source)->pull = capture_pull;
	(*source)->finish = capture_finish;
	if (!(request->flags & TB_OPEN_FOLLOW))
		meta_warn(request->meta, "a capture starts empty, so this shows only a moment; use "
					 "--follow, or `tbuf record`");
	return TB_OK;
}

#else

static int linux_open(const struct source_request *request, struct source **source,
		      struct tb_error *error)
{
	(void)source;
	return error_set(
		error, TB_E_UNSUPPORTED,
		"%s this tbuf was built without BPF; on Linux, install libbpf-dev and clang, "
		"and build it again",
		request->meta->path);
}

#endif

const struct source_type linux_source = { .scheme = "linux", .open = linux_open };
