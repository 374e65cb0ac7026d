// Which LLVM releases write each version of the raw and the indexed format.
#pragma once

#include "base/buffer.h"
#include "instr/model.h"

// Releases are numbered in tenths, for the sake of 3.7 and its like.
struct releases {
	unsigned first, last;
};

// The version must be one that pgokit reads.
struct releases instr_writers(enum instr_format format, uint32_t version);

// Appends "LLVM 19", or "LLVM 19 to 21".
void releases_write(struct buffer *out, struct releases releases);

// The indexed versions that the toolchains which could have made a file write.
struct version_range {
	uint32_t oldest, newest; // 0 for text, which does not tell
};

struct version_range instr_version_range(const struct instr_origin *origin);

// The indexed version that a release from OLDEST_TARGET_RELEASE on writes.
uint32_t instr_release_version(unsigned release);
