// Usage: observer SEED. Computes and waits in a way that the seed chooses, and prints everything it
// could notice of being recorded. The output depends only on the seed and on inherited settings.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	WORK_MS = 120,
	LONG_WRITE = 200000, // more than a pipe holds
};

// Each bit of the seed turns one of these on.
static bool uses_floats, has_sibling, works_in_first_thread, gets_ignored_signals;

static atomic_int received[NSIG], errors[256], short_writes, changed_masks;
static atomic_bool is_done;
static int drain[2], silent[2];
static volatile double sink;

static void on_signal(int number)
{
	received[number]++;
}

static void note(long result)
{
	if (result < 0 && errno != EAGAIN)
		errors[errno]++;
}

// The floating-point loop branches on values that stay in vector registers.
__attribute__((noinline)) static void compute(unsigned rounds)
{
	double x = 0.3;
	unsigned long n = 1;

	for (unsigned i = 0; i < rounds; i++) {
		if (uses_floats ? (x = 3.9 * x * (1 - x)) > 0.97 : (n = n * 69069 + 1) >> 59 == 3)
			sink = i;
	}
}

static void compute_with_signals_blocked(unsigned rounds)
{
	sigset_t blocked, old, now;

	sigfillset(&blocked);
	// A blocked signal is queued even if it is ignored, with or without pgokit.
	if (gets_ignored_signals) {
		sigdelset(&blocked, SIGWINCH);
		sigdelset(&blocked, SIGUSR1);
	}
	pthread_sigmask(SIG_BLOCK, &blocked, &old);
	compute(rounds);
	for (int number; (number = sigtimedwait(&blocked, NULL, &(struct timespec){ 0 })) > 0;)
		received[number]++;
	pthread_sigmask(SIG_SETMASK, &old, &now);
	changed_masks += !sigismember(&now, SIGURG) || !sigismember(&now, SIGTERM);
}

// None of these calls is restarted after a signal, and the write returns early.
static void wait_briefly(unsigned way, int poller)
{
	static char bytes[LONG_WRITE];
	const struct timespec moment = { .tv_nsec = 50000 };
	struct epoll_event event;
	sigset_t never;

	sigemptyset(&never);
	sigaddset(&never, SIGUSR2);
	if (way % 16 == 0)
		note(epoll_wait(poller, &event, 1, 1));
	else if (way % 64 == 1)
		note(recv(silent[0], &event, 1, 0));
	else if (way % 8 == 2)
		short_writes += write(drain[1], bytes, sizeof(bytes)) != sizeof(bytes);
	else
		note(way % 2 ? nanosleep(&moment, NULL) : sigtimedwait(&never, NULL, &moment));
}

static void *work(void *seed)
{
	int poller = epoll_create1(0);
	struct timespec used;

	do {
		compute(rand_r(seed) % 100000);
		compute_with_signals_blocked(rand_r(seed) % 100000);
		wait_briefly(rand_r(seed), poller);
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	} while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < WORK_MS);
	is_done = true;
	return NULL;
}

static void *stand_by(void *unused)
{
	struct epoll_event event;

	for (int poller = epoll_create1(0); !is_done;)
		note(epoll_wait(poller, &event, 1, 20));
	return unused;
}

// The child empties the pipe and sends the ignored signals, until the pipe closes.
static void start_child(void)
{
	static char bytes[LONG_WRITE];
	pid_t parent = getpid();

	if (fork())
		return;
	close(drain[1]);
	if (gets_ignored_signals && !fork())
		for (pid_t reader = getppid(); getppid() == reader; usleep(200))
			kill(parent, rand() % 2 ? SIGWINCH : SIGUSR1);
	else
		while (read(drain[0], bytes, sizeof(bytes)) > 0)
			;
	_exit(0);
}

static void print_inheritance(void)
{
	struct sigaction action;
	struct rlimit files;
	sigset_t mask;

	sigprocmask(SIG_BLOCK, NULL, &mask);
	for (int number = 1; number < NSIG; number++)
		if (sigaction(number, NULL, &action) == 0 &&
		    (action.sa_handler != SIG_DFL || sigismember(&mask, number)))
			printf("signal %d is %s\n", number,
			       sigismember(&mask, number) ? "blocked" : "ignored");
	getrlimit(RLIMIT_NOFILE, &files);
	printf("%d of %lu files, policy %d, ", dup(0), files.rlim_cur, sched_getscheduler(0));
	printf("%s\n", wait(NULL) < 0 ? "no child" : "a child");
}

int main(int argc, char **argv)
{
	unsigned seed = atoi(argv[1]);
	pthread_t sibling;

	uses_floats = seed & 1;
	has_sibling = seed & 2;
	works_in_first_thread = !has_sibling || seed & 4;
	gets_ignored_signals = seed & 8;
	print_inheritance();
	fflush(stdout);
	signal(SIGURG, on_signal);
	signal(SIGWINCH, gets_ignored_signals ? SIG_DFL : on_signal);
	signal(SIGUSR1, gets_ignored_signals ? SIG_IGN : on_signal);
	if (pipe(drain) || socketpair(AF_UNIX, SOCK_STREAM, 0, silent) ||
	    setsockopt(silent[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 0, 1000 },
	               sizeof(struct timeval)))
		return 1;
	if (has_sibling)
		pthread_create(&sibling, NULL, works_in_first_thread ? stand_by : work, &seed);
	// The signals must not come sooner, since pthread_create() blocks them for a moment.
	start_child();
	(works_in_first_thread ? work : stand_by)(&seed);
	for (int i = 0; i < 256; i++) {
		if (i < NSIG && received[i])
			printf("received signal %d\n", i);
		if (errors[i])
			printf("error %d\n", i);
	}
	printf("%d short writes, %d changed masks\n", short_writes, changed_masks);
	return 0;
}
