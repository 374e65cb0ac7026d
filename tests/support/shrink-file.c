// Preloaded, this cuts the file SHRINK_FILE in half just before a process's SHRINK_AT_READ-th
// pread().
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset)
{
	static _Atomic long reads;
	const char *path = getenv("SHRINK_FILE"), *last = getenv("SHRINK_AT_READ");
	struct stat status;

	if (path && last && ++reads == strtol(last, NULL, 10) &&
	    (stat(path, &status) != 0 || truncate(path, status.st_size / 2) != 0))
		abort();
	return REAL(pread64)(fd, buf, nbytes, offset);
}
