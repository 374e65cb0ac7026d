#include "toolchain/clang_job.h"

#include "base/memory.h"

static const char *const actions[] = { "-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc" };

// A job with one of these optimises nothing, or compiles for a device other than the profiled one.
static const char *const reasons_to_pass[] = {
	"-disable-llvm-passes",
	"-fcuda-is-device",
	"-fopenmp-is-target-device",
	"-fsycl-is-device",
};

static const struct {
	const char *name;
	enum opt_level level;
} levels[] = {
	{ "-O0", LEVEL_O0 }, { "-O", LEVEL_O1 },  { "-Og", LEVEL_O1 },
	{ "-O1", LEVEL_O1 }, { "-O2", LEVEL_O2 }, { "-O3", LEVEL_O3 },
	{ "-Os", LEVEL_OS }, { "-Oz", LEVEL_OZ }, { "-Ofast", LEVEL_O3 },
};

size_t job_find(const struct text_list *job, const char *word)
{
	size_t len = strlen(word);
	size_t compared = word[len - 1] == '=' ? len : len + 1;

	for (size_t i = job->len; i-- > 1;)
		if (strncmp(job->items[i], word, compared) == 0)
			return i;
	return 0;
}

const char *job_value(const struct text_list *job, const char *option)
{
	size_t index = job_find(job, option);

	return index && index + 1 < job->len ? job->items[index + 1] : NULL;
}

const char *job_joined_value(const struct text_list *job, const char *option)
{
	size_t index = job_find(job, option);

	return index ? job->items[index] + strlen(option) : NULL;
}

size_t job_action(const struct text_list *job)
{
	for (size_t i = 1; i < job->len; i++)
		for (size_t action = 0; action < ARRAY_LEN(actions); action++)
			if (strcmp(job->items[i], actions[action]) == 0)
				return i;
	return 0;
}

// A -cc1 job gives its source file as "-x LANGUAGE FILE".
const char *job_input(const struct text_list *job)
{
	size_t index = job_find(job, "-x");

	return index && index + 2 < job->len ? job->items[index + 2] : NULL;
}

bool job_is_compilation(const struct text_list *job)
{
	if (!job_input(job) || strcmp(job->items[1], "-cc1") != 0 || !job_action(job))
		return false;
	for (size_t i = 0; i < ARRAY_LEN(reasons_to_pass); i++)
		if (job_find(job, reasons_to_pass[i]))
			return false;
	// IR input was compiled earlier, so it is left alone. The exception is -save-temps, where
	// the driver itself splits a compilation at the IR. A ThinLTO back end is always left
	// alone.
	return strcmp(job_value(job, "-x"), "ir") != 0 ||
	       (job_find(job, "-save-temps=") && !job_find(job, "-fthinlto-index="));
}

enum opt_level job_level(const struct text_list *job)
{
	enum opt_level level = LEVEL_O0; // Without an option, clang does not optimise.
	size_t latest = 0;

	for (size_t i = 0; i < ARRAY_LEN(levels); i++) {
		size_t index = job_find(job, levels[i].name);
		if (index > latest) {
			latest = index;
			level = levels[i].level;
		}
	}
	return level;
}

// LLVM 17 dropped the first two options, and goes by the names of the files.
bool job_uses_gcov(const struct text_list *job)
{
	return job_find(job, "-ftest-coverage") || job_find(job, "-fprofile-arcs") ||
	       job_find(job, "-coverage-notes-file=") || job_find(job, "-coverage-data-file=");
}

void job_drop(struct text_list *job, const char *option, size_t value_count)
{
	for (size_t index; (index = job_find(job, option)) && index + value_count < job->len;) {
		job->len -= 1 + value_count;
		memmove(job->items + index, job->items + index + 1 + value_count,
		        (job->len - index) * sizeof(*job->items));
	}
}
