// Writing merged samples.
#include "profile/merge_output.h"

static struct pgokit_error *add_symbols(struct sample_profile *profile, const char *path)
{
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err;
	struct str text;

	if ((err = input_open(&file, path)) || (err = input_contents(&file, &text)))
		return err;
	return sample_read_symbols(text, path, profile);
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
	    (err = sample_select(profile, output->keep, output->drop)))
		return err;
	write.format = formats[output->format];
	write.release = output->release;
	return sample_write(profile, &write, warnings, out);
}
