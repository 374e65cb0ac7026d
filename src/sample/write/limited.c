// Writes a profile within a size limit, by a binary search for how many functions fit.
#include <inttypes.h>

#include "sample/file.h"

// Writes the `count` functions with the most samples, which a settled profile lists first.
static struct pgokit_error *write_hottest(const struct sample_profile *profile, size_t count,
                                          const struct sample_write_options *options,
                                          const struct warnings *warnings, struct buffer *out)
{
	struct sample_profile part = *profile;

	part.functions.len = count;
	return sample_write(&part, options, warnings, out);
}

struct pgokit_error *sample_write_limited(const struct sample_profile *profile,
                                          const struct sample_write_options *options,
                                          uint64_t limit, const struct warnings *warnings,
                                          struct buffer *out)
{
	size_t all = profile->functions.len, start = out->len;
	size_t fits = 0, too_many = all + 1, count = all, size;
	struct pgokit_error *err;

	if (!limit)
		return sample_write(profile, options, warnings, out);
	do {
		if ((err = write_hottest(profile, count, options, NULL, out)))
			return err;
		size = out->len - start;
		out->len = start;
		if (size <= limit)
			fits = count;
		else
			too_many = count;
		count = fits + (too_many - fits) / 2;
	} while (count > fits);
	if (!fits && size > limit)
		return error_new(ERROR_USAGE,
		                 "Too much profile data: the limit is %" PRIu64
		                 " bytes, and the smallest output takes %zu",
		                 limit, size);
	if (fits < all)
		warning(warnings,
		        "left out the %zu coldest of %zu functions to stay within %" PRIu64
		        " bytes",
		        all - fits, all, limit);
	return write_hottest(profile, fits, options, warnings, out);
}
