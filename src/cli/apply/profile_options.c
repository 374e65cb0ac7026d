#include "cli/apply/profile_options.h"

#include "cli/common/messages.h"
#include "cli/common/read_options.h"

static struct text_list given;

struct option profile_options[] = {
	{ "profile", "p", "PATH", .list = &given,
	  .help = "A profile, or a directory of them; may be repeated" },
	{ 0 },
};

const struct text_list *profiles_given(void)
{
	return &given;
}

struct pgokit_error *profiles_check_given(bool stdin_is_free)
{
	FOR_EACH(path, &given)
		if (!stdin_is_free && strcmp(*path, "-") == 0)
			return error_new(ERROR_USAGE,
			                 "-p -: standard input is taken by the code; name a file");
	return given.len ? NULL : error_new(ERROR_USAGE, "no profile given; name one with -p PATH");
}

struct pgokit_error *profiles_read(const struct text_list *paths, enum profile_extent extent,
                                   const struct warnings *warnings, struct profile_set *out)
{
	struct read_options read;
	struct pgokit_error *err;

	out->title = paths->items[0];
	out->inputs.warnings = &printed_warnings;
	FOR_EACH(path, paths)
		if ((err = input_list_add(&out->inputs, *path, 1)))
			return err;
	return (err = read_options_get(&read)) ? err
	                                       : profile_set_merge(out, &read, extent, warnings);
}
