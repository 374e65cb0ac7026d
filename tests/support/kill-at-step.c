// Preloaded, this kills a process just before its KILL_AT_STEP-th call that changes the disk.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static void step(void)
{
	static long steps;
	const char *last = getenv("KILL_AT_STEP");

	if (last && ++steps == strtol(last, NULL, 10))
		raise(SIGKILL);
}

int open64(const char *file, int oflag, ...)
{
	mode_t mode = 0;

	if (oflag & O_CREAT) {
		va_list arguments;
		va_start(arguments, oflag);
		mode = va_arg(arguments, mode_t);
		va_end(arguments);
		step();
	}
	return REAL(open64)(file, oflag, mode);
}

// A long write takes two steps, so that a kill can leave half of it.
ssize_t write(int fd, const void *buf, size_t n)
{
	static int is_second_half;

	step();
	is_second_half = !is_second_half;
	return REAL(write)(fd, buf, is_second_half ? (n + 1) / 2 : n);
}

int fsync(int fd)
{
	step();
	return REAL(fsync)(fd);
}

// As RACED_FILE is taken, it changes, and RACING_FILE appears in its place. If CHANGED_FILE
// is set, that changes instead.
int rename(const char *old, const char *new)
{
	step();
	int result = REAL(rename)(old, new);
	const char *raced = getenv("RACED_FILE");
	bool is_raced = raced && strcmp(old, raced) == 0;
	if (is_raced && getenv("CHANGED_FILE")) {
		utimensat(AT_FDCWD, getenv("CHANGED_FILE"), NULL, 0);
	} else if (is_raced) {
		utimensat(AT_FDCWD, new, NULL, 0);
		link(getenv("RACING_FILE"), old);
	}
	return result;
}

int ftruncate64(int fd, off64_t length)
{
	step();
	return REAL(ftruncate64)(fd, length);
}

int symlink(const char *from, const char *to)
{
	step();
	return REAL(symlink)(from, to);
}

int unlink(const char *name)
{
	step();
	return REAL(unlink)(name);
}
