/*
 * The few kernel types that the probes read. libbpf finds each field in the running kernel's BTF.
 */
#ifndef TB_BPF_KERNEL_H
#define TB_BPF_KERNEL_H

#define TASK_COMM_LEN 16
#define RELOCATED __attribute__((preserve_access_index))

struct task_struct {
	unsigned int __state;
	int prio;
	int pid;
	char comm[TASK_COMM_LEN];
} RELOCATED;

struct irqaction {
	const char *name;
} RELOCATED;

struct bpf_iter__task {
	struct task_struct *task;
} RELOCATED;

#endif
