/* Whether this process, on this kernel, may run the BPF program. */
#include "reader/source/linux/support.h"

#ifdef HAVE_BPF

#include <errno.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

/* It brought task_struct.__state; compare-and-swap and the task iterator are older. */
#define OLDEST_MAJOR 5
#define OLDEST_MINOR 14

static bool holds(const struct __user_cap_data_struct *sets, unsigned int capability)
{
	return sets[capability / 32].effective >> capability % 32 & 1;
}

static bool privileged(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return syscall(SYS_capget, &header, sets) == 0 &&
	       (holds(sets, CAP_SYS_ADMIN) || (holds(sets, CAP_BPF) && holds(sets, CAP_PERFMON)));
}

static bool too_old(const char *release)
{
	char *rest;
	long major = strtol(release, &rest, 10);
	long minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;

	return major < OLDEST_MAJOR || (major == OLDEST_MAJOR && minor < OLDEST_MINOR);
}

int support_check(const char *path, struct tb_error *error)
{
	struct utsname system;

	if (!privileged())
		return error_set(
			error, TB_E_SYSTEM,
			"%s tracing the kernel needs root, or CAP_BPF and CAP_PERFMON; run "
			"it with sudo",
			path);
	if (uname(&system) == 0 && too_old(system.release))
		return error_set(
			error, TB_E_UNSUPPORTED,
			"%s needs Linux %d.%d or later, and this is %s; a trace from ftrace "
			"can be read instead",
			path, OLDEST_MAJOR, OLDEST_MINOR, system.release);

	/* No such command: all that matters is whether the call itself exists. */
	if (syscall(SYS_bpf, -1, NULL, 0) < 0 && errno == ENOSYS)
		return error_set(
			error, TB_E_UNSUPPORTED,
			"%s this kernel has no BPF; it needs CONFIG_BPF_SYSCALL, or else use "
			"the module",
			path);
	return TB_OK;
}

#endif
