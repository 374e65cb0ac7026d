#include "cli/report_input.h"

#include <sys/stat.h>

static bool would_replace(const char *output, const struct input *file)
{
	struct stat target, source;

	return file->is_regular && strcmp(output, "-") != 0 && stat(output, &target) == 0 &&
	       fstat(file->fd, &source) == 0 && target.st_dev == source.st_dev &&
	       target.st_ino == source.st_ino;
}

struct pgokit_error *report_input_open(const char *path, const char *output,
                                       const struct read_options *options,
                                       struct loaded_profile *out)
{
	struct pgokit_error *err = profile_open(path, options, out);

	if (err)
		return err;
	if (!out->file.input.size && options->kind != PROFILE_KIND_SAMPLE)
		return error_new(ERROR_INVALID, "%s: empty raw profile file", path);
	if (would_replace(output, &out->file.input))
		return error_new(ERROR_USAGE, "%s: the output would replace the input", output);
	return NULL;
}
