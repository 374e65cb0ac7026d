// Batches that pass through stages on several threads.
#include "unit.h"

#include <sched.h>

#include "base/numbers.h"
#include "base/threads/pool.h"

enum {
	BATCHES = 300
};

enum stage {
	CLAIM,
	PREPARE,
	COMMIT
};

struct job {
	size_t claimed, committed;
	bool is_disordered;
	enum stage failing_stage;
	size_t first_failure; // this batch and all later ones fail
};

static struct pgokit_error *outcome(const struct job *job, enum stage stage, size_t number)
{
	return stage == job->failing_stage && number >= job->first_failure
	               ? error_new(ERROR_INVALID, "batch %zu.", number)
	               : NULL;
}

static struct pgokit_error *claim(void *context, void *batch, bool *is_found)
{
	struct job *job = context;
	size_t *number = batch;

	*number = job->claimed++;
	*is_found = *number < BATCHES;
	return *is_found ? outcome(job, CLAIM, *number) : NULL;
}

static struct pgokit_error *prepare(void *context, void *batch)
{
	size_t number = *(size_t *)batch;

	if (mix_u64(number) % 16 == 0)
		sched_yield(); // Later batches overtake this one.
	return outcome(context, PREPARE, number);
}

static struct pgokit_error *commit(void *context, void *batch)
{
	struct job *job = context;
	size_t number = *(size_t *)batch;
	struct pgokit_error *err = outcome(job, COMMIT, number);

	job->is_disordered |= number != job->committed;
	job->committed += !err;
	return err;
}

static void release(void *batch)
{
	(void)batch;
}

static const struct pool_stages stages = { claim, prepare, commit, sizeof(size_t), release };

static void batches_are_committed_in_order(void **state)
{
	(void)state;
	for (unsigned threads = 1; threads < 30; threads *= 3) {
		struct job job = { .first_failure = BATCHES };
		assert_ok(pool_run_in_order(threads, &stages, &job));
		assert_int_equal(job.committed, BATCHES);
		assert_false(job.is_disordered);
	}
}

static void the_earliest_failure_ends_the_work(void **state)
{
	(void)state;
	for (unsigned threads = 1; threads < 30; threads *= 3) {
		for (enum stage stage = CLAIM; stage <= COMMIT; stage++) {
			struct job job = { .failing_stage = stage, .first_failure = 71 };
			assert_error(pool_run_in_order(threads, &stages, &job), "batch 71.");
			assert_int_equal(job.committed, 71);
			assert_false(job.is_disordered);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(batches_are_committed_in_order),
		                            cmocka_unit_test(the_earliest_failure_ends_the_work) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
