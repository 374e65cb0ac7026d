#include "sample/merge.h"

#include "sample/add.h"

static struct pgokit_error *add_to_sum(struct sample_merger *merger,
                                       const struct sample_profile *input, uint64_t weight)
{
	pthread_mutex_lock(&merger->lock);
	// After an addition runs out of memory, the sum is inconsistent and may only be freed.
	bool failed = merger->failed || !sample_add_profile(&merger->sum, input, weight);
	merger->failed = failed;
	pthread_mutex_unlock(&merger->lock);
	return failed ? error_no_memory() : NULL;
}

struct pgokit_error *sample_merger_add(struct sample_merger *merger,
                                       const struct sample_profile *input, uint64_t weight,
                                       const char *path, size_t position)
{
	struct input_ref input_ref = { path, position };
	uint32_t kind = input->flags & (SAMPLE_CONTEXTS | SAMPLE_PROBES);

	pthread_mutex_lock(&merger->lock);
	if (input->functions.len || kind) { // An empty text file fits any kind.
		input_ref_keep_earlier(&merger->contexts[!!(kind & SAMPLE_CONTEXTS)], input_ref);
		input_ref_keep_earlier(&merger->probes[!!(kind & SAMPLE_PROBES)], input_ref);
	}
	pthread_mutex_unlock(&merger->lock);
	return add_to_sum(merger, input, weight);
}

struct pgokit_error *sample_outlet_take(struct sample_outlet outlet, struct sample_profile *part)
{
	struct pgokit_error *err = add_to_sum(outlet.merger, part, outlet.weight);
	uint32_t flags = part->flags;

	sample_profile_reset(part);
	part->flags = flags;
	return err;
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

struct pgokit_error *sample_merger_check(const struct sample_merger *merger)
{
	if (merger->failed)
		return error_no_memory();
	struct pgokit_error *err = check_kind(merger->probes, "probe-based", "pseudo-probes");
	return err ? err : check_kind(merger->contexts, "CS", "calling contexts");
}

void sample_merger_free(struct sample_merger *merger)
{
	sample_profile_free(&merger->sum);
}
