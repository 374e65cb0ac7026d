// Writing merged samples.
#include "profile/merge_output.h"
#include "sample/summary.h"

static struct pgokit_error *add_symbols(struct sample_profile *profile, const char *path)
{
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err;
	struct str text;

	if ((err = input_read_file(&file, path, &text)))
		return err;
	return sample_read_symbols(text, path, profile);
}

static struct pgokit_error *reduce_cold_contexts(struct sample_profile *profile,
                                                 const struct sample_output_options *options,
                                                 const struct warnings *warnings)
{
	AUTO(summary_free) struct summary summary = { 0 };
	struct sample_cold_options cold = options->cold;
	struct pgokit_error *err;

	if (!cold.merged_frames && !cold.trim)
		return NULL;
	if (!(profile->flags & SAMPLE_CONTEXTS)) {
		warning(warnings, "the profile has no calling contexts to merge or trim");
		return NULL;
	}
	if (options->cold_cutoff) {
		if ((err = sample_summarize(profile, &summary)))
			return err;
		cold.threshold = summary_threshold(&summary, options->cold_cutoff);
	}
	return sample_reduce_cold_contexts(profile, &cold, warnings);
}

static struct pgokit_error *convert_layout(struct sample_profile *profile,
                                           const struct sample_output_options *options,
                                           const struct warnings *warnings)
{
	if (options->layout == SAMPLE_LAYOUT_UNCHANGED)
		return NULL;
	if (options->layout == SAMPLE_LAYOUT_FLAT)
		return sample_flatten(profile, warnings);
	if (profile->flags & SAMPLE_CONTEXTS)
		return sample_nest(profile, options->copy_into_base, warnings);
	warning(warnings, "the profile has no calling contexts to nest");
	return NULL;
}

struct pgokit_error *merged_write_samples(struct merged_profile *merged,
                                          const struct output_options *output,
                                          const struct sample_output_options *options,
                                          const struct warnings *warnings, struct buffer *out)
{
	static const enum sample_format formats[] = {
		[OUTPUT_DEFAULT] = SAMPLE_FORMAT_EXTBINARY,
		[OUTPUT_BINARY] = SAMPLE_FORMAT_BINARY,
		[OUTPUT_TEXT] = SAMPLE_FORMAT_TEXT,
	};
	struct sample_profile *profile = &merged->samples;
	struct sample_write_options write = options->write;
	struct pgokit_error *err;

	if (options->drop_symbols)
		profile->symbols.len = 0;
	if (options->is_partial)
		profile->flags |= SAMPLE_PARTIAL;
	if ((options->symbols_path && (err = add_symbols(profile, options->symbols_path))) ||
	    (err = reduce_cold_contexts(profile, options, warnings)) ||
	    (err = convert_layout(profile, options, warnings)) ||
	    (err = sample_select(profile, output->keep, output->drop)))
		return err;
	write.format = formats[output->format];
	write.release = output->release;
	if ((err = sample_write_limited(profile, &write, options->size_limit, warnings, out)) ||
	    output->format != OUTPUT_TEXT)
		return err;
	return profile_check_written_text(buffer_contents(out), PROFILE_SAMPLE);
}
