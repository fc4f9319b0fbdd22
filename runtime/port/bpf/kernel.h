/*
 * The few kernel types that the probes read. libbpf finds each field in the running kernel's BTF.
 */
#ifndef TB_BPF_KERNEL_H
#define TB_BPF_KERNEL_H

#define TASK_COMM_LEN 16
#define RELOCATED __attribute__((preserve_access_index))

/* Only x86's has this member, and sets this bit during a 32-bit task's system call. */
#define TS_COMPAT 0x2u

struct thread_info {
	unsigned int status;
} RELOCATED;

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state;
	int prio;
	int pid;
	int tgid;
	struct task_struct *group_leader;
	char comm[TASK_COMM_LEN];
} RELOCATED;

/* libbpf matches each of these with struct pt_regs. The member is the system call's number. */
struct pt_regs;

struct pt_regs___x86 {
	unsigned long orig_ax;
} RELOCATED;

struct pt_regs___arm64 {
	int syscallno;
} RELOCATED;

struct irqaction {
	const char *name;
} RELOCATED;

struct bpf_iter__task {
	struct task_struct *task;
} RELOCATED;

#endif
