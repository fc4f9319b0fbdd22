/* Starting and stopping: by a call, or before main() when the environment asks for it. */
#include "hosted.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#define MESSAGE_BYTES 1024

extern const int tb_hosted_manual_start_ __attribute__((weak));

static struct tb_hosted_file file = { .fd = -1 };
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

static TB_UNTRACED int lay_out(void *region, size_t bytes, void *argument)
{
	struct tb_config *config = argument;
	int error;

	config->boot = new_boot();
	config->tsc_hz = tb_hosted_measure_tsc();
	error = tb_init(region, bytes, config);
	if (error)
		return tb_hosted_fail(error, "cannot lay out %u rings of %u entries", config->cpus,
				      config->slots);

	tb_hosted_describe_process(true);
	return 0;
}

static TB_UNTRACED int open_buffer(const char *path, const struct tb_hosted_options *options)
{
	struct tb_config config;
	bool joined = false;
	int error = tb_hosted_configure(options, &config);

	if (error)
		return error;

	tb_hosted_close();
	error = tb_hosted_file_open(&file, path,
				    TB_REGION_BYTES((size_t)config.cpus, config.slots, config.names,
						    config.string_bytes),
				    lay_out, &config, &joined);
	if (!error && joined && tb_attach(file.region, file.bytes))
		error = tb_hosted_fail(
			TB_ERR_UNSUPPORTED,
			"%s: its writer uses another format or word size; name another file", path);
	if (error) {
		tb_hosted_close();
		return error;
	}

	if (joined)
		tb_hosted_describe_process(false);
	tb_hosted_set_tsc_rate(tb_buffer()->tsc_hz);
	return 0;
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

TB_UNTRACED void tb_hosted_close(void)
{
	if (file.region && tb_buffer() == file.region)
		tb_detach();
	tb_hosted_file_close(&file);
}

TB_UNTRACED void tb_hosted_start(void)
{
	if (!&tb_hosted_manual_start_ && path_from_environment() && tb_hosted_open(NULL, NULL))
		fprintf(stderr, "tbuf: not recording: %s\n", message);
}
