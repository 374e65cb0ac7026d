// Pairing a module's blocks and calls with the records of a sample profile.
#pragma once

#include "apply/samples/remarks.h"
#include "format/summary.h"
#include "instr/model.h"
#include "profile/lookup.h"

enum {
	SAMPLE_DEFAULT_INLINE_THRESHOLD = 3000
};

#define SAMPLE_UNKNOWN_COUNT UINT64_MAX

struct sample_match_options {
	bool ignore_discriminators; // add up the records of each line
	bool no_inline;
	int inline_threshold;
	struct remarks remarks;
};

// How matching went for one function.
enum sample_outcome {
	SAMPLES_MATCHED,
	SAMPLES_ABSENT,            // the profile lacks the function, or has only inlined copies
	SAMPLES_NEVER_RAN,         // it is absent from a profile that is known to cover it
	SAMPLES_NO_DEBUG_INFO,     // the profile is by line, but it has no debug locations
	SAMPLES_NO_PROBES,         // the profile is by pseudo-probe, but the module has none
	SAMPLES_CHECKSUM_MISMATCH, // its control flow has changed
	SAMPLES_NO_RECORD_FITS,    // none of its records matches an instruction
};

struct sample_call_targets {
	LLVMValueRef call;
	const struct site_value *values; // the targets, by the hashes that promotion looks up
	size_t len;
};

struct sample_match {
	LLVMValueRef function;
	enum sample_outcome outcome;
	// `samples` is the sum of the function's records. It includes the contexts inlined into the
	// function, and the function's contexts in callers that did not inline it. `applied` is the
	// part of that sum whose records matched an instruction.
	uint64_t samples, applied;
	uint64_t discriminated; // the part of `samples` that has discriminators
	uint64_t stale;         // samples with another checksum, which `samples` leaves out
	// The function is static, and the profile has its name with a ".__uniq." suffix added.
	bool lacks_unique_suffix;
	size_t inlined_calls; // how many calls were inlined into the function, at any depth

	// The remaining fields are set only if the function matched.
	uint64_t head; // the head samples, which count the calls to the function
	// The count of each block in the function's order, or SAMPLE_UNKNOWN_COUNT if no record
	// matches.
	const uint64_t *blocks;
	const struct sample_call_targets *indirect_calls;
	size_t indirect_call_count;
	// The sorted name hashes of other modules' functions that have hot contexts in this one.
	const uint64_t *imports;
	size_t import_count;
};

// A zeroed struct is empty. The matches point into the module, so they must not outlive it.
struct sample_matches {
	struct sample_match *items; // one for each function definition, in order
	size_t len;
	struct summary summary;
	bool is_partial;
	bool has_discriminators; // whether the code of any function with samples has some
	struct arena arena;
};

// Matches the profile with the module. This inlines calls so that the code has the profile's inline
// structure, but it writes no profile metadata and gives no warnings. The profile must be settled
// (see sample_profile_settle()). If `lookup` is not NULL, the functions and the summary come from
// that file instead. The caller must free `out` even on failure.
struct pgokit_error *sample_match(struct ir_module *ir, const struct sample_profile *profile,
                                  const struct profile_lookup *lookup,
                                  const struct sample_match_options *options,
                                  struct sample_matches *out);

void sample_matches_free(struct sample_matches *matches);
