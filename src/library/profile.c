#include "library/profile.h"

#include "format/release.h"
#include "instr/target/target.h"
#include "library/constants.h"
#include "library/opts.h"

static struct pgokit_function describe_counters(const struct instr_record *record)
{
	return (struct pgokit_function){
		.counters = record,
		.guid = record->name->hash,
		.total = instr_record_is_pseudo(record) ? 0 : instr_record_sum(record),
	};
}

static bool describe_samples(struct pgokit_profile *profile, const struct sample_function *samples,
                             struct pgokit_function *out)
{
	struct pgokit_function *inlinees =
		arena_array(&profile->arena, samples->inlinees.len, sizeof(*inlinees));

	*out = (struct pgokit_function){ .profile = profile,
		                         .samples = samples,
		                         .inlinees = inlinees,
		                         .guid = samples->name->hash,
		                         .total = samples->total };
	for (size_t i = 0; inlinees && i < samples->inlinees.len; i++)
		if (!describe_samples(profile, samples->inlinees.items[i].function, &inlinees[i]))
			return false;
	return inlinees != NULL;
}

static struct pgokit_function describe_heap(const struct memprof_function *function)
{
	uint64_t total = 0;

	FOR_EACH(allocation, &function->allocations)
		total = saturating_add(total, allocation->info.values[MEMPROF_ALLOC_COUNT]);
	return (struct pgokit_function){ .guid = function->guid, .total = total };
}

static bool add_function(struct pgokit_profile *profile, struct pgokit_function function)
{
	function.profile = profile;
	function.position = profile->functions.len;
	return VECTOR_PUSH(&profile->functions, function);
}

static int compare_functions(const void *left, const void *right)
{
	const struct pgokit_function *a = left, *b = right;

	return a->guid != b->guid ? COMPARE(a->guid, b->guid) : COMPARE(a->position, b->position);
}

static bool is_chosen(const struct table *chosen, uint64_t guid)
{
	return !chosen || table_has(chosen, guid);
}

// `chosen` is the set of GUIDs to list, or NULL for all.
static bool index_functions(struct pgokit_profile *profile, const struct table *chosen)
{
	const struct merged_profile *merged = &profile->merged;
	struct pgokit_function described;
	bool ok = true;

	FOR_EACH(record, &merged->instr.records)
		if (is_chosen(chosen, record->name->hash))
			ok = ok && add_function(profile, describe_counters(record));
	FOR_EACH(function, &merged->samples.functions)
		if (is_chosen(chosen, (*function)->name->hash))
			ok = ok && describe_samples(profile, *function, &described) &&
			     add_function(profile, described);
	FOR_EACH(function, &merged->memprof.functions)
		if (is_chosen(chosen, function->guid))
			ok = ok && add_function(profile, describe_heap(function));
	mem_sort(profile->functions.items, profile->functions.len, sizeof(struct pgokit_function),
	         compare_functions);
	FOR_EACH(function, &profile->functions)
		if (function == profile->functions.items || function[-1].guid != function->guid)
			ok = ok && table_add(&profile->first_by_guid, function->guid, function);
	return ok;
}

// The functions that the caller has asked for.
struct choice {
	VECTOR(struct function_key) keys;
	struct table guids;
};

static void choice_free(struct choice *choice)
{
	free(choice->keys.items);
	table_free(&choice->guids);
}

static struct pgokit_error *read_whole(const struct merge_input *input, struct reading *reading,
                                       struct pgokit_profile *out)
{
	struct pgokit_error *input_error = NULL;
	struct merge_options options = reading->merge;

	options.input_errors = &input_error;
	struct pgokit_error *err =
		profile_merge(input, 1, &options, &reading->warnings, &out->merged);
	if (input_error) {
		error_free(err);
		return input_error;
	}
	return err ? err : instr_profile_symbols(&out->merged.instr, &out->symbols);
}

static struct pgokit_error *read_chosen(const struct merge_input *input,
                                        const struct choice *choice, struct reading *reading,
                                        struct pgokit_profile *out)
{
	AUTO(profile_lookup_close) struct profile_lookup file = { 0 };
	struct pgokit_error *err;

	out->has_chosen_functions = true;
	if (!profile_lookup_open(input->path, &reading->merge.read, &file))
		return read_whole(input, reading, out);
	out->is_excerpt = true;
	if ((err = summary_copy(profile_lookup_summary(&file), &out->stored_summaries[0])) ||
	    (err = summary_copy(&file.context_summary, &out->stored_summaries[1])))
		return err;
	return profile_lookup_functions(&file, choice->keys.items, choice->keys.len,
	                                &reading->warnings, &out->merged);
}

