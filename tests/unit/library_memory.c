// Fails each allocation of a job in turn. The job must give the right bytes or "out of memory".
#include "unit.h"

#include <stdlib.h>

#include <pgokit/pgokit.h>

#include "base/memory.h"

static long allocations_left = -1; // until one fails

static bool should_fail(void)
{
	return allocations_left-- == 0;
}

// The linker sends the library's calls here.
#define WRAP(type, name, failure, parameters, ...)                                                 \
	type __real_##name parameters;                                                             \
	type __wrap_##name parameters                                                              \
	{                                                                                          \
		return should_fail() ? (failure) : __real_##name(__VA_ARGS__);                     \
	}

// NOLINTBEGIN(misc-use-internal-linkage)
WRAP(void *, malloc, NULL, (size_t size), size)
WRAP(void *, calloc, NULL, (size_t len, size_t size), len, size)
WRAP(void *, realloc, NULL, (void *old, size_t size), old, size)
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t size), alignment, size)
WRAP(char *, strdup, NULL, (const char *text), text)
WRAP(int, vasprintf, -1, (char **out, const char *format, va_list args), out, format, args)
// NOLINTEND(misc-use-internal-linkage)

struct bytes {
	void *data;
	size_t size;
};

struct job {
	const char *path, *text; // either; merged with itself
	uint32_t write_flags;
};

// Uses each call that allocates, with whatever counts, so as to reach every allocation.
static struct pgokit_error *fill_draft(struct pgokit_draft *draft, bool is_sample)
{
	static const struct pgokit_value value = { "_ZTV1a", 0, 2 };
	struct pgokit_error *err =
		pgokit_draft_add_site(draft, PGOKIT_VALUE_VTABLE, 0, 0, &value, 1);

	if (err)
		return err;
	if (!is_sample)
		return pgokit_draft_set_counters(draft, &value.count, 1);
	if ((err = pgokit_draft_add_inlinee(draft, 1, 0, "g", 0, 0, &draft)))
		return err;
	return pgokit_draft_add_line(draft, 1, 0, 1);
}

static struct pgokit_error *build_like(const struct pgokit_profile *profile)
{
	const struct pgokit_builder_opts opts = { .size = sizeof(opts), .like = profile };
	struct pgokit_builder *builder = NULL;
	struct pgokit_summary *summary = NULL;
	struct pgokit_draft *draft = NULL;
	struct bytes built = { 0 };
	struct pgokit_error *err;

	if (!(err = pgokit_profile_summarize(profile, 0, &summary)) &&
	    !(err = pgokit_builder_new(&opts, &builder)) &&
	    !(err = pgokit_builder_add_function(builder, "f", 0, 0, &draft)) &&
	    !(err = fill_draft(draft, pgokit_profile_get_flags(profile) & PGOKIT_PROFILE_SAMPLES)))
		err = pgokit_builder_write_buffer(builder, NULL, &built.data, &built.size);
	free(built.data);
	free(summary);
	pgokit_builder_free(builder);
	return err;
}

static struct pgokit_error *look_up(const char *path)
{
	const struct pgokit_function_key key = { "main", 0 };
	struct pgokit_profile *part = NULL;
	struct pgokit_error *err = pgokit_profile_open_functions(path, &key, 1, NULL, &part);

	assert_true(err || pgokit_profile_find(part, key.name, NULL));
	pgokit_profile_free(part);
	return err;
}

// Merges, opens the result, and builds a profile like it.
static struct pgokit_error *run(const struct job *job, struct bytes *out)
{
	const struct pgokit_read_opts read = { .size = sizeof(read),
		                               .threads = 1,
		                               .flags = PGOKIT_READ_SKIP_BAD_INPUTS };
	const struct pgokit_write_opts write = { .size = sizeof(write), .flags = job->write_flags };
	struct pgokit_merger *merger = NULL;
	struct pgokit_profile *sum = NULL;
	struct pgokit_error *err = pgokit_merger_new(&read, &merger);

	for (int i = 0; !err && i < 2; i++)
		err = job->path ? pgokit_merger_add_file(merger, job->path, 1)
		                : pgokit_merger_add_buffer(merger, "text", job->text,
		                                           strlen(job->text), 1);
	if (!err && !(err = pgokit_merger_write_buffer(merger, &write, &out->data, &out->size)))
		err = pgokit_profile_open_buffer("sum", out->data, out->size, &read, &sum);
	if (!err)
		err = build_like(sum);
	if (!err && job->path)
		err = look_up(job->path);
	pgokit_profile_free(sum);
	pgokit_merger_free(merger);
	return err;
}

static void fail_each_allocation(struct job job)
{
	struct bytes expected = { 0 };
	long refused = 0;

	assert_ok(run(&job, &expected));
	for (long failing = 0, left = -1; left < 0; failing++) {
		struct bytes found = { 0 };
		allocations_left = failing;
		struct pgokit_error *err = run(&job, &found);
		left = allocations_left;
		allocations_left = -1;
		if (err && pgokit_error_get_code(err) != PGOKIT_ERROR_NO_MEMORY)
			fail_msg("allocation %ld: %s", failing, pgokit_error_get_message(err));
		refused += err != NULL;
		if (found.data) {
			assert_int_equal(found.size, expected.size);
			assert_memory_equal(found.data, expected.data, expected.size);
		}
		free(found.data);
		pgokit_error_free(err);
	}
	assert_true(refused > 10);
	free(expected.data);
}

static void files(void **state)
{
	static const char *const paths[] = {
		INPUTS "instr/clang22-vtable.profraw",
		INPUTS "instr/clang22-temporal.profraw",
		INPUTS "instr/clang22-mcdc.profraw",
		INPUTS "instr/llvm19-vtable.profdata",
		INPUTS "instr/llvm17-temporal.profdata",
		INPUTS "memprof/small.yaml",
		INPUTS "memprof/llvm16-memprof-v0.profdata",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(paths); i++) {
		fail_each_allocation((struct job){ paths[i], NULL, PGOKIT_WRITE_VTABLE_SYMBOLS });
		fail_each_allocation((struct job){ paths[i], NULL, PGOKIT_WRITE_TEXT });
	}
}

static void samples(void **state)
{
	static const char *const texts[] = {
		"main:30:1\n 2.1: 5 f:3 g:2\n 2.1: vtables _ZTV1a:5\n 3: f:10\n  1: 10\n",
		"[main:3 @ f]:4:1\n 1: 4\n !CFGChecksum: 9\n[f]:2:0\n 1: 2\n !CFGChecksum: 9\n",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
		fail_each_allocation((struct job){ NULL, texts[i], 0 });
		fail_each_allocation((struct job){ NULL, texts[i], PGOKIT_WRITE_TEXT });
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(files), cmocka_unit_test(samples) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
