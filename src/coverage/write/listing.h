// Source text with its counts, as `llvm-cov show` prints it. Below a line come its attachments: the
// macros that it uses, the instantiations that end on it, its branches and its decisions. The first
// two are listings themselves.
#pragma once

#include "coverage/views/source.h"
#include "coverage/write/show_options.h"

enum {
	LISTING_MAX_WHOLE_NUMBER =
		99999 // llvm-cov cuts later line numbers to their first five digits.
};

struct listing_context {
	const struct coverage *coverage;
	const struct show_options *options;
	const struct macro_sources *macros; // needed only for expansions
	const struct source *source;        // of the file, or of the function's file
	struct buffer *out;
};

// `heading` may be NULL.
struct pgokit_error *write_file_listing(const struct listing_context *context,
                                        const struct source_file *file, const char *heading);

struct pgokit_error *write_function_listing(const struct listing_context *context,
                                            const struct covered_function *function);
