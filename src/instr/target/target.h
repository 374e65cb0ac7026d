// Choosing the indexed version to write, and fitting a profile into it.
#pragma once

#include "instr/target/provenance.h"

struct instr_target {
	unsigned release; // of the LLVM that will read the file; 0 to suit the inputs
	uint32_t version; // unless 0, overrides the version of that release
	// The first release that can read the output's MemProf section, or 0 if it has no such
	// section.
	unsigned memprof_release;
};

// Narrows `range`, the versions that a front-end profile's header allows, by whether its function
// hashes are short or long digests (see instr/needs.h).
struct version_range instr_narrow_versions(const struct instr_needs *needs,
                                           struct version_range range);

// Chooses the indexed version to write. If `target` names no release or version, the choice is the
// version of the oldest input's toolchain, raised as far as needed so that no counts are lost and
// no input's compiler misreads its own data.
uint32_t instr_choose_version(const struct instr_profile *profile,
                              const struct instr_provenance *provenance,
                              const struct instr_target *target, const struct warnings *warnings);

// Removes what `version` cannot hold, with a warning for each kind of data.
void instr_fit_target(struct instr_profile *profile, const struct instr_provenance *provenance,
                      const struct instr_target *target, uint32_t version,
                      const struct warnings *warnings);
