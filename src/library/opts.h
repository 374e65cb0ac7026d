// Converting the public option structs to the internal ones. A public struct starts with its size,
// because the caller may have been compiled against an older or a newer header.
#pragma once

#include <pgokit/pgokit.h>

#include "profile/merge_output.h"

struct reading {
	struct merge_options merge; // borrows the caller's strings
	struct warnings warnings;
};

struct building {
	const struct pgokit_profile *like;
	uint32_t flags, release;
	struct warnings warnings;
};

struct writing {
	struct output_options output;
	struct instr_output_options instr;
};

struct pgokit_error *reading_from_opts(const struct pgokit_read_opts *opts, struct reading *out);
struct pgokit_error *building_from_opts(const struct pgokit_builder_opts *opts,
                                        struct building *out);
struct pgokit_error *writing_from_opts(const struct pgokit_write_opts *opts, struct writing *out);

// The error for an option or flag that a later release may know.
struct pgokit_error *unknown_option(void);
