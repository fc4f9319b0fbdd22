/*
 * A process whose second thread makes a known number of system calls. It prints the two threads'
 * ids. Given an argument, that thread also makes one call as a 32-bit task would.
 */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#define GOOD_CALLS 300
#define FAILING_CALLS 200
#define I386_GETPID 20

static pid_t second;

static void ignore(int signal)
{
	(void)signal;
}

/*
 * The kernel leaves sigsuspend with -514. The handler then returns to a register that has -EINTR.
 */
static void take_signal(void)
{
	sigset_t signals;

	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = ignore }, NULL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	raise(SIGUSR1);

	sigemptyset(&signals);
	if (sigsuspend(&signals) != -1 || errno != EINTR)
		errx(1, "no signal came");
}

static void *call(void *compat)
{
	long number = I386_GETPID;

	second = gettid();
	prctl(PR_SET_NAME, "second");
	for (int i = 0; i < GOOD_CALLS; i++)
		getppid();
	for (int i = 0; i < FAILING_CALLS; i++)
		close(-1);
	take_signal();
	if (compat)
		__asm__ volatile("int $0x80" : "+a"(number) : : "r8", "r9", "r10", "r11", "memory");
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, call, argc > 1 ? argv[1] : NULL) ||
	    pthread_join(thread, NULL))
		errx(1, "no second thread");
	printf("%d %d\n", getpid(), second);
	return 0;
}
