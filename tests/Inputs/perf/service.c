// Usage: service MODE. Each function named in_* does the same work for each of its rounds.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	TASKS = 800,
	TASK_ROUNDS = 150000, // a fraction of a millisecond
};

#define WORKER(name)                                                                               \
	__attribute__((noinline)) void *name(void *rounds)                                         \
	{                                                                                          \
		unsigned long state = 1;                                                           \
		for (long i = 0; i < (long)rounds; i++) {                                          \
			state = state * 69069 + i;                                                 \
			__asm__ volatile("" : "+r"(state));                                        \
		}                                                                                  \
		return NULL;                                                                       \
	}

WORKER(in_main)
WORKER(in_task)
WORKER(in_child)
WORKER(in_grandchild)

// The child works until its parent ends.
static void fork_worker(void *(*work)(void *), int forks_again)
{
	if (fork())
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (forks_again) {
		fork_worker(in_grandchild, 0);
	} else {
		puts("started");
		fflush(stdout);
	}
	for (;;)
		work((void *)TASK_ROUNDS);
}

static void run_task(int is_thread)
{
	pthread_t thread;

	if (is_thread) {
		pthread_create(&thread, NULL, in_task, (void *)TASK_ROUNDS);
		pthread_join(thread, NULL);
	} else if (fork()) {
		wait(NULL);
	} else {
		_exit(in_task((void *)TASK_ROUNDS) != NULL);
	}
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "family") || !strcmp(argv[1], "single")) {
		fork_worker(argv[1][0] == 'f' ? in_child : in_main, argv[1][0] == 'f');
		pause();
	} else if (!strcmp(argv[1], "sleepy")) {
		for (int i = 0; i < 4000; i++, usleep(1))
			in_task((void *)20000);
	} else {
		for (int i = 0; i < TASKS; i++)
			run_task(!strcmp(argv[1], "threads"));
		in_main((void *)((long)TASKS * TASK_ROUNDS));
	}
	return 0;
}
