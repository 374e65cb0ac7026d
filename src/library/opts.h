// From the public option structs, of whatever size the caller knows, to the internal ones.
#pragma once

#include <pgokit/pgokit.h>

#include "profile/merge_output.h"

struct reading {
	struct merge_options merge; // borrows the caller's strings
	struct warnings warnings;
};

struct writing {
	struct output_options output;
	struct instr_output_options instr;
};

struct pgokit_error *reading_from_opts(const struct pgokit_read_opts *opts, struct reading *out);
struct pgokit_error *writing_from_opts(const struct pgokit_write_opts *opts, struct writing *out);