// `choice` is NULL for the whole profile.
static struct pgokit_error *open_input(struct merge_input input, const struct choice *choice,
                                       const struct pgokit_read_opts *opts,
                                       struct pgokit_profile **out)
{
	struct pgokit_profile *profile;
	struct pgokit_error *err;
	struct reading reading;

	if ((err = reading_from_opts(opts, &reading)))
		return err;
	if (!(profile = mem_array(1, sizeof(*profile))))
		return error_no_memory();
	if (!(input.path = arena_text(&profile->arena, str_from(input.path))))
		err = error_no_memory();
	else
		err = choice ? read_chosen(&input, choice, &reading, profile)
		             : read_whole(&input, &reading, profile);
	if (!err && !index_functions(profile, choice ? &choice->guids : NULL))
		err = error_no_memory();
	if (err)
		pgokit_profile_free(profile);
	else
		*out = profile;
	return err;
}

struct pgokit_error *pgokit_profile_open_file(const char *path, const struct pgokit_read_opts *opts,
                                              struct pgokit_profile **out)
{
	return open_input((struct merge_input){ .path = path, .weight = 1 }, NULL, opts, out);
}

struct pgokit_error *pgokit_profile_open_buffer(const char *name, const void *data, size_t size,
                                                const struct pgokit_read_opts *opts,
                                                struct pgokit_profile **out)
{
	return open_input((struct merge_input){ name, 1, { size ? data : "", size } }, NULL, opts,
	                  out);
}

struct pgokit_error *pgokit_profile_open_functions(const char *path,
                                                   const struct pgokit_function_key *keys,
                                                   size_t count,
                                                   const struct pgokit_read_opts *opts,
                                                   struct pgokit_profile **out)
{
	AUTO(choice_free) struct choice choice = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct function_key key = { .hash = keys[i].guid };
		if (keys[i].name)
			key = (struct function_key){ str_from(keys[i].name),
				                     name_hash(str_from(keys[i].name)) };
		if (!VECTOR_PUSH(&choice.keys, key) || !table_include(&choice.guids, key.hash))
			return error_no_memory();
	}
	return open_input((struct merge_input){ .path = path, .weight = 1 }, &choice, opts, out);
}

void pgokit_profile_free(struct pgokit_profile *profile)
{
	if (!profile)
		return;
	merged_profile_free(&profile->merged);
	free(profile->functions.items);
	table_free(&profile->first_by_guid);
	table_free(&profile->symbols);
	summary_free(&profile->stored_summaries[0]);
	summary_free(&profile->stored_summaries[1]);
	arena_free(&profile->arena);
	free(profile);
}

uint32_t pgokit_profile_get_flags(const struct pgokit_profile *profile)
{
	return flags_to_public(&profile->merged);
}

uint32_t library_indexed_version(const struct merged_profile *merged)
{
	if (!instr_deciding_inputs(&merged->provenance)->versions.oldest)
		return 0;
	return instr_choose_version(&merged->instr, &merged->provenance,
	                            &(struct instr_target){ 0 }, NULL);
}

uint32_t pgokit_profile_get_llvm_release(const struct pgokit_profile *profile)
{
	uint32_t version = library_indexed_version(&profile->merged);

	for (unsigned release = OLDEST_TARGET_RELEASE; release <= NEWEST_RELEASE; release++)
		if (instr_release_version(release) == version)
			return release;
	return 0;
}

const struct pgokit_function *pgokit_profile_next(const struct pgokit_profile *profile,
                                                  const struct pgokit_function *previous)
{
	size_t next = previous ? (size_t)(previous - profile->functions.items) + 1 : 0;

	return next < profile->functions.len ? &profile->functions.items[next] : NULL;
}

const struct pgokit_function *pgokit_profile_find(const struct pgokit_profile *profile,
                                                  const char *name,
                                                  const struct pgokit_function *previous)
{
	return pgokit_profile_find_guid(profile, name_hash(str_from(name)), previous);
}

const struct pgokit_function *pgokit_profile_find_guid(const struct pgokit_profile *profile,
                                                       uint64_t guid,
                                                       const struct pgokit_function *previous)
{
	const struct pgokit_function *found = previous ? pgokit_profile_next(profile, previous)
	                                               : table_get(&profile->first_by_guid, guid);

	return found && found->guid == guid ? found : NULL;
}
