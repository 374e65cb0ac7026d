#include "library/write.h"

struct pgokit_error *write_merged(struct merged_profile *merged, const struct writing *writing,
                                  const struct warnings *warnings, struct buffer *out)
{
	const struct sample_output_options samples = { 0 };

	return merged->is_sample
	               ? merged_write_samples(merged, &writing->output, &samples, warnings, out)
	               : merged_write_instr(merged, &writing->output, &writing->instr, warnings,
	                                    out);
}

struct pgokit_error *hand_out(struct buffer *bytes, void **data, size_t *size)
{
	struct pgokit_error *err = buffer_error(bytes);

	if (err)
		return err;
	*size = bytes->len;
	*data = TAKE(bytes->data);
	return NULL;
}
