/* Naming Linux's system calls, whose numbers depend on the architecture. */
#ifndef READER_SOURCE_SYSCALL_NAMES_H
#define READER_SOURCE_SYSCALL_NAMES_H

#include "reader/event/meta.h"

#define SYSCALL_ARCHITECTURES "x86_64, aarch64 or riscv64"

/* `architecture` is as `uname -m` gives it. False if there is no table for it. */
bool name_linux_syscalls(struct meta *meta, const char *architecture);

#endif
