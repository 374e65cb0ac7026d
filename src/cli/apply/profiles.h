// The profiles that -p names, merged.
#pragma once

#include "cli/common/inputs.h"
#include "cli/common/options.h"

extern struct option profile_options[];

// All zeros is an empty one. A filled one must not move.
struct profiles {
	// NULL for a kind that was not given. There are never both counters and samples.
	const struct instr_profile *counters;
	struct sample_profile *samples;
	const struct memprof_profile *memprof;
	const struct memprof_profile *accesses; // the same, if it has data accesses
	const char *title;                      // the first path

	struct input_list inputs;
	struct merged_profile merged, beside_samples;
};

// Fails unless -p was given, or if it names standard input and that has another use.
struct pgokit_error *profiles_check_given(bool stdin_is_free);

// PROFILE_EMPTY for a pipe, which can be read only once, and for a bad file, which merging reports.
enum profile_format profiles_peek_format(const char *path);

struct pgokit_error *profiles_read(const struct warnings *warnings, struct profiles *out);

// The same, but fails if there is nothing in them that can be applied.
struct pgokit_error *profiles_load(const struct warnings *warnings, struct profiles *out);

// Fails if `output`, which may be NULL, is one of their files.
struct pgokit_error *profiles_check_spared(const struct profiles *profiles, const char *output);

void profiles_free(struct profiles *profiles);
