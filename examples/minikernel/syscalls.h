/*
 * The minikernel as a microkernel: system calls, and IPC by call and reply. Threads share one real
 * address space and one privilege level, so a "system call" is a function that does the kernel's
 * work.
 */
#ifndef SYSCALLS_H
#define SYSCALLS_H

#include "kernel.h"

/* One thread serves it. */
struct endpoint {
	struct thread *server; /* from its first wait on */
	struct thread *client; /* whose call the server has, or NULL */
};

/* Names the system calls and the interrupt between CPUs in the trace. */
void syscalls_init(void);

/* Moves the present thread to that address space. */
void sys_enter_space(uintptr_t space, const char *name);

void sys_sleep(uint32_t ticks);

/* Waits for the reply, and returns its error. */
int sys_call(struct endpoint *endpoint, uint32_t label);

/* Answers the last call, if there was one. Then waits for the next, and returns its label. */
uint32_t sys_reply_wait(struct endpoint *endpoint, int error);

/* Prints how often each was entered, and how often it has failed. */
void syscalls_report(void);

#endif
