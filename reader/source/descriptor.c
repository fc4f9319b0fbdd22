/* Opening a path or standard input, and reading it with a timeout. */
#include "reader/source/descriptor.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "reader/base/progress.h"
#include "reader/os/file.h"
#include "reader/os/monotonic.h"
#include "reader/source/input.h"

#define LOOK_AT_CLOCK_MS 100

/* A running consumer gets this long to stop by itself, at an entry and not at an arbitrary byte. */
#define OVERTIME_NS NS_PER_S

static int open_path(struct descriptor *descriptor, bool writable, struct tb_error *error)
{
	const char *path = descriptor->meta->path;
	enum file_kind kind = path_info(path).kind;
	unsigned int access = FILE_READ;

	/* Holding a pipe open for writing too would keep its end from ever coming. */
	if (kind == FILE_PIPE || kind == FILE_FOLDER)
		writable = false;
	/* Otherwise opening a pipe would wait for a writer, with no timeout. */
	if (kind == FILE_PIPE && (descriptor->timeout_s || descriptor->limit_ns))
		access = FILE_NO_WAIT;

	if (!strcmp(path, "-"))
		descriptor->fd = file_duplicate(STANDARD_INPUT);
	else
		descriptor->fd = file_open(path, writable ? FILE_WRITE : access);
	if (descriptor->fd < 0)
		return error_errno(error, "%s: cannot open%s", path,
				   writable ? " for writing" : "");
	return TB_OK;
}

static int classify(struct descriptor *descriptor, struct tb_error *error)
{
	const char *path = descriptor->meta->path;
	struct file_info file = file_info(descriptor->fd);

	if (!file.kind)
		return error_errno(error, "%s", path);
	if (file.kind == FILE_FOLDER)
		return error_set(error, TB_E_INPUT, "%s: is a directory; name a file in it", path);

	descriptor->is_file = file.kind == FILE_PLAIN;
	descriptor->opened_size = descriptor->is_file ? file.size : 0;
	descriptor->is_device = file.kind == FILE_CHAR_DEVICE && !file_is_terminal(descriptor->fd);
	descriptor->seekable = descriptor->is_device ||
			       ((file.kind == FILE_PLAIN || file.kind == FILE_BLOCK_DEVICE) &&
				file_is_at_start(descriptor->fd));
	return TB_OK;
}

int descriptor_open(struct descriptor *descriptor, struct meta *meta, bool writable,
		    struct tb_error *error)
{
	int status = TB_OK;

	*descriptor = (struct descriptor){ .meta = meta, .fd = -1, .heard_ns = monotonic_ns() };
	/* A plain file is never silent, so for one the setting stays unread and is reported. */
	if (!strcmp(meta->path, "-") || path_info(meta->path).kind != FILE_PLAIN)
		status = meta_setting_number(meta, "timeout", &descriptor->timeout_s, error);
	if (!status)
		status =
			meta_setting_number(meta, READ_LIMIT_SETTING, &descriptor->limit_ns, error);
	if (!status)
		status = open_path(descriptor, writable, error);
	return status ? status : classify(descriptor, error);
}

void descriptor_close(struct descriptor *descriptor)
{
	if (descriptor->fd >= 0)
		file_close(descriptor->fd);
	descriptor->fd = -1;
}

bool descriptor_is_older_than(const struct descriptor *descriptor, uint64_t age_ns)
{
	return age_ns && descriptor->fetched && !descriptor->seekable &&
	       monotonic_ns() - descriptor->first_ns >= age_ns;
}

static bool is_past_limit(const struct descriptor *descriptor)
{
	uint64_t overtime_ns = descriptor->copying ? 0 : OVERTIME_NS;

	return descriptor->limit_ns &&
	       descriptor_is_older_than(descriptor, descriptor->limit_ns + overtime_ns);
}

/* The limit also bounds the wait for a first byte, unless --timeout was given. */
static bool is_silent_too_long(const struct descriptor *descriptor)
{
	uint64_t silence_ns = monotonic_ns() - descriptor->heard_ns;

	if (descriptor->timeout_s)
		return silence_ns / NS_PER_S >= descriptor->timeout_s;
	return descriptor->limit_ns && !descriptor->fetched && silence_ns >= descriptor->limit_ns &&
	       !meta_setting(descriptor->meta, "timeout");
}

bool descriptor_ready(struct descriptor *descriptor, int timeout_ms)
{
	int ready = descriptor->timed_out ? 0 : file_wait(descriptor->fd, timeout_ms);

	if (!ready && !descriptor->timed_out)
		descriptor->timed_out = is_silent_too_long(descriptor);
	return ready > 0 || descriptor->timed_out || is_past_limit(descriptor);
}

static int end_in_silence(const struct descriptor *descriptor, struct tb_error *error)
{
	if (!descriptor->timeout_s)
		return error_set(error, TB_E_INPUT,
				 "%s: nothing came within the duration; --timeout waits longer",
				 descriptor->meta->path);
	if (!descriptor->fetched)
		return error_set(error, TB_E_INPUT,
				 "%s: nothing came for %" PRIu64 " s; --timeout waits longer",
				 descriptor->meta->path, descriptor->timeout_s);

	meta_warn(descriptor->meta,
		  "nothing came for %" PRIu64 " s (--timeout waits longer); the %" PRIu64
		  " bytes before that are kept",
		  descriptor->timeout_s, descriptor->fetched);
	return 0;
}

ptrdiff_t descriptor_read(struct descriptor *descriptor, void *bytes, size_t size,
			  struct tb_error *error)
{
	while ((descriptor->timeout_s || descriptor->limit_ns) &&
	       !descriptor_ready(descriptor, LOOK_AT_CLOCK_MS))
		continue;
	if (is_past_limit(descriptor)) {
		meta_add_property(descriptor->meta, "ended=the duration was reached");
		return 0;
	}
	if (descriptor->timed_out)
		return end_in_silence(descriptor, error);

	for (;;) {
		ptrdiff_t got = file_read(descriptor->fd, bytes, size);

		if (!got)
			descriptor_check_size(descriptor);
		if (got >= 0) {
			descriptor->heard_ns = monotonic_ns();
			if (!descriptor->fetched)
				descriptor->first_ns = descriptor->heard_ns;
			descriptor->fetched += (uint64_t)got;
			progress_report(descriptor->copying ? PROGRESS_COPYING : PROGRESS_READING,
					descriptor->fetched, descriptor->opened_size);
			return got;
		}
		if (errno == EAGAIN)
			descriptor_ready(descriptor, -1);
		else if (errno == EIO && !descriptor->seekable)
			return 0; /* a terminal's other side hung up */
		else if (errno != EINTR)
			return error_errno(error, "%s: cannot read", descriptor->meta->path);
	}
}

void descriptor_check_size(struct descriptor *descriptor)
{
	uint64_t size = descriptor->opened_size ? file_size(descriptor->fd) : 0;

	if (size >= descriptor->opened_size)
		return;
	meta_warn(descriptor->meta,
		  "the file shrank from %" PRIu64 " to %" PRIu64
		  " bytes while it was being read, so some of it may be missing",
		  descriptor->opened_size, size);
	descriptor->meta->cut_short = true;
	descriptor->opened_size = 0;
}
