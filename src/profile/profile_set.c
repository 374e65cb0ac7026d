#include "profile/profile_set.h"

#include "base/io/output.h"

// PROFILE_EMPTY stands for a pipe, which can be read only once, and for a bad file, which the merge
// will report.
static enum profile_format peek_format(const char *path)
{
	AUTO(input_free) struct input file = { 0 };
	enum profile_format format = PROFILE_EMPTY;

	if (!profile_is_regular_file(path))
		return PROFILE_EMPTY;
	struct pgokit_error *err = input_open(&file, path);
	if (!err)
		err = profile_detect(&file, PROFILE_KIND_ANY, &format);
	bool failed = err != NULL;
	error_free(err);
	return failed ? PROFILE_EMPTY : format;
}

// Fills `merged`. The thresholds of several inputs come from the sums of all their counts, so only
// a single file can be left for look-ups.
static struct pgokit_error *read_counts(const struct merge_input *inputs, size_t count,
                                        const struct merge_options *options,
                                        enum profile_extent extent, const struct warnings *warnings,
                                        struct profile_set *out)
{
	if (count == 1 && inputs->weight == 1 &&
	    profile_lookup_open(inputs->path, &options->read, &out->file))
		out->lookup = &out->file;
	if (out->lookup && extent == PROFILE_ON_DEMAND)
		return profile_lookup_describe(out->lookup, warnings, &out->merged);
	return profile_merge(inputs, count, options, warnings, &out->merged);
}

static struct pgokit_error *merge_by_kind(const struct read_options *read,
                                          enum profile_extent extent,
                                          const struct warnings *warnings, struct profile_set *out)
{
	AUTO_VECTOR(struct merge_input) samples = { 0 };
	AUTO_VECTOR(struct merge_input) others = { 0 };
	struct merge_options options = MERGE_OPTIONS_INIT;
	struct pgokit_error *err;
	bool has_samples = false;

	options.read = *read;
	FOR_EACH(input, &out->inputs.files) {
		enum profile_format format = peek_format(input->path);
		bool may_be_samples = format == PROFILE_SAMPLE || format == PROFILE_EMPTY;
		has_samples |= format == PROFILE_SAMPLE;
		if (may_be_samples ? !VECTOR_PUSH(&samples, *input) : !VECTOR_PUSH(&others, *input))
			return error_no_memory();
	}
	if (!has_samples || !others.len)
		return read_counts(out->inputs.files.items, out->inputs.files.len, &options, extent,
		                   warnings, out);
	if ((err = read_counts(samples.items, samples.len, &options, extent, warnings, out)) ||
	    (err = profile_merge(others.items, others.len, &options, warnings,
	                         &out->beside_samples)))
		return err;
	if (out->beside_samples.instr.records.len)
		return error_new(
			ERROR_USAGE,
			"sample and instrumentation profiles cannot be applied together; give "
			"one kind, or combine them with 'pgokit merge "
			"--supplement-instr-with-sample'");
	return NULL;
}

struct pgokit_error *profile_set_merge(struct profile_set *profiles,
                                       const struct read_options *read, enum profile_extent extent,
                                       const struct warnings *warnings)
{
	struct pgokit_error *err = merge_by_kind(read, extent, warnings, profiles);

	if (err)
		return err;
	const struct memprof_profile *memprof = profiles->merged.is_sample
	                                                ? &profiles->beside_samples.memprof
	                                                : &profiles->merged.memprof;
	if (profiles->merged.is_sample)
		profiles->samples = &profiles->merged.samples;
	else if (profiles->merged.instr.records.len || profiles->lookup)
		profiles->counters = &profiles->merged.instr;
	if (memprof_has_data_accesses(memprof))
		profiles->accesses = memprof;
	if (!memprof_is_empty(memprof))
		profiles->memprof = memprof;
	return NULL;
}

uint32_t profile_set_indexed_version(const struct profile_set *profiles)
{
	if (!profiles->counters || profiles->inputs.files.len != 1 ||
	    peek_format(profiles->inputs.files.items[0].path) != PROFILE_INSTR_INDEXED)
		return 0;
	return instr_deciding_inputs(&profiles->merged.provenance)->versions.oldest;
}

struct pgokit_error *profile_set_check_spared(const struct profile_set *profiles,
                                              const char *output)
{
	struct pgokit_error *err = NULL;

	for (size_t i = 0; !err && i < profiles->inputs.files.len; i++)
		err = output_check_spares(output, profiles->inputs.files.items[i].path);
	return err;
}

void profile_set_free(struct profile_set *profiles)
{
	merged_profile_free(&profiles->merged);
	merged_profile_free(&profiles->beside_samples);
	profile_lookup_close(&profiles->file);
	input_list_free(&profiles->inputs);
}
