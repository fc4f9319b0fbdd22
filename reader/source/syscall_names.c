/* The table of system calls for each architecture. */
#include "reader/source/syscall_names.h"

#include <string.h>

#include "shared/linux_syscalls.h"

static void name_all(struct meta *meta, struct tb_syscall_names names)
{
	char name[TB_NAME_BYTES];
	uint32_t number;

	while (tb_next_syscall(&names, name, &number))
		meta_set_name(meta, TB_NAME_SYSCALL, number, name, SIZE_MAX);
}

bool name_linux_syscalls(struct meta *meta, const char *architecture)
{
	if (!strcmp(architecture, "x86_64"))
		name_all(meta, (struct tb_syscall_names){ TB_LINUX_X86_64_SYSCALLS, 0 });
	else if (!strcmp(architecture, "aarch64") || !strcmp(architecture, "riscv64"))
		name_all(meta, (struct tb_syscall_names){ TB_LINUX_GENERIC_SYSCALLS, 0 });
	else
		return false;

	name_all(meta, (struct tb_syscall_names){ TB_LINUX_COMMON_SYSCALLS,
						  TB_LINUX_FIRST_COMMON_SYSCALL });
	return true;
}
