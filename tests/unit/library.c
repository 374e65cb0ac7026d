// The public interface, used as its header describes.
#include "library.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <stdbool.h>

#define RAW INPUTS "instr/clang22-vtable.profraw"

static const char counters[] =
	":ir\nf\n7\n2\n1\n2\n\ng\n1\n1\n0\n\nf\n8\n1\n40\n\nf\n7\n2\n10\n20\n";
static const char samples[] = "main:30:1\n 2.1: 5\n 4: 15\n 3: f:10\n  1: 10\n";

static void finds_and_iterates_counters(void **state)
{
	struct pgokit_profile *profile = open_text(counters);
	const struct pgokit_function *function = pgokit_profile_find(profile, "f", NULL);
	size_t len, records = 0;

	(void)state;
	assert_int_equal(pgokit_function_get_kind(function), PGOKIT_KIND_INSTRUMENTATION);
	assert_string_equal(pgokit_function_get_name(function), "f");
	assert_int_equal(pgokit_function_get_hash(function), 7);
	assert_int_equal(pgokit_function_get_total(function), 33);
	assert_int_equal(pgokit_function_get_counters(function, &len)[1], 22);
	assert_int_equal(len, 2);
	function = pgokit_profile_find(profile, "f", function);
	assert_int_equal(pgokit_function_get_hash(function), 8);
	assert_null(pgokit_profile_find(profile, "f", function));
	assert_null(pgokit_profile_find(profile, "h", NULL));
	for (function = NULL; (function = pgokit_profile_next(profile, function));)
		records++;
	assert_int_equal(records, 3);
	pgokit_profile_free(profile);
}

static void gives_sampled_lines(void **state)
{
	struct pgokit_profile *profile = open_text(samples);
	const struct pgokit_function *function = pgokit_profile_next(profile, NULL);
	uint32_t offset, discriminator;
	uint64_t count;
	size_t len;

	(void)state;
	assert_int_equal(pgokit_function_get_kind(function), PGOKIT_KIND_SAMPLE);
	assert_int_equal(pgokit_function_get_total(function), 30);
	assert_true(pgokit_function_get_line(function, 0, &offset, &discriminator, &count));
	assert_true(offset == 2 && discriminator == 1 && count == 5);
	assert_false(pgokit_function_get_line(function, 2, &offset, &discriminator, &count));
	pgokit_function_get_counters(function, &len);
	assert_int_equal(len, 0);
	pgokit_profile_free(profile);
}

static void finds_functions_known_only_by_guid(void **state)
{
	static const char *const texts[] = {
		"15822663052811949562:4:0\n 1: 4\n",
		"HeapProfileRecords:\n- GUID: main\n  AllocSites:\n  - Callstack:\n"
		"    - { Function: main, LineOffset: 1, Column: 2, IsInlineFrame: false }\n"
		"    MemInfoBlock: { AllocCount: 4 }\n",
	};

	(void)state;
	for (size_t i = 0; i < 2; i++) {
		struct pgokit_profile *profile = open_text(texts[i]);
		const struct pgokit_function *function = pgokit_profile_find(profile, "main", NULL);
		assert_int_equal(pgokit_function_get_kind(function),
		                 i ? PGOKIT_KIND_MEMPROF : PGOKIT_KIND_SAMPLE);
		assert_null(pgokit_function_get_name(function));
		assert_int_equal(pgokit_function_get_guid(function), 15822663052811949562U);
		assert_int_equal(pgokit_function_get_total(function), 4);
		pgokit_profile_free(profile);
	}
}

static void count_warning(void *context, const char *message)
{
	*(int *)context += strstr(message, "broken") != NULL;
}

static void merges_with_weights_and_skips_bad_inputs(void **state)
{
	int warnings = 0;
	const struct pgokit_read_opts read = { .size = sizeof(read),
		                               .warn = count_warning,
		                               .warn_context = &warnings,
		                               .flags = PGOKIT_READ_SKIP_BAD_INPUTS };
	const struct pgokit_write_opts write = { sizeof(write), 14, PGOKIT_WRITE_SPARSE };
	struct pgokit_profile *sum;
	struct pgokit_merger *merger;
	void *data;
	size_t size;

	(void)state;
	assert_ok(pgokit_merger_new(&read, &merger));
	assert_ok(pgokit_merger_add_buffer(merger, "whole", counters, strlen(counters), 3));
	assert_ok(pgokit_merger_add_buffer(merger, "broken", counters, 12, 1));
	assert_ok(pgokit_merger_write_file(merger, &write, "sum.profdata"));
	assert_int_equal(warnings, 2);
	assert_ok(pgokit_profile_open_file("sum.profdata", NULL, &sum));
	assert_int_equal(pgokit_function_get_total(pgokit_profile_find(sum, "f", NULL)), 99);
	assert_null(pgokit_profile_find(sum, "g", NULL));
	assert_ok(pgokit_merger_write_buffer(merger, &write, &data, &size));
	assert_int_equal(((const char *)data)[8], 7);
	free(data);
	pgokit_profile_free(sum);
	pgokit_merger_free(merger);
	remove("sum.profdata");
}

