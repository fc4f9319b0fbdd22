/* Starting and stopping: by a call, or before main() when the environment asks for it. */
#include "hosted.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "../../state.h"

#define MESSAGE_BYTES 1024

extern const int tb_hosted_manual_start_ __attribute__((weak));

static struct tb_hosted_file file = { .fd = -1 };
static bool writing; /* tb_hosted_writer_end() is due */
static char message[MESSAGE_BYTES];

TB_UNTRACED int tb_hosted_fail(int failure, const char *format, ...)
{
	int saved_errno = errno;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	errno = saved_errno;
	return failure;
}

TB_UNTRACED const char *tb_hosted_error(void)
{
	return message;
}

/* Never 0, which would ask tb_init() to step what the new file held. */
static TB_UNTRACED uint32_t new_boot(void)
{
	uint32_t boot;

	if (getrandom(&boot, sizeof(boot), GRND_NONBLOCK) != sizeof(boot))
		boot = (uint32_t)tb_hosted_nanoseconds() * TB_SEAL_K32_ + (uint32_t)getpid();
	return boot ? boot : 1;
}

static TB_UNTRACED int lay_out(void *region, size_t bytes, struct tb_config *config)
{
	int error;

	config->boot = new_boot();
	config->tsc_hz = tb_hosted_measure_tsc();
	tb_hosted_offer_rings(region, config);
	error = tb_init(region, bytes, config);
	if (error)
		return tb_hosted_fail(error, "cannot lay out %u rings of %u entries", config->cpus,
				      config->slots);

	tb_hosted_describe_process(true);
	return 0;
}

/* Both here and in the new buffer, since a daemon's standard error may go nowhere. */
static TB_UNTRACED void tell_of_crash(const char *kept)
{
	char property[TB_STRING_MAX + 1];

	fprintf(stderr, "tbuf: the last run did not end cleanly; its trace is kept as %s\n", kept);
	if (snprintf(property, sizeof(property), "earlier_crash=%s", kept) < (int)sizeof(property))
		tb_describe(property);
}

static TB_UNTRACED void start_writing(const struct tb_hosted_request *request)
{
	uint32_t fault = tb_hosted_has_faulted(tb_buffer()) ? TB_CONTROL_FROZEN : 0;

	/* The last run's threads, calls and fault end with it, so readers are shown a break. */
	if (request->way == TB_HOSTED_REJOINED)
		tb_control_change(fault, 0, true);
	if (request->way == TB_HOSTED_RESUMED)
		tb_control_change(TB_CONTROL_FROZEN | TB_CONTROL_ARMED, TB_CLASS_ALL, true);

	tb_hosted_writer_begin(&file, request->way != TB_HOSTED_JOINED);
	writing = true;
	tb_hosted_file_share(&file);

	if (request->way != TB_HOSTED_CREATED)
		tb_hosted_describe_process(false);
	if (*request->crash)
		tell_of_crash(request->crash);
	tb_hosted_set_tsc_rate(tb_buffer()->tsc_hz);
}

static TB_UNTRACED int open_buffer(const char *path, const struct tb_hosted_options *options)
{
	struct tb_hosted_request request = { .path = path, .lay_out = lay_out };
	int error = tb_hosted_configure(options, &request.config);

	if (error)
		return error;

	tb_hosted_close();
	error = tb_hosted_file_open(&file, &request);
	if (!error && request.way != TB_HOSTED_CREATED && tb_attach(file.region, file.bytes))
		error = tb_hosted_fail(
			TB_ERR_UNSUPPORTED,
			"%s: its writer uses another format or word size; name another file", path);

	if (error)
		tb_hosted_close();
	else
		start_writing(&request);
	return error;
}

static TB_UNTRACED const char *path_from_environment(void)
{
	const char *path = secure_getenv("TBUF_BUFFER");

	return path && *path ? path : NULL;
}

TB_UNTRACED int tb_hosted_open(const char *path, const struct tb_hosted_options *options)
{
	int error;

	if (!path)
		path = path_from_environment();
	if (!path)
		return tb_hosted_fail(TB_ERR_NO_BUFFER, "no file to record into; set TBUF_BUFFER");

	/* The trace is worth having without its counters, and the program did not ask for them. */
	error = open_buffer(path, options);
	if (!error && tb_hosted_counters_from_environment())
		fprintf(stderr, "tbuf: recording without a counter: %s\n", message);
	return error;
}

TB_UNTRACED void tb_hosted_forked(void)
{
	int saved_errno = errno;

	tb_hosted_end_sharing(true);
	if (writing)
		tb_hosted_writer_begin(&file, false);
	errno = saved_errno;
}

/* After the program's own destructors. The buffer stays mapped, for threads that still run. */
static __attribute__((destructor(TB_HOSTED_FIRST_PRIORITY))) TB_UNTRACED void stop_writing(void)
{
	if (writing)
		tb_hosted_writer_end(&file);
	writing = false;
}

TB_UNTRACED void tb_hosted_close(void)
{
	stop_writing();
	if (file.region && tb_buffer() == file.region)
		tb_detach();
	tb_hosted_end_sharing(false);
	tb_hosted_file_close(&file);
}

TB_UNTRACED void tb_hosted_start(void)
{
	if (!&tb_hosted_manual_start_ && path_from_environment() && tb_hosted_open(NULL, NULL))
		fprintf(stderr, "tbuf: not recording: %s\n", message);
}
