// Which LLVM releases write each version of the raw and the indexed format.
#pragma once

#include "base/buffer.h"
#include "instr/model.h"

// A range of LLVM releases, numbered in tenths: 37 is LLVM 3.7, and 190 is LLVM 19.
struct releases {
	unsigned first, last;
};

// Returns the releases that write this version, which must be one that pgokit reads.
struct releases instr_writers(enum instr_format format, uint32_t version);

// Appends "LLVM 19", or "LLVM 19 to 21".
void releases_write(struct buffer *out, struct releases releases);

// The range of indexed versions that are native to the toolchains that could have produced a file.
struct version_range {
	uint32_t oldest, newest; // both 0 for text, which states no version
};

struct version_range instr_version_range(const struct instr_origin *origin);

// Returns the indexed version that an LLVM release writes. `release` is a major version from
// OLDEST_TARGET_RELEASE to NEWEST_RELEASE, not in tenths.
uint32_t instr_release_version(unsigned release);
