/* Output folders, which are filled beside their place and then swapped in, and shared folders. */
#include "reader/os/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "reader/os/scratch.h"
#include "reader/os/signals.h"

#define SHARED_MEMORY "/dev/shm"

struct folder_file {
	struct folder_file *next;
	char name[];
};

static const char *next_name(DIR *listing)
{
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
			return entry->d_name;
	return NULL;
}

static int check_replaceable(const struct folder *folder, struct tb_error *error)
{
	DIR *old = opendir(folder->path);
	bool empty = true;
	bool marked = false;
	bool ours = true;

	if (!old)
		return errno == ENOENT
			       ? TB_OK
			       : error_errno(error, "cannot make the folder %s", folder->path);
	for (const char *name; (name = next_name(old));) {
		empty = false;
		marked |= !strcmp(name, folder->kind->marker);
		ours &= folder->kind->owns(name);
	}
	closedir(old);

	if (!empty && !(marked && ours))
		return error_set(
			error, TB_E_USAGE,
			"%s holds files that are not an earlier export's; name a new folder with -o",
			folder->path);
	return access(folder->path, W_OK) ? error_errno(error, "cannot write %s", folder->path)
					  : TB_OK;
}

static mode_t mode_for(const char *path)
{
	mode_t mask = umask(0);
	struct stat old;

	umask(mask);
	return stat(path, &old) ? 0777 & ~mask : old.st_mode & 0777;
}

static int make_temporary(struct folder *folder, struct tb_error *error)
{
	char *name;

	if (asprintf(&name, "%s.part-XXXXXX", folder->path) < 0)
		return error_memory(error);
	folder->temporary = name;
	if (!mkdtemp(name))
		return error_errno(error, "cannot make the folder %s", folder->path);

	folder->fd = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder->fd < 0) {
		int status = error_errno(error, "cannot make the folder %s", folder->path);

		rmdir(name);
		return status;
	}
	if (!folder->is_private)			    /* as mkdtemp() made it */
		fchmod(folder->fd, mode_for(folder->path)); /* some file systems have no modes */
	return TB_OK;
}

/* Through a symbolic link, so that the link stays; and with no slash at the end. */
static char *resolve(const char *path)
{
	char *resolved = realpath(path, NULL);
	size_t length = strlen(path);

	while (length > 1 && path[length - 1] == '/')
		length--;
	return resolved ? resolved : strndup(path, length);
}

int folder_open(const char *path, const struct folder_kind *kind, bool is_private,
		struct folder **opened, struct tb_error *error)
{
	struct folder *folder = malloc(sizeof(*folder));
	int status;

	if (!folder)
		return error_memory(error);
	*folder = (struct folder){
		.kind = kind, .path = resolve(path), .fd = -1, .is_private = is_private
	};

	status = folder->path ? check_replaceable(folder, error) : error_memory(error);
	if (!status)
		status = make_temporary(folder, error);
	if (status)
		folder_close(folder);
	else
		*opened = folder;
	return status;
}

struct folder_file *folder_add(struct folder *folder, const char *name)
{
	size_t size = strlen(name) + 1;
	struct folder_file *file = malloc(sizeof(*file) + size);

	if (!file) {
		folder->failure = ENOMEM;
		return NULL;
	}
	file->next = folder->files;
	memcpy(file->name, name, size);

	/* folder_discard() may look at any moment. */
	__atomic_signal_fence(__ATOMIC_RELEASE);
	folder->files = file;
	return file;
}

void folder_write(struct folder *folder, const struct folder_file *file, const void *bytes,
		  size_t size, uint64_t offset)
{
	int fd;

	if (!file || folder->failure)
		return;
	fd = openat(folder->fd, file->name, O_WRONLY | O_CREAT | O_CLOEXEC,
		    folder->is_private ? 0600 : 0666);
	if (fd < 0 || !write_at(fd, bytes, size, offset))
		folder->failure = errno;
	if (fd >= 0 && close(fd) && !folder->failure)
		folder->failure = errno;
}

static void remove_old(const struct folder *folder, DIR *old, const char *path)
{
	for (const char *name; (name = next_name(old));)
		if (folder->kind->owns(name))
			unlinkat(dirfd(old), name, 0);
	rmdir(path);
}

/* A rename cannot replace a folder that has files, so that one steps aside first. */
static int replace(struct folder *folder, struct tb_error *error)
{
	int status = TB_OK;
	char *aside;
	DIR *old;

	if (!rename(folder->temporary, folder->path))
		return TB_OK;
	if (errno != ENOTEMPTY && errno != EEXIST)
		return error_errno(error, "cannot write %s", folder->path);
	if (asprintf(&aside, "%s.old", folder->temporary) < 0)
		return error_memory(error);

	/* Opened first, since nothing may fail once the two are swapped. */
	old = opendir(folder->path);
	if (!old || rename(folder->path, aside)) {
		status = error_errno(error, "cannot replace %s", folder->path);
	} else if (rename(folder->temporary, folder->path)) {
		status = error_errno(error, "cannot replace %s", folder->path);
		if (rename(aside, folder->path))
			status = error_errno(error, "cannot replace %s, which is now %s",
					     folder->path, aside);
	} else {
		remove_old(folder, old, aside);
	}
	if (old)
		closedir(old);
	free(aside);
	return status;
}

int folder_commit(struct folder *folder, struct tb_error *error)
{
	struct signal_mask before;
	int status;

	if (folder->failure) {
		errno = folder->failure;
		return error_errno(error, "cannot write %s", folder->path);
	}

	signals_block_all(&before);
	status = check_replaceable(folder, error);
	if (!status)
		status = replace(folder, error);
	if (!status) {
		close(folder->fd);
		folder->fd = -1;
	}
	signals_restore(&before);
	return status;
}

void folder_discard(const struct folder *folder)
{
	if (folder->fd < 0)
		return;
	for (const struct folder_file *file = folder->files; file; file = file->next)
		unlinkat(folder->fd, file->name, 0);
	rmdir(folder->temporary);
}

void folder_close(struct folder *folder)
{
	if (!folder)
		return;
	folder_discard(folder);
	if (folder->fd >= 0)
		close(folder->fd);

	for (struct folder_file *file = folder->files, *next; file; file = next) {
		next = file->next;
		free(file);
	}
	free(folder->temporary);
	free(folder->path);
	free(folder);
}

int shared_folder_make(char **path, struct tb_error *error)
{
	const char *home = getenv("TMPDIR");
	int status = TB_OK;
	char *name;

	if (!home || !*home)
		home = path_is_writable(SHARED_MEMORY) ? SHARED_MEMORY : "/tmp";
	if (asprintf(&name, "%s/tbuf-record-XXXXXX", home) < 0)
		return error_memory(error);

	if (!mkdtemp(name)) {
		status = error_errno(error, "cannot make a buffer in %s (TMPDIR moves it)", home);
	} else if (!(*path = realpath(name, NULL))) {
		rmdir(name);
		status = error_memory(error);
	}
	free(name);
	return status;
}

void shared_folder_remove(const char *path)
{
	DIR *folder = opendir(path);

	for (const char *name; folder && (name = next_name(folder));)
		unlinkat(dirfd(folder), name, 0);
	if (folder)
		closedir(folder);
	rmdir(path);
}

uint64_t folder_free_space(const char *path)
{
	struct statvfs space;

	return statvfs(path, &space) ? UINT64_MAX : (uint64_t)space.f_bavail * space.f_frsize;
}
