// Usage: PROGRAM MODE MILLISECONDS. Calls work() for that much processor time, as MODE says.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>
#include <x86intrin.h>

unsigned work(void);

static long duration;
static unsigned long steps[200000], step_count;

static void on_step(int number, siginfo_t *cause, void *context)
{
	steps[step_count++] = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
}

// Prints the address of every instruction that one call runs.
static void single_step(void)
{
	sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_step, .sa_flags = SA_SIGINFO }, NULL);
	work();
	__writeeflags(__readeflags() | 0x100);
	__asm__ volatile("nop"); // The first trap comes one instruction late.
	work();
	__writeeflags(__readeflags() & ~0x100);
	for (unsigned long i = 0; i < step_count; i++)
		printf("%lx ", steps[i]);
	putchar('\n');
	FILE *maps = fopen("/proc/self/maps", "r");
	for (int c; (c = getc(maps)) != EOF;)
		putchar(c);
}

static void *spin(void *unused)
{
	struct timespec used;

	do {
		for (int i = 0; i < 200; i++)
			work();
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	} while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < duration);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	duration = atol(argv[2]);
	if (!strcmp(argv[1], "steps")) {
		single_step();
	} else if (!strcmp(argv[1], "thread")) {
		pthread_create(&thread, NULL, spin, NULL);
		puts("started");
		fflush(stdout);
		pthread_join(thread, NULL);
	} else if (!strcmp(argv[1], "fork")) {
		fork() ? (void)wait(NULL) : (void)spin(NULL);
	} else {
		spin(NULL);
	}
	return 0;
}
