// Counts how often each block runs in a program built with -fsanitize-coverage=trace-pc -no-pie,
// and appends lines of "ADDRESS COUNT" to the file that BLOCK_COUNTS names.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

extern const char __executable_start, __etext;

static uint64_t *counts;

static size_t code_size(void)
{
	return (uintptr_t)&__etext - (uintptr_t)&__executable_start;
}

__attribute__((constructor)) static void start(void)
{
	if (!(counts = calloc(code_size(), sizeof(*counts))))
		abort();
}

void __sanitizer_cov_trace_pc(void); // NOLINT(misc-use-internal-linkage): clang calls it.
void __sanitizer_cov_trace_pc(void)
{
	counts[(uintptr_t)__builtin_return_address(0) - (uintptr_t)&__executable_start]++;
}

__attribute__((destructor)) static void finish(void)
{
	const char *path = getenv("BLOCK_COUNTS");
	FILE *file = path ? fopen(path, "a") : NULL;

	if (!file)
		abort();
	for (size_t i = 0; i < code_size(); i++)
		if (counts[i])
			fprintf(file, "%" PRIxPTR " %" PRIu64 "\n",
			        (uintptr_t)&__executable_start + i, counts[i]);
	if (fclose(file))
		abort();
}
