// Runs a command and prints "CPU_SECONDS WALL_SECONDS PEAK_RSS_BYTES BYTES_READ_FROM_DISK".
//
// A child's ru_maxrss starts at the size of the process that forked it, so
// measuring from Python would report at least the interpreter's own memory.

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define BLOCK_SIZE 512

#ifdef __APPLE__
#define MAXRSS_UNIT 1
#else
#define MAXRSS_UNIT 1024
#endif

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
	struct rusage usage;
	int status;

	if (argc < 2) {
		fprintf(stderr, "usage: %s COMMAND [ARGUMENT...]\n", argv[0]);
		return EXIT_FAILURE;
	}
	double start = now();
	pid_t child = fork();
	if (child == 0) {
		// Standard output carries only the measurement, and printing would slow the run.
		if (freopen("/dev/null", "w", stdout))
			execvp(argv[1], argv + 1);
		perror(argv[1]);
		_exit(127);
	}
	if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
		perror(argv[0]);
		return EXIT_FAILURE;
	}
	double wall = now() - start;

	printf("%.6f %.6f %lld %lld\n", seconds(usage.ru_utime) + seconds(usage.ru_stime), wall,
	       (long long)usage.ru_maxrss * MAXRSS_UNIT, (long long)usage.ru_inblock * BLOCK_SIZE);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
