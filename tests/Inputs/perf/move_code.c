// Moves the code of the file that holds `inside` to anonymous memory, as a huge-page loader does.
// This must be built as a library of its own, because the code is briefly not there.
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void move_code(const void *inside, int uses_file)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char *start = NULL, *end = NULL;

	while (fscanf(maps, "%p-%p%*[^\n]", (void **)&start, (void **)&end) == 2)
		if ((uintptr_t)start <= (uintptr_t)inside && (uintptr_t)inside < (uintptr_t)end)
			break;
	fclose(maps);
	size_t size = (size_t)(end - start);
	char *copy = memcpy(malloc(size), start, size);
	int fd = uses_file ? memfd_create("text", 0) : -1;
	if ((uses_file && ftruncate(fd, (off_t)size) != 0) ||
	    mmap(start, size, PROT_READ | PROT_WRITE,
	         MAP_FIXED | (uses_file ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS), fd,
	         0) != start)
		abort();
	memcpy(start, copy, size);
	if (mprotect(start, size, PROT_READ | PROT_EXEC) != 0)
		abort();
	free(copy);
}
