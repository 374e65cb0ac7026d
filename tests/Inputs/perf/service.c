// Usage: service MODE. Each function named in_* does the same work for each of its rounds.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	POOL = 100,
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

static void *idle(void *unused)
{
	pause();
	return unused;
}

static void *work_for_ever(void *unused)
{
	puts("started");
	fflush(stdout);
	for (;;)
		in_task((void *)TASK_ROUNDS);
	return unused;
}

static void *exec_later(void *program)
{
	puts("started");
	fflush(stdout);
	usleep(300000);
	execl(program, program, "busy", (char *)NULL);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (!strcmp(argv[1], "busy")) {
		work_for_ever(NULL);
	} else if (!strcmp(argv[1], "headless")) {
		pthread_create(&thread, NULL, work_for_ever, NULL);
		pthread_exit(NULL);
	} else if (!strcmp(argv[1], "exec")) {
		pthread_create(&thread, NULL, exec_later, argv[0]);
		pause();
	} else if (!strcmp(argv[1], "pool")) {
		for (int i = 0; i < POOL; i++)
			pthread_create(&thread, NULL, idle, NULL);
		if (argc > 2)
			work_for_ever(NULL);
		in_main((void *)(2L * TASKS * TASK_ROUNDS));
	} else if (!strcmp(argv[1], "family") || !strcmp(argv[1], "single")) {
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
