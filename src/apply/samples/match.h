// Pairing a module's blocks and calls with the records of a sample profile.
#pragma once

#include "apply/samples/remarks.h"
#include "format/summary.h"
#include "instr/model.h"
#include "sample/model.h"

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

enum sample_outcome {
	SAMPLES_MATCHED,
	SAMPLES_ABSENT,            // the profile has nothing on it, or only on its inlined copies
	SAMPLES_NEVER_RAN,         // it is absent from a profile that is known to cover it
	SAMPLES_NO_DEBUG_INFO,     // it has samples by line, but no lines
	SAMPLES_NO_PROBES,         // it has samples by pseudo-probe, but no probes
	SAMPLES_CHECKSUM_MISMATCH, // its control flow has changed
	SAMPLES_NO_RECORD_FITS,    // no instruction is at the place of any of its records
};

struct sample_call_targets {
	LLVMValueRef call;
	const struct site_value *values; // name hashes as the module's functions have them
	size_t len;
};

struct sample_match {
	LLVMValueRef function;
	enum sample_outcome outcome;
	// The counts of its records, those of calls inlined into it and those handed back by its
	// callers included; and the part of that which found an instruction.
	uint64_t samples, applied;
	uint64_t discriminated;   // the part of `samples` that has discriminators
	uint64_t stale;           // samples of other versions of it, which `samples` leaves out
	bool lacks_unique_suffix; // it is static, and the profile has its name with ".__uniq."
	                          // added
	size_t inlined_calls;     // into it, at any depth

	// The rest is set only when it matched.
	uint64_t head;
	const uint64_t
		*blocks; // in the function's order; SAMPLE_UNKNOWN_COUNT where no record fits
	const struct sample_call_targets *indirect_calls;
	size_t indirect_call_count;
	const uint64_t
		*imports; // hashes of other modules' functions that were hot inside it; sorted
	size_t import_count;
};

// All zeros is empty. It points into the module.
struct sample_matches {
	struct sample_match *items; // one for each function definition, in order
	size_t len;
	struct summary summary;
	bool is_partial;
	bool has_discriminators; // the code of some function with samples does
	struct arena arena;
};

// Writes no metadata and warns of nothing, but inlines calls so that the code has the shape of the
// profile. The profile must be settled. Free `out` even on failure.
struct pgokit_error *sample_match(struct ir_module *ir, const struct sample_profile *profile,
                                  const struct sample_match_options *options,
                                  struct sample_matches *out);

void sample_matches_free(struct sample_matches *matches);
