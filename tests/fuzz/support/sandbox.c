/*
 * An input may name any file or host. So the linker sends the reader's calls that open one here,
 * where all are refused but the fuzzer's own files.
 */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <netdb.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz.h"
#include "reader/os/scratch.h"

#define WALK_DESCRIPTORS 4

int __real_open64(const char *path, int flags, ...);
int __real_stat64(const char *path, struct stat *status);

static struct {
	int fd;
	char path[sizeof("/proc/self/fd/2147483647")];
} files[FUZZ_FILES];

static char folder[PATH_MAX];
static const char *alias_path;
static const char *alias_real;

/* NULL if it is not ours. */
static const char *resolve(const char *path)
{
	for (size_t i = 0; i < FUZZ_FILES; i++)
		if (!strcmp(path, files[i].path))
			return path;
	if (alias_path && !strcmp(path, alias_path))
		return alias_real;
	if (!strncmp(path, folder, strlen(folder)) && !strstr(path + strlen(folder), ".."))
		return path;

	errno = ENOENT;
	return NULL;
}

int __wrap_open64(const char *path, int flags, ...)
{
	va_list arguments;
	mode_t mode;

	va_start(arguments, flags);
	mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);

	path = resolve(path);
	return path ? __real_open64(path, flags, mode) : -1;
}

int __wrap_stat64(const char *path, struct stat *status)
{
	path = resolve(path);
	return path ? __real_stat64(path, status) : -1;
}

int __wrap_getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
		       struct addrinfo **servers)
{
	REQUIRE(strlen(host) && strlen(port) && hints);
	*servers = NULL;
	return EAI_NONAME;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

static void remove_folder(void)
{
	nftw(folder, remove_one, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS);
}

/* The calls have other names in some C libraries, where the fence would be open. */
static void check_fence(void)
{
	struct tb_trace *trace;
	struct tb_error error;

	REQUIRE(tb_trace_open("/proc/self/exe", NULL, &trace, &error) == TB_E_SYSTEM);
	REQUIRE(strstr(error.message, strerror(ENOENT)));
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *parent = getenv("TMPDIR");

	(void)argc, (void)argv;
	for (size_t i = 0; i < FUZZ_FILES; i++) {
		files[i].fd = memfd_create("input", MFD_CLOEXEC);
		REQUIRE(files[i].fd >= 0);
		snprintf(files[i].path, sizeof(files[i].path), "/proc/self/fd/%d", files[i].fd);
	}

	snprintf(folder, sizeof(folder), "%s/tbuf-fuzz-XXXXXX", parent ? parent : "/tmp");
	REQUIRE(mkdtemp(folder));
	atexit(remove_folder);
	check_fence();
	return 0;
}

const char *fuzz_file(enum fuzz_file file, const void *bytes, size_t size)
{
	REQUIRE(write_at(files[file].fd, bytes, size, 0));
	REQUIRE(!ftruncate(files[file].fd, (off_t)size));
	return files[file].path;
}

const char *fuzz_output(const char *name)
{
	static char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return path;
}

void fuzz_alias(const char *alias, const char *real)
{
	alias_path = alias;
	alias_real = real;
}

int fuzz_free_descriptor(void)
{
	int fd = dup(files[FILE_SOURCE].fd);

	close(fd);
	return fd;
}
