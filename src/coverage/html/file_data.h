// All that the page shows of one source file, as a JSON object.
#pragma once

#include "coverage/views/source.h"
#include "coverage/write/show_options.h"

struct file_context {
	const struct show_options *options;
	const struct macro_sources *macros; // needed only for expansions
	const struct source_file *file;
	const struct source *source;
};

// Sets `*stamp` to a hash of what it wrote, unless `stamp` is NULL.
struct pgokit_error *write_file_data(const struct file_context *context, struct buffer *out,
                                     uint64_t *stamp);
