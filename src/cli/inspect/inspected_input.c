#include "cli/inspect/inspected_input.h"

#include "base/io/output.h"

struct pgokit_error *inspected_input_open(const char *path, const char *output,
                                          const struct read_options *options,
                                          struct loaded_profile *out)
{
	struct pgokit_error *err = profile_open(path, options, out);

	if (err)
		return err;
	if (!out->file.input.size && options->kind != PROFILE_KIND_SAMPLE)
		return error_new(ERROR_INVALID, "%s: empty raw profile file", path);
	return output_check_spares(output, path);
}
