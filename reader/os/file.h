/*
 * Paths and open files. A descriptor is a small number, as in every C library. Unless its comment
 * says otherwise, a function fails with -1 or false, and sets errno.
 */
#ifndef READER_OS_FILE_H
#define READER_OS_FILE_H

#include "reader/base/error.h"

enum {
	STANDARD_INPUT,
	STANDARD_OUTPUT,
	STANDARD_ERROR,
};

enum file_kind {
	FILE_UNKNOWN, /* it is missing or out of reach, and errno says which */
	FILE_PLAIN,
	FILE_FOLDER,
	FILE_PIPE,
	FILE_CHAR_DEVICE,
	FILE_BLOCK_DEVICE,
	FILE_OTHER,
};

struct file_info {
	enum file_kind kind;
	uint64_t size;
	uint64_t volume;
	uint64_t inode;
	uint64_t changed_ns;
};

struct file_info path_info(const char *path);
struct file_info file_info(int fd);
bool path_is_writable(const char *path);

/* Whether it is a plain file that every user may read, in folders that every user may search. */
bool path_is_public(const char *path);

/* Safe in a signal handler. */
void path_remove(const char *path);

/* What follows the last slash, or the whole path. */
const char *base_name(const char *path);

static inline bool is_same_file(struct file_info one, struct file_info other)
{
	return one.kind && other.kind && one.volume == other.volume && one.inode == other.inode;
}

enum file_access {
	FILE_READ = 0,
	FILE_WRITE = 1,	   /* as well as read */
	FILE_NO_WAIT = 2,  /* neither the opening nor a read blocks */
	FILE_UNCACHED = 4, /* for a mapping of memory that another processor writes */
};

/* No child process inherits a descriptor from these. */
int file_open(const char *path, unsigned int access);
int file_duplicate(int fd);

/*
 * Opens a regular file to read, and nothing else: a pipe would make us wait, and opening a device
 * can have effects. Returns its descriptor, or a status.
 */
int open_plain_file(const char *path, struct tb_error *error);

/* Some file systems report a failed write only here. */
bool file_close(int fd);

/* Returns 1 if a read would not block, 0 after `timeout_ms`, or -1. A timeout of -1 is for ever. */
int file_wait(int fd, int timeout_ms);

/* Whether the other end of a pipe or a terminal has been closed. */
bool file_has_hung_up(int fd);

/* One transfer, which may be short. They return its size, which for a read is 0 at the end. */
ptrdiff_t file_read(int fd, void *bytes, size_t size);
ptrdiff_t file_read_at(int fd, void *bytes, size_t size, uint64_t offset);

/* These carry on after short transfers. A read that meets the end fails with EIO. */
bool write_all(int fd, const void *bytes, size_t size);
bool write_at(int fd, const void *bytes, size_t size, uint64_t offset);
bool read_at(int fd, void *bytes, size_t size, uint64_t offset);

/* 0 for a pipe, or a device that does not say. */
uint64_t file_size(int fd);
bool file_resize(int fd, uint64_t size);

/* False also for a file that cannot seek. */
bool file_is_at_start(int fd);
bool file_rewind(int fd);

/* Narrows the offsets to the first range that is not a hole, as far as the host can tell. */
void file_find_data(int fd, uint64_t *start, uint64_t *end);

/* Frees the disk blocks of the first `size` bytes, where the host can. */
void file_release_space(int fd, uint64_t size);

bool file_is_terminal(int fd);

#endif
