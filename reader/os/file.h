/* Paths, opening a file that a trace names, and whole reads and writes. */
#ifndef READER_OS_FILE_H
#define READER_OS_FILE_H

#include "reader/base/error.h"

/*
 * Opens a regular file to read, and nothing else: a pipe would make us wait, and opening a device
 * can have effects. Returns its descriptor, or a status.
 */
int open_plain_file(const char *path, struct tb_error *error);

/* What follows the last slash, or the whole path. */
const char *base_name(const char *path);

/* These carry on after short transfers. False with errno set; EIO for a read that met the end. */
bool write_at(int fd, const void *bytes, size_t size, uint64_t offset);
bool read_at(int fd, void *bytes, size_t size, uint64_t offset);

#endif
