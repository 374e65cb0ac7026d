#include "cli/apply/profiles.h"
#include "base/io/output.h"

#include <sys/stat.h>

#include "apply/counters/match.h"
#include "cli/common/read_options.h"

static struct text_list paths;

struct option profile_options[] = {
	{ "profile", "p", "PATH", .list = &paths,
	  .help = "A profile, or a directory of them; may be repeated" },
	{ 0 },
};

struct pgokit_error *profiles_check_given(bool stdin_is_free)
{
	FOR_EACH(path, &paths)
		if (!stdin_is_free && strcmp(*path, "-") == 0)
			return error_new(ERROR_USAGE,
			                 "-p -: standard input is taken by the code; name a file");
	return paths.len ? NULL : error_new(ERROR_USAGE, "no profile given; name one with -p PATH");
}

enum profile_format profiles_peek_format(const char *path)
{
	AUTO(input_free) struct input file = { 0 };
	enum profile_format format = PROFILE_EMPTY;
	struct stat status;

	if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return PROFILE_EMPTY;
	struct pgokit_error *err = input_open(&file, path);
	if (!err)
		err = profile_detect(&file, PROFILE_KIND_ANY, &format);
	bool failed = err != NULL;
	error_free(err);
	return failed ? PROFILE_EMPTY : format;
}

// Samples and data accesses are applied together, but cannot be merged into one profile.
static struct pgokit_error *merge_inputs(const struct warnings *warnings, struct profiles *out)
{
	AUTO_VECTOR(struct merge_input) samples = { 0 };
	AUTO_VECTOR(struct merge_input) others = { 0 };
	struct merge_options options = MERGE_OPTIONS_INIT;
	struct pgokit_error *err = read_options_get(&options.read);
	bool has_samples = false;

	if (err)
		return err;
	FOR_EACH(input, &out->inputs.files) {
		enum profile_format format = profiles_peek_format(input->path);
		bool may_be_samples = format == PROFILE_SAMPLE || format == PROFILE_EMPTY;
		has_samples |= format == PROFILE_SAMPLE;
		if (may_be_samples ? !VECTOR_PUSH(&samples, *input) : !VECTOR_PUSH(&others, *input))
			return error_no_memory();
	}
	if (!has_samples || !others.len)
		return profile_merge(out->inputs.files.items, out->inputs.files.len, &options,
		                     warnings, &out->merged);
	if ((err = profile_merge(samples.items, samples.len, &options, warnings, &out->merged)) ||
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

static struct pgokit_error *check_counters(const struct instr_profile *profile,
                                           const struct warnings *warnings)
{
	struct pgokit_error *err = counter_check_profile(profile);
	size_t late = 0;

	if (err)
		return error_prefix(err, "%s: ", paths.items[0]);
	FOR_EACH(record, &profile->records)
		late += instr_record_is_context_sensitive(profile, record);
	if (late == profile->records.len)
		return error_new(
			ERROR_UNSUPPORTED,
			"%s: all the counts are context-sensitive, and those belong to the code "
			"after inlining: give them to clang with -fprofile-use",
			paths.items[0]);
	if (late)
		warning(warnings, "the context-sensitive counts are left out; only clang's "
		                  "-fprofile-use applies those");
	return NULL;
}

struct pgokit_error *profiles_read(const struct warnings *warnings, struct profiles *out)
{
	struct pgokit_error *err;

	FOR_EACH(path, &paths)
		if ((err = input_list_add(&out->inputs, *path, 1)))
			return err;
	if ((err = merge_inputs(warnings, out)))
		return err;

	const struct memprof_profile *memprof =
		out->merged.is_sample ? &out->beside_samples.memprof : &out->merged.memprof;
	if (out->merged.is_sample)
		out->samples = &out->merged.samples;
	if (out->merged.instr.records.len)
		out->counters = &out->merged.instr;
	if (memprof_has_data_accesses(memprof))
		out->accesses = memprof;
	if (!memprof_is_empty(memprof))
		out->memprof = memprof;
	out->title = paths.items[0];
	return NULL;
}

struct pgokit_error *profiles_load(const struct warnings *warnings, struct profiles *out)
{
	struct pgokit_error *err = profiles_read(warnings, out);

	if (err)
		return err;
	bool has_heap = out->memprof && out->memprof->functions.len;
	if (out->counters && (err = check_counters(out->counters, warnings)))
		return err;
	if (!out->counters && !out->samples && !out->accesses)
		return error_new(
			ERROR_UNSUPPORTED, "%s: there is nothing to apply: %s", paths.items[0],
			has_heap ? "give a heap profile to clang, with -fmemory-profile-use"
				 : "the profile is empty");
	if (has_heap && !out->accesses)
		warning(warnings, "the heap profile is left out; give it to clang, with "
		                  "-fmemory-profile-use");
	if (!out->samples)
		options_warn_unused(sample_read_options, "without a sample profile");
	return NULL;
}

struct pgokit_error *profiles_check_spared(const struct profiles *profiles, const char *output)
{
	struct pgokit_error *err = NULL;

	for (size_t i = 0; !err && i < profiles->inputs.files.len; i++)
		err = output_check_spares(output, profiles->inputs.files.items[i].path);
	return err;
}

void profiles_free(struct profiles *profiles)
{
	merged_profile_free(&profiles->merged);
	merged_profile_free(&profiles->beside_samples);
	input_list_free(&profiles->inputs);
}
