#include "cli/common/heap.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	HUGE_PAGE = 2 << 20,
	LARGE_BLOCK = 4 << 20,
	PREPARED_SIZE = 48 << 20,
	LARGE_INPUT = 32 << 20,
};

// Page faults were a fifth of a short merge. So keep one heap, reuse what is freed in it, and ask
// for huge pages, which come only as they are touched. All of this is advice that may be ignored.
void heap_prepare_for_long_job(const char *first_input)
{
	char *start = sbrk(0);
	struct stat status;

	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
	mallopt(M_TRIM_THRESHOLD, 2 * PREPARED_SIZE);
	// Large blocks get huge pages anyway, and would leave holes if they were cut from the heap.
	bool is_large =
		first_input && stat(first_input, &status) == 0 && status.st_size > LARGE_INPUT;
	mallopt(M_TOP_PAD, is_large ? HUGE_PAGE : PREPARED_SIZE);
	void *volatile growth = malloc(HUGE_PAGE);
	free(growth);
	mallopt(M_TOP_PAD, HUGE_PAGE);
	char *end = sbrk(0);
	start += -(uintptr_t)start & (HUGE_PAGE - 1);
	if (start < end)
		madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
}
#else
void heap_prepare_for_long_job(const char *first_input)
{
	(void)first_input;
}
#endif
