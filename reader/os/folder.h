/*
 * An output that is a folder of files, and appears only once it is whole.
 *
 * As with a writer, writing never fails on the spot: `failure` is set, and the commit tells of
 * it.
 */
#ifndef READER_OS_FOLDER_H
#define READER_OS_FOLDER_H

#include "reader/base/error.h"

/* An old folder is replaced only if it is empty, or has the marker and no file that is not ours. */
struct folder_kind {
	const char *marker;
	bool (*owns)(const char *name);
};

struct folder_file;

struct folder {
	const struct folder_kind *kind;
	char *path;
	char *temporary;
	int fd; /* of the temporary folder, until it is in place or gone */
	int failure;
	bool is_private;
	struct folder_file *volatile files;
};

/* A private folder and its files are for their owner alone. */
int folder_open(const char *path, const struct folder_kind *kind, bool is_private,
		struct folder **folder, struct tb_error *error);

/* Adds a file, which lasts until the folder is closed. NULL, with `failure` set, if it cannot. */
struct folder_file *folder_add(struct folder *folder, const char *name);

/* `file` may be NULL. No descriptor stays open, since each of 4096 CPUs may have a file. */
void folder_write(struct folder *folder, const struct folder_file *file, const void *bytes,
		  size_t size, uint64_t offset);

int folder_commit(struct folder *folder, struct tb_error *error);

/* Removes what has been written, unless it was committed. Safe in a signal handler. */
void folder_discard(const struct folder *folder);

/* Without a commit before it, this leaves what was at `path` as it was. */
void folder_close(struct folder *folder);

/*
 * Makes a private folder for files that processes share through mappings: in $TMPDIR, or else in
 * memory where the host can. The caller frees its path, which is absolute.
 */
int shared_folder_make(char **path, struct tb_error *error);

/* Removes it and the files in it. */
void shared_folder_remove(const char *path);

/* In bytes, or UINT64_MAX if the host does not say. */
uint64_t folder_free_space(const char *path);

#endif
