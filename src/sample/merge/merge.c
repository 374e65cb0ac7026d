#include "sample/merge/merge.h"

#include "sample/add.h"

struct pgokit_error *sample_merger_add(struct sample_merger *merger,
                                       const struct sample_profile *input, uint64_t weight,
                                       const char *path, size_t position)
{
	struct input_ref input_ref = { path, position };
	uint32_t kind = input->flags & (SAMPLE_CONTEXTS | SAMPLE_PROBES);

	pthread_mutex_lock(&merger->lock);
	// An empty text file fits any kind.
	if (input->functions.len || input->has_passed_functions || kind) {
		input_ref_keep_earlier(&merger->contexts[!!(kind & SAMPLE_CONTEXTS)], input_ref);
		input_ref_keep_earlier(&merger->probes[!!(kind & SAMPLE_PROBES)], input_ref);
	}
	// After an addition runs out of memory, the sum is inconsistent and may only be freed.
	bool failed = merger->failed || !sample_add_profile(&merger->sum, input, weight);
	merger->failed = failed;
	pthread_mutex_unlock(&merger->lock);
	return failed ? error_no_memory() : NULL;
}

static struct pgokit_error *check_kind(const struct input_ref *pair, const char *kind,
                                       const char *feature)
{
	if (!pair[0].path || !pair[1].path)
		return NULL;
	return error_new(ERROR_USAGE,
	                 "cannot merge %s profile with non-%s profile: %s has %s, and %s has none",
	                 kind, kind, pair[1].path, feature, pair[0].path);
}

static void free_readers_memory(struct sample_merger *merger)
{
	table_free(&merger->name_cache);
	for (size_t i = 0; i < ARRAY_LEN(merger->file_arenas); i++)
		arena_free(&merger->file_arenas[i]);
}

struct pgokit_error *sample_merger_finish(struct sample_merger *merger)
{
	struct pgokit_error *err;

	if (merger->failed)
		return error_no_memory();
	if ((err = check_kind(merger->probes, "probe-based", "pseudo-probes")) ||
	    (err = check_kind(merger->contexts, "CS", "calling contexts")))
		return err;
	free_readers_memory(merger);
	return sample_outline_sum_finish(&merger->outlines, &merger->sum) ? NULL
	                                                                  : error_no_memory();
}

void sample_merger_free(struct sample_merger *merger)
{
	free_readers_memory(merger);
	sample_profile_free(&merger->sum);
	sample_outline_sum_free(&merger->outlines);
}
