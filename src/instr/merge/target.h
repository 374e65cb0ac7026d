// Choosing the indexed version to write, and fitting a profile into it.
#pragma once

#include "instr/merge/provenance.h"

struct instr_target {
	unsigned release;         // of the LLVM that will read the file; 0 to suit the inputs
	uint32_t version;         // overrides that release's own, unless it is 0
	unsigned memprof_release; // the first that reads the MemProf section; 0 if there is none
};

// Narrows the versions that a front-end profile's header allows by what its hashes show.
struct version_range instr_narrow_versions(const struct instr_profile *profile,
                                           struct version_range range);

// With no target, this is the lowest version that loses no counts and in which no input's compiler
// would misread its own data.
uint32_t instr_choose_version(const struct instr_profile *profile,
                              const struct instr_provenance *provenance,
                              const struct instr_target *target, const struct warnings *warnings);

// Removes what `version` cannot hold, with a warning for each kind of data.
void instr_fit_target(struct instr_profile *profile, const struct instr_provenance *provenance,
                      const struct instr_target *target, uint32_t version,
                      const struct warnings *warnings);