static void errors_have_codes(void **state)
{
	const struct pgokit_write_opts too_old = { .size = sizeof(too_old), .llvm_release = 3 };
	struct pgokit_profile *profile = NULL;
	struct pgokit_merger *merger;

	(void)state;
	assert_code(pgokit_profile_open_file("absent", NULL, &profile), PGOKIT_ERROR_SYSTEM,
	            "absent");
	assert_code(pgokit_profile_open_buffer("cut", counters, 12, NULL, &profile),
	            PGOKIT_ERROR_INVALID, "cut:");
	assert_null(profile);
	assert_ok(pgokit_merger_new(NULL, &merger));
	assert_code(pgokit_merger_write_file(merger, NULL, "out"), PGOKIT_ERROR_USAGE, "no inputs");
	assert_code(pgokit_merger_add_file(merger, RAW, 0), PGOKIT_ERROR_USAGE, "weight");
	assert_ok(pgokit_merger_add_file(merger, "absent", 1));
	assert_code(pgokit_merger_write_file(merger, &too_old, "out"), PGOKIT_ERROR_UNSUPPORTED,
	            "found 3");
	assert_code(pgokit_merger_write_file(merger, NULL, "out"), PGOKIT_ERROR_SYSTEM, "absent");
	pgokit_merger_free(merger);
}

static void options_may_be_older_or_newer(void **state)
{
	const size_t oldest = sizeof(oldest);
	struct {
		struct pgokit_read_opts known;
		uint64_t added;
	} newer = { .known.size = sizeof(newer) };
	struct pgokit_merger *merger;

	(void)state;
	assert_ok(pgokit_merger_new((const void *)&oldest, &merger));
	pgokit_merger_free(merger);
	assert_ok(pgokit_merger_new(&newer.known, &merger));
	pgokit_merger_free(merger);
	newer.added = 1;
	assert_code(pgokit_merger_new(&newer.known, &merger), PGOKIT_ERROR_UNSUPPORTED, "unknown");
	newer.known = (struct pgokit_read_opts){ .size = sizeof(newer.known), .flags = 1U << 31 };
	assert_code(pgokit_merger_new(&newer.known, &merger), PGOKIT_ERROR_UNSUPPORTED, "unknown");
	newer.known.size = 0;
	assert_code(pgokit_merger_new(&newer.known, &merger), PGOKIT_ERROR_USAGE, "sizeof");
}

enum {
	THREADS = 4,
	COPIES = 40
};

struct job {
	const struct pgokit_profile *shared;
	pthread_t thread;
	uint64_t found[2], expected[2];
};

// The total of main() in a threaded merge of many copies of an input, or 0 on failure.
static uint64_t merge_copies(bool of_samples)
{
	const struct pgokit_read_opts opts = { .size = sizeof(opts), .threads = THREADS };
	struct pgokit_merger *merger = NULL;
	struct pgokit_profile *sum = NULL;
	struct pgokit_error *err = pgokit_merger_new(&opts, &merger);
	void *data = NULL;
	size_t size = 0;

	for (int i = 0; !err && i < COPIES; i++)
		err = of_samples
		              ? pgokit_merger_add_buffer(merger, "s", samples, strlen(samples), 1)
		              : pgokit_merger_add_file(merger, i % 2 ? RAW : RAW ".txt", 1);
	if (!err && !(err = pgokit_merger_write_buffer(merger, NULL, &data, &size)))
		err = pgokit_profile_open_buffer("sum", data, size, NULL, &sum);
	uint64_t total =
		err ? 0 : pgokit_function_get_total(pgokit_profile_find(sum, "main", NULL));
	free(data);
	pgokit_error_free(err);
	pgokit_profile_free(sum);
	pgokit_merger_free(merger);
	return total;
}

static void *run_job(void *argument)
{
	struct job *job = argument;

	job->expected[0] =
		pgokit_function_get_total(pgokit_profile_find(job->shared, "main", NULL));
	job->expected[1] = 30;
	job->found[0] = merge_copies(false);
	job->found[1] = merge_copies(true);
	return NULL;
}

static void threads_share_a_profile_and_merge_at_once(void **state)
{
	struct pgokit_profile *shared;
	struct job jobs[THREADS];

	(void)state;
	assert_ok(pgokit_profile_open_file(RAW, NULL, &shared));
	for (struct job *job = jobs; job != jobs + THREADS; job++) {
		job->shared = shared;
		assert_int_equal(pthread_create(&job->thread, NULL, run_job, job), 0);
	}
	for (struct job *job = jobs; job != jobs + THREADS; job++) {
		pthread_join(job->thread, NULL);
		assert_true(job->expected[0] > 0);
		assert_int_equal(job->found[0], COPIES * job->expected[0]);
		assert_int_equal(job->found[1], COPIES * job->expected[1]);
	}
	pgokit_profile_free(shared);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_and_iterates_counters),
		cmocka_unit_test(gives_sampled_lines),
		cmocka_unit_test(finds_functions_known_only_by_guid),
		cmocka_unit_test(merges_with_weights_and_skips_bad_inputs),
		cmocka_unit_test(errors_have_codes),
		cmocka_unit_test(options_may_be_older_or_newer),
		cmocka_unit_test(threads_share_a_profile_and_merge_at_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
